"""A Realtime session without a socket, for a virtual clock. Its client has declared the stock app's tools."""

import asyncio
import json
from contextlib import asynccontextmanager
from functools import partial
from types import SimpleNamespace

from indwell.app.wardrobe import Wardrobe
from indwell.models.language_model import ToolCall
from indwell.server.realtime.session import RealtimeSession
from indwell.server.realtime.wearer import Wearer
from support.bodies import mover_in
from support.realtime import Client
from support.scripted import ScriptedModel, scripted_conversation
from support.stock_app import TOOLS, tool


class Chooser(ScriptedModel):
    async def choose(self, messages, tools, rule, required=False):
        await asyncio.sleep(0.1)
        return [ToolCall(name="get_weather")] if required else []


class Peer(Client):
    """Validates each event as it is sent."""

    def __init__(self, conversation):
        self.events, self.open_response, self.kept = [], None, True
        self.conversation = conversation

    def deliver(self, raw):
        self.socket = SimpleNamespace(recv=lambda _: json.dumps(raw))
        event = self.next()
        if event.type == "response.created":
            self.kept = event.response.conversation_id is not None
        elif event.type == "response.function_call_arguments.done":
            stored = any(entry.id == event.item_id for entry in self.conversation.history.entries)
            assert stored == (self.kept or event.name != "get_weather")


@asynccontextmanager
async def session_in(folder, sight=None):
    async with mover_in(folder, virtual_clock=True) as mover:
        wardrobe = SimpleNamespace(mover=mover, bodies=mover.bodies, _raise_fault=lambda: None)
        wardrobe.visit, wardrobe.learn_words = partial(Wardrobe.visit, wardrobe), partial(asyncio.sleep, 0)
        conversation = scripted_conversation(model := Chooser(), mover=mover)
        conversation._faculties.sight = sight
        peer, wear = Peer(conversation), partial(Wearer, wardrobe, "default", None, "")
        session = RealtimeSession(conversation, peer.deliver, wear, extensions=False)
        peer.model, peer.wardrobe = model, wardrobe
        peer.send = lambda event: session.receive(json.dumps(event))
        await peer.send({"type": "session.update", "session": {"tools": [*TOOLS, tool("get_weather")]}})
        yield peer
        await session.close()
        await conversation.aclose()
