"""The face-only page, and the read-only socket through which it watches replies."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Request, WebSocket
from starlette.responses import FileResponse, Response

from indwell.conversation import events
from indwell.conversation.doors import Door
from indwell.conversation.service import Conversation
from indwell.errors import IndwellError
from indwell.server.callers import caller_of
from indwell.server.face_keys import FACE_PAGE, FACE_SOCKET, FaceKeys
from indwell.server.keys import Keys
from indwell.server.pages import STATIC
from indwell.server.realtime.socket import MAX_CLIENTS, Outbox, conversation_for
from indwell.server.realtime.wire import Wire

RECHECK_S = 1
_SPOKEN = (events.ReplyAudio, events.ReplyWords, events.ReplyVisemes, events.ReplyEmotion)


class Audience:
    """Picks from every door's events what a stranger may see: the newest spoken reply, and only what is audible."""

    def __init__(self, emit: events.Emit) -> None:
        self._emit = emit
        self._door: Door | None = None
        self._item_id = ""
        self._arriving = False

    def watch(self, door: Door, event: events.Event) -> None:
        match event:
            case events.ReplyStarted(item_id, aloud=True):
                if self._door not in (None, door):
                    self._silence()
                self._door, self._item_id, self._arriving = door, item_id, True
                self._emit(event)
            case events.CharacterChanged():
                self._emit(event)
            case _ if door is self._door:
                self._follow(event)

    def _follow(self, event: events.Event) -> None:
        match event:
            case events.Hushed():
                self._silence()
            # A reply can be cut short long after the last of it was sent.
            case events.ReplyKept(entry) if entry.id == self._item_id and not self._arriving:
                self._silence()
            case events.ReplyEnded(outcome):
                self._end(outcome)
            case events.ReplyPaused():
                self._emit(event)
            case _ if self._arriving and isinstance(event, _SPOKEN):
                self._emit(event)

    def _end(self, outcome: events.Outcome) -> None:
        if self._arriving:
            self._arriving = False
            self._emit(events.ReplyEnded(outcome))  # Without its failure, which can name a private server.

    def _silence(self) -> None:
        self._end("client_cancelled")
        self._emit(events.Hushed())


def routes(keys: Keys) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    seats = asyncio.Semaphore(MAX_CLIENTS)

    @router.get(FACE_PAGE)
    async def page(request: Request, key: str = "") -> Response:
        response = FileResponse(STATIC / "face.html")
        if key:
            FaceKeys(keys, request.app.state.companion.home).keep(key, response)
        return response

    @router.websocket(FACE_SOCKET)
    async def watch(socket: WebSocket) -> None:
        if conversation := await conversation_for(socket, seats):
            async with seats:
                await _show(socket, conversation)

    return router


async def _show(socket: WebSocket, conversation: Conversation) -> None:
    async def until_gone() -> None:
        while (await socket.receive())["type"] == "websocket.receive":
            pass

    async def until_stale() -> None:
        with suppress(IndwellError):
            while socket.scope["is_admitted"]() and (await caller_of(socket)).conversation is conversation:
                await asyncio.sleep(RECHECK_S)

    outbox = Outbox(socket)
    audience = Audience(Wire(outbox.deliver, extensions=True).tell)
    conversation.watchers.add(audience.watch)
    try:
        await socket.accept()
        await outbox.send_during(until_gone(), until_stale())
    finally:
        conversation.watchers.discard(audience.watch)
