"""A body's microphone and loudspeaker as one more client of the conversation."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict

from indwell.audio import HEARING_RATE, Samples
from indwell.bodies.audit import Audit
from indwell.bodies.body import Body
from indwell.bodies.speech import Speech
from indwell.conversation import events
from indwell.conversation.call import Call
from indwell.conversation.own_voice import OwnVoice
from indwell.conversation.service import Conversation
from indwell.errors import BadInput, IndwellError
from indwell.tasks import Tasks

MAX_UNHEARD_FRAMES = 250


class BodyCall:
    """It lasts as long as the body's connection, and costs nothing until someone speaks to it."""

    def __init__(self, body: Body, conversation: Callable[[], Awaitable[Conversation]], audit: Audit) -> None:
        self.profile = body.entry.profile
        self._body = body
        self._conversation = conversation
        self._audit = audit
        self._tasks = Tasks()
        self._unheard: asyncio.Queue[tuple[Samples, bool]] = asyncio.Queue(MAX_UNHEARD_FRAMES)
        self._call: Call | None = None
        self._own_voice = OwnVoice()
        self._speech: Speech | None = None
        self._tasks.start(self._listen())
        body.hearer = self.hear

    async def close(self) -> None:
        await self._tasks.close()
        if self._call:
            await self._call.close()

    def hear(self, samples: Samples, *, voice: bool) -> None:
        with suppress(asyncio.QueueFull):
            self._unheard.put_nowait((samples, voice))

    async def _listen(self) -> None:
        while True:
            samples, voice = await self._unheard.get()
            with suppress(IndwellError):  # The models are still loading, or the profile's drive is out.
                listener = (self._call or await self._connect()).listener
                # It has a wake word of its own on board.
                listener.gate.exempt = self._body.entry.options.get("microphone") == "wake" and not self._body.moving
                if len(samples):
                    await listener.hear(samples)
                if not voice:
                    listener.expect_silence()

    async def _connect(self) -> Call:
        conversation = await self._conversation()
        call = Call(conversation, self._emit, client_can_pause=False, body=self._body.id)
        call.door.body, call.door.said_all = self._body.id, self._said_all
        call.aloud, call.output_rate = self._body.speaker is not None, HEARING_RATE
        call.listener.configure(HEARING_RATE, automatic=True)
        self._call, self._own_voice = call, conversation.own_voice
        return call

    async def _said_all(self) -> None:
        if self._speech:
            await asyncio.shield(self._speech.delivery)

    def _emit(self, event: events.Event) -> None:
        match event:
            case events.ReplyStarted(item_id, aloud=True) if self._body.speaker and self._call:
                self._speech = self._body.speaker.begin()
                self._own_voice.delay(self._call.door, self._speech.delivery)
                self._tasks.start(self._account_for(self._speech, item_id))
            case events.ReplyAudio(samples) if self._speech:
                self._speech.write(samples)
            case events.ReplyEmotion(name):
                self._body.express(name)
            case events.ReplyEnded(outcome) if self._speech:
                (self._speech.cancel if outcome in ("turn_detected", "client_cancelled") else self._speech.end)()
            case events.SpeechStarted() if self._speech:
                self._speech.cancel()  # One that was held back during a movement has been overtaken.

    async def _account_for(self, speech: Speech, item_id: str) -> None:
        delivery = await asyncio.shield(speech.delivery)
        self._audit.write("spoke", self._body.id, **asdict(delivery))
        assert self._call
        # The microphone was off, so none of what was played is still to be heard.
        self._call.listener.microphone.echo.flush()
        if not delivery.completed:
            with suppress(BadInput):
                self._call.truncate(item_id, delivery.played_s)
