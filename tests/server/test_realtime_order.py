"""Whatever a client does, and whenever, the events keep their order. On a virtual clock."""

import asyncio
import json
import random
from functools import partial
from types import SimpleNamespace

import pytest
from support.bodies import mover_in
from support.realtime import Client
from support.scripted import ScriptedModel, scripted_conversation
from support.stock_app import TOOLS, tool

from indwell.app.wardrobe import Wardrobe
from indwell.models.language_model import ToolCall
from indwell.server.realtime.session import RealtimeSession
from indwell.server.realtime.wearer import Wearer

pytestmark = pytest.mark.looptime
TEXTS = ["Look left.", "Dance, then look up.", "Stop.", "What is the weather?", "Hello there.", "Don't look left."]


class Chooser(ScriptedModel):
    async def choose(self, messages, tools, rule, required=False):
        await asyncio.sleep(0.1)
        return [ToolCall(name="get_weather")] if required else []


class Peer(Client):
    """Validates each event as it is sent."""

    def __init__(self, conversation):
        self.events, self.open_response, self.kept = [], None, True
        self._conversation = conversation

    def deliver(self, raw):
        self.socket = SimpleNamespace(recv=lambda _: json.dumps(raw))
        event = self.next()
        if event.type == "response.created":
            self.kept = event.response.conversation_id is not None
        elif event.type == "response.function_call_arguments.done":
            stored = any(entry.id == event.item_id for entry in self._conversation.history.entries)
            assert stored == (self.kept or event.name != "get_weather")


def next_event(rng, peer):
    calls = peer.of("response.function_call_arguments.done")
    message = {"role": "user", "content": [{"type": "input_text", "text": rng.choice(TEXTS)}]}
    result = {"type": "function_call_output", "call_id": calls[-1].call_id if calls else "none"}
    result["output"] = rng.choice(["{}", '{"error": "no"}', "[", "[]"])
    items = [event.item.id for event in peer.of("response.output_item.added")] or ["none"]
    return rng.choice(
        [
            *[{"type": "conversation.item.create", "item": item} for item in (message, message, result, result)],
            *[{"type": "response.create"}] * 3,
            {"type": "response.create", "response": {"conversation": "none", "input": [message]}},
            {"type": "response.create", "response": {"output_modalities": ["text"]}},
            {"type": "response.cancel"},
            {"type": "conversation.item.delete", "item_id": rng.choice(items)},
            {"type": "conversation.item.truncate", "item_id": rng.choice(items), "audio_end_ms": 100},
        ]
    )


@pytest.fixture
async def connected(tmp_path, caplog):
    async with mover_in(tmp_path, virtual_clock=True) as mover:
        wardrobe = SimpleNamespace(mover=mover, bodies=mover.bodies, _raise_fault=lambda: None)
        wardrobe.visit, wardrobe.learn_words = partial(Wardrobe.visit, wardrobe), partial(asyncio.sleep, 0)
        conversation = scripted_conversation(Chooser(), mover=mover)
        peer, wear = Peer(conversation), partial(Wearer, wardrobe, "default", None, "")
        session = RealtimeSession(conversation, peer.deliver, wear, extensions=False)
        peer.send = lambda event: session.receive(json.dumps(event))
        await peer.send({"type": "session.update", "session": {"tools": [*TOOLS, tool("get_weather")]}})
        yield peer
        await session.close()
        await conversation.aclose()
    assert not caplog.get_records("call")


@pytest.mark.parametrize("seed", range(12))
async def test_every_response_ends_once_and_lists_its_calls(connected, seed):
    rng = random.Random(seed)
    for _ in range(60):
        await connected.send(next_event(rng, connected))
        await asyncio.sleep(rng.choice([0, 0, 0.01, 0.1, 1]))
    await asyncio.sleep(120)
    done = [event.response for event in connected.of("response.done")]
    assert [event.response.id for event in connected.of("response.created")] == [response.id for response in done]
    listed = [item.call_id for response in done for item in response.output if item.type == "function_call"]
    assert listed and listed == [event.call_id for event in connected.of("response.function_call_arguments.done")]


@pytest.mark.parametrize("steps", range(12))
async def test_a_move_never_follows_the_cancelling_of_its_response(connected, steps):
    item = {"role": "user", "content": [{"type": "input_text", "text": "Look left."}]}
    await connected.send({"type": "conversation.item.create", "item": item})
    await connected.send({"type": "response.create"})
    for _ in range(steps):
        await asyncio.sleep(0)
    await connected.send({"type": "response.cancel"})
    sent = len(connected.of("response.function_call_arguments.done"))
    await asyncio.sleep(5)
    assert len(connected.of("response.function_call_arguments.done")) == sent
    assert [event.response.status for event in connected.of("response.done")] == ["cancelled"]
