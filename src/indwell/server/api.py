"""Indwell's own routes for talking and for what the page shows."""

import asyncio
import base64
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field
from starlette.responses import JSONResponse, Response

from indwell import audio
from indwell.app.companion import Companion, Status
from indwell.bodies import words
from indwell.conversation.turn import take_turn
from indwell.server.callers import Caller
from indwell.server.realtime.wire import memories, timeline


class TurnRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = ""
    audio: Base64Bytes | None = Field(default=None, description="A WAV, FLAC, OGG or MP3 file.")
    speak: bool = Field(default=False, description="Also answer with a WAV file and its mouth shapes.")


class TurnAnswer(BaseModel):
    heard: str
    said: str
    shown: str
    emotion: str
    actions: list[dict[str, Any]] = Field(description="What was started: `id`, `body`, `name` and `args`.")
    proposal: dict[str, Any] | None = Field(description="What awaits a yes: its `steps`, and the first one's fields.")
    language: str | None = Field(description="The language that was detected in the audio.")
    audio: str | None = Field(description="A WAV file in base64.")
    visemes: list[dict[str, Any]]
    memories: list[dict[str, str]] = Field(description="Those that the reply used.")
    unsaved: str | None = Field(description="Why the turn could not be stored, if it could not.")


class NewConversation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    story: bool = Field(default=False, description="Nothing said in a story becomes a fact.")


class ChatMessage(BaseModel):
    id: str
    role: str
    text: str
    interrupted: bool
    memories: list[dict[str, str]]


class ConversationSoFar(BaseModel):
    story: bool
    mode: str
    messages: list[ChatMessage]


def _proposal(request: words.Request) -> dict[str, Any]:
    steps = list(map(asdict, request.steps))
    return {"body": request.body, **steps[0], "steps": steps}


def routes(companion: Companion) -> APIRouter:
    router = APIRouter()

    @router.get("/healthz")
    async def health() -> Response:
        """200 while a turn can be served, otherwise 503."""
        ready = (await companion.status()).ready
        return JSONResponse({"ready": ready}, 200 if ready else 503)

    @router.get("/api/status")
    async def status(request: Request) -> Status:
        return await companion.status(request.scope["credential"].profile)

    @router.post("/api/turns")
    async def turn(request: TurnRequest, caller: Caller) -> TurnAnswer:
        """One turn of the shared conversation."""
        conversation = caller.conversation
        recording = None if request.audio is None else await asyncio.to_thread(audio.decode, request.audio)
        taken = await take_turn(conversation, request.text, recording, aloud=request.speak)
        return TurnAnswer(
            heard=taken.heard,
            said=taken.said,
            shown=taken.shown,
            emotion=taken.emotion,
            actions=[{"id": record.item.id, **record.item.content} for record in taken.started],
            proposal=_proposal(taken.proposed) if taken.proposed else None,
            language=taken.language,
            audio=base64.b64encode(taken.sound.wav()).decode() if taken.sound else None,
            visemes=timeline(taken.visemes),
            memories=memories(taken.used),
            unsaved=str(taken.unsaved) if taken.unsaved else None,
        )

    @router.get("/api/conversation")
    async def so_far(caller: Caller) -> ConversationSoFar:
        messages = [
            ChatMessage(
                id=each.id, role=each.role, text=each.text, interrupted=each.interrupted, memories=memories(each.used)
            )
            for each in caller.conversation.history.entries
            if each.text
        ]
        return ConversationSoFar(
            story=caller.conversation.recollection.story, mode=caller.person.mode, messages=messages
        )

    @router.post("/api/conversation", status_code=204)
    async def begin(request: NewConversation, caller: Caller) -> None:
        """Start a new conversation. The old one stays in memory."""
        await caller.conversation.start_afresh(story=request.story)

    @router.delete("/api/conversation", status_code=204)
    async def start_afresh(caller: Caller) -> None:
        await caller.conversation.start_afresh()

    return router
