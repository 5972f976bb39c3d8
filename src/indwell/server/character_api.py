"""The character in use, and trying one that is not."""

import asyncio
import base64
from contextlib import aclosing
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from indwell.app.companion import Companion
from indwell.conversation.history import Entry, History
from indwell.conversation.prompt import checked_message
from indwell.conversation.turn import take_turn, voiced
from indwell.errors import BadInput
from indwell.server.callers import Owner
from indwell.server.realtime.wire import timeline


class Choice(BaseModel, extra="forbid"):
    id: str


class Line(BaseModel, extra="forbid"):
    role: Literal["user", "assistant"]
    text: str


class Trial(BaseModel, extra="forbid"):
    messages: list[Line] = Field(default=[], max_length=200, description="Without any, it gives its greeting.")
    speak: bool = False


def routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/character")
    async def character() -> dict[str, Any]:
        await companion.casting.refresh()
        pack = companion.pack
        return {"id": pack.id, "name": pack.name, "emotions": pack.emotions, "avatar": pack.look()}

    @router.put("/character", dependencies=[Owner])
    async def switch(choice: Choice) -> dict[str, Any]:
        """For every profile, from the next turn on, and after a restart. Each character has its own conversation."""
        await companion.switch(choice.id)
        return await character()

    @router.post("/packs/{pack_id}/try", dependencies=[Owner])
    async def try_out(pack_id: str, trial: Trial) -> dict[str, Any]:
        """One reply of any pack. It reads no memory, keeps nothing and moves no body."""
        pack = await asyncio.to_thread(companion.library.get, pack_id)
        async with aclosing(await companion.rehearsal(pack, aloud=trial.speak)) as conversation:
            if not trial.messages:
                reply = conversation.greeting() or conversation.phrase("")
                shown, emotion = reply.script.shown, reply.emotion()
                sound, visemes = await voiced(conversation, reply) if trial.speak and shown else (None, [])
            elif trial.messages[-1].role == "user":
                *earlier, last = (Entry(line.role, checked_message(line.text)) for line in trial.messages)
                conversation.history = History(earlier)
                turn = await take_turn(conversation, last.text, aloud=trial.speak)
                shown, emotion, sound, visemes = turn.shown, turn.emotion, turn.sound, turn.visemes
            else:
                raise BadInput("The last message must be the user's.")
        audio = base64.b64encode(sound.wav()).decode() if sound else None
        return {"shown": shown, "emotion": emotion, "audio": audio, "visemes": timeline(visemes)}

    return router
