"""The WebSocket that carries a session."""

import asyncio
import json
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from indwell.app.companion import Companion
from indwell.conversation.call import Call
from indwell.conversation.service import Conversation
from indwell.errors import IndwellError, Unavailable
from indwell.server.callers import asker_of, caller_of
from indwell.server.problems import problem
from indwell.server.realtime.session import RealtimeSession
from indwell.server.realtime.wearer import Wearer
from indwell.server.realtime.wire import Json
from indwell.tasks import Tasks

MAX_UNSENT_EVENTS = 10_000
MAX_CLIENTS = 32


class Outbox:
    """The events that wait to be sent to one client."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._unsent: asyncio.Queue[Json] = asyncio.Queue(MAX_UNSENT_EVENTS)
        self._overflowed = asyncio.Event()

    def deliver(self, event: Json) -> None:
        try:
            self._unsent.put_nowait(event)
        except asyncio.QueueFull:
            self._overflowed.set()

    async def send_during(self, *work: Coroutine[Any, Any, None]) -> None:
        """Until any of `work` ends, or the client leaves or stops reading."""
        tasks = Tasks()
        try:
            running = [tasks.start(each) for each in (self._send(), self._overflowed.wait(), *work)]
            await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        finally:
            await tasks.close()

    async def _send(self) -> None:
        with suppress(WebSocketDisconnect):
            while True:
                await self._socket.send_text(json.dumps(await self._unsent.get()))


async def conversation_for(socket: WebSocket, seats: asyncio.Semaphore) -> Conversation | None:
    """The caller's conversation if a seat is free. Otherwise the handshake is refused with the reason."""
    try:
        conversation = (await caller_of(socket)).conversation
        if seats.locked():
            raise Unavailable(f"{MAX_CLIENTS} clients are connected. Close one.", code="session_limit_reached")
    except IndwellError as error:
        await socket.send_denial_response(problem(error))
        return None
    return conversation


def routes(companion: Companion) -> APIRouter:
    router = APIRouter()
    seats = asyncio.Semaphore(MAX_CLIENTS)

    @router.websocket("/v1/realtime")
    async def realtime(socket: WebSocket, extensions: str = "", body: str | None = None) -> None:
        profile, body = asker_of(socket).profile, socket.scope["credential"].body or body
        try:
            worn = companion.wardrobe.bodies.get(body, profile) if body else None
        except IndwellError as error:
            await socket.send_denial_response(problem(error))
            return
        wear = partial(Wearer, companion.wardrobe, profile, worn, socket.client.host if socket.client else "")
        if conversation := await conversation_for(socket, seats):
            async with seats:
                await socket.accept("realtime" if "realtime" in socket.scope["subprotocols"] else None)
                await _converse(socket, conversation, wear, extensions=extensions == "indwell")

    return router


async def _converse(
    socket: WebSocket, conversation: Conversation, wear: Callable[[Call], Wearer], *, extensions: bool
) -> None:
    async def receive() -> None:
        while (message := await socket.receive())["type"] == "websocket.receive":
            await session.receive(message.get("text") or message.get("bytes") or "")

    outbox = Outbox(socket)
    session = RealtimeSession(conversation, outbox.deliver, wear, extensions=extensions)
    try:
        await outbox.send_during(receive())
    finally:
        await session.close()
