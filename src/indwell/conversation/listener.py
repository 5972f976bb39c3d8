"""The listening half of a call: runs the turn taker's effects against the microphone and Whisper."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from indwell.audio import MAX_UTTERANCE_S, Samples
from indwell.conversation import events
from indwell.conversation.doors import Spoken
from indwell.conversation.history import Entry, new_id
from indwell.conversation.prospect import Prospect
from indwell.conversation.service import Conversation
from indwell.conversation.turn_taking import ONSET_HOPS, Effect, TurnTaker
from indwell.conversation.waking import Speaker, WakeGate
from indwell.errors import BadInput, ModelFailed, Unavailable
from indwell.hearing.activity import HOP_S, Activity
from indwell.hearing.microphone import Microphone
from indwell.hearing.transcript import Transcript
from indwell.hearing.utterance import Utterance
from indwell.tasks import Tasks

FRAME_S = 0.02
STARVED_AFTER_S = 0.6
"""A client that stops sending in mid-turn is taken to have fallen silent."""
DRAFT_LEAD_S = 0.7
"""A reply is not started sooner than this before its turn could end."""


class Responder(Speaker, Protocol):
    """The speaking half of a call, as the listener sees it."""

    scene: str

    @property
    def interruptible(self) -> bool: ...
    def is_interrupted_by(self, heard: Transcript) -> bool: ...
    def pause(self, paused: bool) -> None: ...
    def yield_turn(self) -> None: ...
    async def prepare(self, text: str) -> None: ...
    def discard(self) -> None: ...
    def answer(self, heard: events.Heard, failure: ModelFailed | None, marks: dict[str, float]) -> None: ...


class Listener:
    def __init__(
        self, conversation: Conversation, responder: Responder, rate: int, emit: events.Emit, tasks: Tasks
    ) -> None:
        self.turns = TurnTaker()
        self.gate = WakeGate(conversation, responder, self.turns, emit, tasks)
        self.microphone = Microphone(rate, conversation.ears.speech_model())
        self._conversation = conversation
        self._responder = responder
        self._emit = emit
        self._tasks = tasks
        self._loop = asyncio.get_running_loop()
        self._utterance = Utterance(conversation.ears)
        self._item_id = new_id("item")
        self._position_s = 0.0
        self._buffered_s = 0.0
        self._last_audio_at = float("-inf")
        self._passes: list[asyncio.Task[None]] = []
        self._transcribing = 0
        self._ending: asyncio.Task[None] | None = None
        self._prospect: Prospect | None = None
        self._heard: asyncio.Future[Transcript] | None = None
        self._failure: ModelFailed | None = None
        self._marks: dict[str, float] = {}
        self._starving: asyncio.TimerHandle | None = None
        self._spoken = Spoken(self._loop.time())

    @property
    def open(self) -> bool:
        """Whether the user could speak over a reply."""
        return self.turns.automatic and self._loop.time() - self._last_audio_at < 2

    @property
    def hears_words(self) -> bool:
        """Whether the user is in the middle of a turn that is more than a noise."""
        return self.turns.automatic and self.turns.confirmed and self._prospect is not None

    def configure(self, rate: int, *, automatic: bool) -> None:
        if automatic != self.turns.automatic:
            self.clear()
            self.turns.automatic = automatic
        if rate != self.microphone.rate:
            self.microphone = Microphone(rate, self._conversation.ears.speech_model())

    async def hear(self, samples: Samples) -> None:
        rate = self.microphone.rate
        if not self.turns.automatic and self._buffered_s + len(samples) / rate > MAX_UTTERANCE_S:
            message = f"The buffer holds at most {MAX_UTTERANCE_S // 60} minutes of audio. Commit or clear it."
            raise BadInput(message, code="input_audio_buffer_full")
        if self.microphone.found_dead(samples):
            message = "The microphone sends only zeros. Check that it is unmuted and that the right one is chosen."
            self._emit(events.Fault(Unavailable(message, code="microphone_silent")))
        self._stop_starving()
        frame = round(FRAME_S * rate)
        for index, start in enumerate(range(0, len(samples), frame), 1):
            self._step(samples[start : start + frame])
            if index % 10 == 0:
                await asyncio.sleep(0)  # A recording sent in one piece must not hold up everyone else.
        self._buffered_s += len(samples) / rate
        self._last_audio_at = self._loop.time()
        self._starve_after(max(STARVED_AFTER_S, min(1.5 * len(samples) / rate, 2)))

    def expect_silence(self) -> None:
        """The client sends audio only while there is a voice, and says that this one has ended."""
        self._stop_starving()
        self._starve_after(2 * FRAME_S)

    async def commit(self) -> None:
        """The client says that the turn is over."""
        if not self._buffered_s or self.gate.asleep:
            raise BadInput("There is no audio to commit. Append some first.", code="input_audio_buffer_commit_empty")
        self._stop_starving()
        self.turns.reset()
        if not self._heard:
            self._transcribe_end(0)
        assert self._heard
        self._marks.pop("silence", None)
        self._marks["spoken"] = self._loop.time()
        await self._heard
        self._responder.yield_turn()
        self._finish()

    def clear(self) -> None:
        self.turns.reset()
        self._responder.pause(False)
        self._responder.discard()
        self._forget()
        self._utterance = Utterance(self._conversation.ears)

    def close(self) -> None:
        self.gate.close()
        self._stop_starving()

    def _step(self, samples: Samples) -> None:
        audio, activities = self.microphone.hear(samples)
        self._position_s += len(samples) / self.microphone.rate
        if self.gate.engaged and not self._admits(audio, activities):
            return
        self._utterance.add(audio, activities)
        for activity in activities:
            self.turns.replying = self._responder.interruptible
            self.turns.whisper_busy = self._transcribing > 0
            was_open = self.turns.open
            effects = self.turns.hop(activity)
            if self.turns.open and not was_open:
                self._spoken = Spoken(self._loop.time() - ONSET_HOPS * HOP_S, over_reply=self.turns.replying)
            self._apply(effects)
        if self.turns.automatic and not self.turns.open and self._utterance.trailed_off:
            self._utterance = self._utterance.successor()  # A sound too brief to begin a turn.

    def _admits(self, audio: Samples, activities: list[Activity]) -> bool:
        phrase = self.gate.hear(audio, activities)
        if self.turns.overheard and not self.gate.overhears:
            self.clear()
        if phrase is not None:
            self._utterance = Utterance(self._conversation.ears, phrase)
            self._spoken = Spoken(self._loop.time(), over_reply=self._responder.replying)
            self._apply(self.turns.summon())
        return phrase is None and (self.gate.overhears or not self.gate.asleep)

    def _apply(self, effects: list[Effect]) -> None:
        for effect in effects:
            match effect:
                case Effect.BEGIN if self.turns.automatic:
                    self._responder.yield_turn()
                    self._emit(events.SpeechStarted(self._item_id, max(0, self._position_s - self.turns.age_s - 0.2)))
                case Effect.PAUSE:
                    self._responder.pause(True)
                case Effect.RESUME:
                    self._forget()
                    self._responder.pause(False)
                case Effect.TRANSCRIBE_PARTIAL:
                    self._start_pass(None)
                case Effect.TRANSCRIBE:
                    self._transcribe_end(self.turns.quiet_s)
                case Effect.REOPEN:
                    self._reopen()
                case Effect.COMMIT:
                    self._emit(events.SpeechStopped(self._item_id, self._position_s))
                    self._finish()
                case Effect.ABANDON:
                    self._emit(events.SpeechStopped(self._item_id, self._position_s))
                    self._emit(events.HeardNothing())
                    self.gate.heard_nothing()
                    self._responder.discard()
                    self._forget()

    def _transcribe_end(self, quiet_s: float) -> None:
        now = self._loop.time()
        self._marks = {"spoken": now - quiet_s, "silence": now}
        self._heard = self._loop.create_future()
        self._start_pass(self._heard)

    def _start_pass(self, final: asyncio.Future[Transcript] | None) -> None:
        # An older pass still brings words to read ahead, but more than one is a queue that delays the newest.
        for task in self._passes[:-1]:
            task.cancel()
        self._passes = [*self._passes[-1:], self._tasks.start(self._pass(final))]

    async def _pass(self, final: asyncio.Future[Transcript] | None) -> None:
        self._transcribing += 1
        try:
            heard, called = await self.gate.transcribe(self._utterance, self._spoken.began_at, ended=bool(final))
            self._failure = None
        except ModelFailed as error:
            heard, called, self._failure = Transcript(), False, error
        finally:
            self._transcribing -= 1
        is_final, door = final is not None and final is self._heard, self._responder.door
        if called and self.turns.open:
            self._apply(self.turns.summon())
        if not self.turns.overheard or self._conversation.moving:
            self._conversation.overhear(heard.text, self._item_id, door.name, whole=is_final, spoken=self._spoken)
        if self._conversation.own_voice.explains(heard.text, self._spoken.began_at, other_than=door):
            heard = Transcript()
        if final and is_final:
            self._marks["hearing"] = self._loop.time()
            final.set_result(heard)
        has_words = bool(heard.text or self._failure)
        self.turns.replying = self._responder.interruptible
        self._apply(
            self.turns.heard(has_words=has_words, interrupts=self._responder.is_interrupted_by(heard), final=is_final)
        )
        if not self.turns.confirmed or not has_words:
            return
        if heard.text != (self._prospect.text if self._prospect else ""):
            self._consider(heard)
        if is_final:
            self._ending = self._tasks.start(self._conclude(self._prospect))

    def _consider(self, heard: Transcript) -> None:
        self._drop_prospect()
        self._responder.discard()
        if heard.text:
            self._emit(events.HeardSoFar(self._item_id, heard.text))
            judge = partial(self._conversation.judge, self._responder.scene, heard)
            self._prospect = Prospect(heard.text, judge, partial(self._responder.prepare, heard.text), self._tasks)

    def _drop_prospect(self) -> None:
        if self._prospect:
            self._prospect.abandon()
        self._prospect = None

    async def _conclude(self, prospect: Prospect | None) -> None:
        wait_s = await prospect.wait_s() if prospect and self.turns.automatic else 0
        self._marks["judging"] = self._loop.time()
        self._apply(self.turns.judged(wait_s))
        if prospect and self.turns.open:
            if (idle_s := wait_s - self.turns.quiet_s - DRAFT_LEAD_S) > 0:
                await asyncio.sleep(idle_s)
            await prospect.drafted()
        self._apply(self.turns.reply_ready())

    def _reopen(self) -> None:
        """The prospect stays: the sound may have been only the end of the same word."""
        if self._ending:
            self._ending.cancel()
        self._ending = self._heard = None

    def _finish(self) -> None:
        assert self._heard
        heard, failure, marks = self._heard.result(), self._failure, self._marks
        entry = Entry("user", heard.text, self._item_id, spoken=replace(self._spoken, confidence=heard.confidence))
        turn = events.Heard(entry, heard.language, self._utterance.seconds)
        self._forget()
        self.gate.renew()
        self._responder.answer(turn, failure, marks)

    def _forget(self) -> None:
        for task in filter(None, [*self._passes, self._ending]):
            task.cancel()
        self._drop_prospect()
        self._passes, self._ending, self._heard, self._failure = [], None, None, None
        self._utterance = self._utterance.successor()
        self._item_id, self._buffered_s = new_id("item"), 0

    def _starve_after(self, seconds: float) -> None:
        def pad() -> None:
            for _ in range(round(seconds / FRAME_S)):
                self._step(np.zeros(round(FRAME_S * self.microphone.rate), np.float32))
            self._starve_after(FRAME_S)

        if (self.turns.open or self.gate.undecided) and self.turns.automatic:
            self._starving = self._loop.call_later(seconds, pad)

    def _stop_starving(self) -> None:
        if self._starving:
            self._starving.cancel()
