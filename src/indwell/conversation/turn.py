"""A whole turn at once, for doors that do not stream audio."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass

import numpy as np

from indwell.audio import SILENCE, SPEAKING_RATE, Sound
from indwell.bodies.words import Request
from indwell.conversation.deeds import Deed
from indwell.conversation.doors import Door, Spoken
from indwell.conversation.history import Entry
from indwell.conversation.prompt import checked_message, checked_scene
from indwell.conversation.reply import Reply
from indwell.conversation.service import Conversation
from indwell.errors import BadInput, IndwellError
from indwell.hearing.transcript import Transcript
from indwell.hearing.utterance import transcribe_recording
from indwell.speaking.speech import speak
from indwell.work.items import Record


@dataclass(frozen=True)
class Turn:
    heard: str
    language: str | None
    said: str
    shown: str
    emotion: str
    sound: Sound | None
    visemes: list[tuple[str, float]]
    used: dict[str, str]
    unsaved: IndwellError | None
    started: list[Record]
    proposed: Request | None


def begin_turn(
    conversation: Conversation,
    text: str,
    body: str,
    scene: str = "",
    earlier: Sequence[Entry] | None = None,
    max_tokens: int | None = None,
    spoken: Spoken | None = None,
) -> Reply:
    text, scene = checked_message(text), checked_scene(scene)
    reply = conversation.draft(scene, text, earlier, max_tokens)
    conversation.add(Entry("user", text, body=body, spoken=spoken))
    conversation.accept(reply, scene, Door(body))
    return reply


async def delivered(reply: Reply) -> AsyncGenerator[str]:
    """The reply's text as it is written. If it fails or the reader leaves, the history keeps what was read."""
    read = 0
    try:
        async for piece in reply.shown():
            read += len(piece)
            yield piece
    finally:
        if reply.failure or not reply.script.finished:
            reply.keep(read)
    if reply.failure:
        raise reply.failure


async def hear_recording(conversation: Conversation, recording: Sound) -> Transcript:
    heard = await transcribe_recording(conversation.ears, recording)
    if not heard.text:
        raise BadInput("There is no speech in the recording. Check the microphone's level.", code="no_speech")
    return heard


async def voiced(conversation: Conversation, reply: Reply) -> tuple[Sound, list[tuple[str, float]]]:
    """All of it, with its mouth shapes."""
    speech = [piece async for piece in speak(reply.script, conversation.voice_of(reply), SPEAKING_RATE)]
    sound = Sound(np.concatenate([SILENCE, *(piece.samples for piece in speech)]), SPEAKING_RATE)
    return sound, [viseme for piece in speech for viseme in piece.visemes]


async def take_turn(conversation: Conversation, text: str = "", recording: Sound | None = None, *, aloud: bool) -> Turn:
    language, spoken = None, None
    if recording:
        began_at = asyncio.get_running_loop().time() - recording.seconds
        heard = await hear_recording(conversation, recording)
        spoken = Spoken(began_at, heard.confidence)
        text, language = f"{text} {heard.text}".strip(), heard.language
    reply = begin_turn(conversation, text, "api", spoken=spoken)
    try:
        sound, visemes = await voiced(conversation, reply) if aloud else (None, [])
        shown = "".join([piece async for piece in delivered(reply)])
    except BaseException:
        reply.keep(0)
        raise
    deed = reply.deed or Deed("")
    unsaved = await conversation.unsaved()
    return Turn(
        reply.heard,
        language,
        reply.script.said,
        shown,
        reply.emotion(),
        sound,
        visemes,
        reply.entry.used,
        unsaved,
        deed.started,
        deed.proposed,
    )
