"""Whatever a client does, and whenever, the events keep their order. On a virtual clock."""

import asyncio
import random

import pytest
from support.sessions import session_in

pytestmark = pytest.mark.looptime
TEXTS = ["Look left.", "Dance, then look up.", "Stop.", "What is the weather?", "Hello there.", "Don't look left."]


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
    async with session_in(tmp_path) as peer:
        yield peer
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
