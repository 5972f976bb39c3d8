"""Literal speech, for home automation."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from indwell.conversation.announcer import State
from indwell.conversation.prompt import checked_message
from indwell.server.callers import Caller
from indwell.work.items import ID_PATTERN

MAX_WAIT_S = 300
router = APIRouter(prefix="/api/say")


class Words(BaseModel, extra="forbid"):
    text: str
    body: str | None = Field(default=None, description="Unset: whatever was last spoken through.")
    id: str | None = Field(default=None, pattern=ID_PATTERN, description="Sent again, it is not said again.")
    wait_s: float = Field(default=60, ge=0, le=MAX_WAIT_S, description="How long to wait for a silence.")


class Said(BaseModel):
    id: str
    state: State


@router.post("")
async def say(words: Words, caller: Caller) -> Said:
    """Says the text as it is, once nobody is speaking, and answers when that is over."""
    text, announcer = checked_message(words.text), caller.conversation.announcer
    announcement = await announcer.say(text, words.body, wait_s=words.wait_s, key=words.id)
    return Said(id=announcement.id, state=announcement.state)


@router.delete("/{say_id}")
async def cancel(say_id: Annotated[str, Path(pattern=ID_PATTERN)], caller: Caller) -> Said:
    """It holds even if it overtakes the request that it cancels."""
    return Said(id=say_id, state=caller.conversation.announcer.cancel(say_id).state)
