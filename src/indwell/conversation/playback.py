"""Delivers one reply to one client. It is prepared at once, and nothing leaves before `release`."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from indwell.conversation import events
from indwell.conversation.doors import Door
from indwell.conversation.history import Entry
from indwell.conversation.loudspeaker import Loudspeaker
from indwell.conversation.reply import Reply
from indwell.conversation.service import Conversation
from indwell.errors import ModelFailed
from indwell.speaking.speech import Speech, SpokenWord, speak
from indwell.tasks import Tasks

LEAD_S = 0.3
"""Audio is sent this far ahead, so that a client with no way to pause still falls silent soon."""
ENDING_S = 0.8
WORD_MARGIN_S = 0.03


class Playback:
    def __init__(
        self, conversation: Conversation, reply: Reply, rate: int | None, emit: events.Emit, tasks: Tasks, door: Door
    ) -> None:
        """Without a `rate`, the reply is only shown."""
        self.reply = reply
        self.rate = rate
        self.ready = asyncio.Event()
        """Set when the first of it could be delivered."""
        self.ended = asyncio.Event()
        self.outcome: events.Outcome | None = None
        self._conversation = conversation
        self._emit = emit
        self._door = door
        self._clock = asyncio.get_running_loop().time
        self._speaker = Loudspeaker()
        self._released = asyncio.Event()
        self._unpaused = asyncio.Event()
        self._paced = False
        self._all_sent = False
        self._words: list[SpokenWord] = []
        self._emotion = ""
        self._marks: dict[str, float] = {}
        self._ready_at = 0.0
        reply.on_waiting = self._mark_ready
        self._showing = tasks.start(self._show())
        self._task = tasks.start(self._deliver())

    @property
    def ending(self) -> bool:
        """Whether only the last words are left to play."""
        return self._all_sent or (
            self.reply.script.finished
            and len(self.reply.script.said) - sum(len(word.text) for word in self._words) < 3
            and self._words != []
            and self._words[-1].ends_s - self._speaker.played_s(self._clock()) < ENDING_S
        )

    @property
    def recent_words(self) -> str:
        return "".join(word.text for word in self._words[-12:])

    def release(self, marks: dict[str, float], *, paced: bool) -> None:
        """`marks` has the time at which the wait began, then when each stage before the reply ended."""
        self._marks, self._paced = marks, paced
        self._emit(events.ReplyStarted(self.reply.entry.id, aloud=self.rate is not None))
        self._released.set()
        self.reply.wanted.set()
        self._unpaused.set()

    def pause(self, *, client_holds: bool) -> None:
        self._unpaused.clear()
        if client_holds:
            self._speaker.hold(self._clock())

    def resume(self) -> None:
        self._speaker.release(self._clock())
        self._unpaused.set()

    def stop(self, outcome: events.Outcome) -> None:
        """Nothing more of this reply is sent, and the history keeps what was played."""
        if self.ended.is_set():
            return
        self._task.cancel()
        self._showing.cancel()
        self.reply.cancel()
        self.outcome = outcome
        if self._released.is_set():
            self._keep(self._speaker.played_s(self._clock()))
            self._emit(events.ReplyEnded(outcome))
        self.ended.set()

    def truncate(self, played_s: float) -> None:
        """The client's own account of how much it played, which beats the estimate."""
        self.stop("client_cancelled")
        if played_s < self._speaker.sent_s - WORD_MARGIN_S or self.reply.entry.interrupted:
            self._keep(min(played_s, self._speaker.sent_s))

    def _keep(self, played_s: float) -> None:
        played = [word.shown_end for word in self._words if word.ends_s <= played_s + WORD_MARGIN_S and played_s]
        self.reply.keep(max(played, default=0) if self.rate else self._shown)
        self._emit(events.ReplyKept(self.reply.entry))

    async def _show(self) -> None:
        self._shown = 0
        async for text in self.reply.shown():
            if not self.rate:
                self._mark_ready()
            await self._released.wait()
            if not self._shown and self.reply.entry.used:
                self._emit(events.ReplyMemories(self.reply.entry.used))
            self._shown += len(text)
            self._emit(events.ReplyText(text))
        for use in () if self.reply.failure else self.reply.calls:
            self._emit(events.ToolCalled(Entry("assistant", "", tool=use)))

    async def _deliver(self) -> None:
        reply, phrases = self.reply, self.reply.part.language.phrases
        try:
            await self._play(reply)
        except ModelFailed as error:
            reply.failure = error
            reply.cancel()
        self._mark_ready()
        await self._released.wait()
        await self._showing
        if reply.failure:
            self._keep(self._speaker.sent_s)
            self._emit(events.Fault(reply.failure))
        if reply.failure or not reply.script.lines:
            with suppress(ModelFailed):
                await self._play(self._conversation.phrase(phrases.failed if reply.failure else phrases.shown_only))
        self._express(reply.emotion(), self._speaker.sent_s)
        self._all_sent = True
        await self._until_queue_is(0)
        self.outcome = "failed" if reply.failure else "out_of_tokens" if reply.out_of_tokens else "completed"
        self._emit(events.ReplyEnded(self.outcome, reply.failure))
        self.ended.set()

    async def _play(self, reply: Reply) -> None:
        if not self.rate:
            return
        pieces: AsyncGenerator[Speech] = speak(
            reply.script, self._conversation.voice_of(reply), self.rate, starts_s=self._speaker.sent_s
        )
        async with aclosing(pieces):
            async for speech in pieces:
                self._mark_ready()
                await self._until_queue_is(LEAD_S)
                if reply is self.reply:
                    self._words += speech.words
                self._express(reply.emotion(speech.line), speech.starts_s)
                self._emit(events.ReplyVisemes(speech.visemes))
                await self._send(speech, self.rate)

    async def _send(self, speech: Speech, rate: int) -> None:
        words, packet = deque(speech.words), round(self._door.packet_s * rate)
        for start in range(0, len(speech.samples), packet):
            await self._until_queue_is(LEAD_S)
            samples = speech.samples[start : start + packet]
            self._emit(events.ReplyAudio(samples))
            if not self._speaker.sent_s:
                self._report_latency()
            self._conversation.own_voice.sounds(self.reply.script, self._door, len(samples) / rate)
            self._speaker.send(len(samples) / rate, self._clock())
            while words and (words[0].ends_s <= self._speaker.sent_s or start + packet >= len(speech.samples)):
                self._emit(events.ReplyWords(words.popleft().text))

    async def _until_queue_is(self, seconds: float) -> None:
        while True:
            await self._unpaused.wait()
            excess_s = self._speaker.queued_s(self._clock()) - seconds
            if self._unpaused.is_set() and (not self._paced or excess_s < 0.001):
                return
            await asyncio.sleep(excess_s)

    def _express(self, emotion: str, at_s: float) -> None:
        if emotion != self._emotion:
            self._emotion = emotion
            self._emit(events.ReplyEmotion(emotion, at_s))

    def _mark_ready(self) -> None:
        if not self.ready.is_set():
            self._ready_at = self._clock()
            self.ready.set()
            if not self._released.is_set():
                self.reply.wanted.clear()

    def _report_latency(self) -> None:
        now = self._clock()
        own = {"thinking": self.reply.first_words_at or now, "voice": self._ready_at, "holding": now}
        (_, reached), *stages = (self._marks | own).items()
        stages_s = {}
        for name, at in stages:
            stages_s[name] = max(0, min(at, now) - reached)
            reached += stages_s[name]
        self._emit(events.ReplyLatency(stages_s))
