"""The WebSocket that carries a session."""

import asyncio
import json
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from indwell.conversation.service import Conversation
from indwell.errors import IndwellError, Unavailable
from indwell.server.callers import caller_of
from indwell.server.problems import problem
from indwell.server.realtime.session import RealtimeSession
from indwell.server.realtime.wire import Json
from indwell.tasks import Tasks

MAX_UNSENT_EVENTS = 10_000
MAX_CLIENTS = 32


def routes() -> APIRouter:
    router = APIRouter()
    seats = asyncio.Semaphore(MAX_CLIENTS)

    @router.websocket("/v1/realtime")
    async def realtime(socket: WebSocket, extensions: str = "") -> None:
        try:
            conversation = (await caller_of(socket)).conversation
            if seats.locked():
                raise Unavailable(f"{MAX_CLIENTS} clients are connected. Close one.", code="session_limit_reached")
        except IndwellError as error:
            return await socket.send_denial_response(problem(error))
        async with seats:
            await socket.accept("realtime" if "realtime" in socket.scope["subprotocols"] else None)
            return await _converse(socket, conversation, extensions=extensions == "indwell")

    return router


async def _converse(socket: WebSocket, conversation: Conversation, *, extensions: bool) -> None:
    unsent: asyncio.Queue[Json] = asyncio.Queue(MAX_UNSENT_EVENTS)

    def deliver(event: Json) -> None:
        try:
            unsent.put_nowait(event)
        except asyncio.QueueFull:
            sending.cancel()  # The client has stopped reading.

    async def send() -> None:
        with suppress(WebSocketDisconnect):
            while True:
                await socket.send_text(json.dumps(await unsent.get()))

    async def receive() -> None:
        while (message := await socket.receive())["type"] == "websocket.receive":
            await session.receive(message.get("text") or message.get("bytes") or "")

    tasks = Tasks()
    sending = tasks.start(send())
    session = RealtimeSession(conversation, deliver, extensions=extensions)
    try:
        await asyncio.wait([sending, tasks.start(receive())], return_when=asyncio.FIRST_COMPLETED)
    finally:
        await tasks.close()
        await session.close()
