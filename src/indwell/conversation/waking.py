"""The gate between an open microphone and the conversation, when there is a wake word."""

import asyncio
from collections import deque
from dataclasses import replace
from typing import Protocol

import numpy as np

from indwell.audio import SPEAKING_RATE, Samples
from indwell.conversation import events
from indwell.conversation.doors import Door
from indwell.conversation.reply import Reply
from indwell.conversation.service import Conversation
from indwell.conversation.turn_taking import TurnTaker
from indwell.errors import ModelFailed, Unavailable
from indwell.hearing.activity import HOP_S, Activity
from indwell.hearing.transcript import Transcript
from indwell.hearing.utterance import Utterance
from indwell.hearing.wake.detector import Detector
from indwell.hearing.wake.phrases import after_phrase, without_name
from indwell.hearing.wake.service import WakeWord
from indwell.languages import words_of
from indwell.languages.wake_words import load_wake_words
from indwell.models.arbiter import Urgency
from indwell.tasks import Tasks

PHRASE_S = 1.6
"""A model fires up to a word early or late. So Whisper gets the phrase too, and the cut is made in the text."""
FIRES_WITHIN_S = 0.4
"""Of the phrase's end."""
ACKNOWLEDGE_AFTER_S = 0.6
"""On top of the silence that ends a turn: many people pause after the phrase, and then go on."""


class Speaker(Protocol):
    door: Door

    @property
    def replying(self) -> bool: ...
    async def play(self, reply: Reply) -> events.Outcome: ...


class WakeGate:
    def __init__(
        self, conversation: Conversation, speaker: Speaker, turns: TurnTaker, emit: events.Emit, tasks: Tasks
    ) -> None:
        self.exempt = False
        """For a microphone that has a wake word of its own."""
        self._conversation = conversation
        self._wake = conversation.wake
        self._speaker = speaker
        self._turns = turns
        self._emit = emit
        self._tasks = tasks
        self._clock = asyncio.get_running_loop().time
        self._word: WakeWord | None = None
        self._detector: Detector | None = None
        self._fault = ""
        self._recent: deque[tuple[float, Samples]] = deque()
        """With the second of the stream at which each piece ended."""
        self._position_s = 0.0
        self._quiet_s = FIRES_WITHIN_S
        self._until = self._sounds_until = float("-inf")
        self._replies = 0
        self._called = self._fired = False
        """Whether the open turn began with the wake word, and whether the model said so."""
        self.asleep = bool(self._wake and self._wake.word)
        self._told_asleep = False
        if self.asleep:
            conversation.watchers.add(self._watch)  # It may speak before the microphone has sent anything.

    @property
    def engaged(self) -> bool:
        """Unless it is, no audio needs to pass through here."""
        return bool(self.asleep or self._word or (self._wake and self._wake.word))

    @property
    def overhears(self) -> bool:
        """Whether speech is transcribed though it is asleep, to find the name or a stop in it."""
        return self.asleep and (bool(self._word and self._word.by_name) or self._conversation.moving)

    @property
    def undecided(self) -> bool:
        """Whether the model may yet fire on what it has heard, given some silence."""
        return self._detector is not None and self._quiet_s < FIRES_WITHIN_S

    def close(self) -> None:
        self._conversation.watchers.discard(self._watch)

    def hear(self, audio: Samples, activities: list[Activity]) -> Samples | None:
        """If this wakes it, returns the last moments of sound, which end with the phrase."""
        if self._wake and self._wake.word is not self._word:
            self._follow(self._wake.word)
        if not self._turns.open:
            self._called = self._fired = False
        phrase = None
        if self._fires(audio, activities) and self._applies:
            if self.asleep or not self._turns.open:
                phrase = np.concatenate([piece for _, piece in self._recent])
            if phrase is not None or self._turns.age_s < PHRASE_S:
                self._called = self._fired = True
                self.renew()
        self._settle()
        return phrase

    def renew(self) -> None:
        """Listen for the length of the follow-up window from now."""
        if self._wake and self._wake.word:
            self._until = max(self._clock(), self._sounds_until) + self._wake.settings.follow_up_s

    def heard_nothing(self) -> None:
        """A turn has ended without words. Noise does not keep the window open; the wake word alone does."""
        if self._called:
            self.renew()
            self._tasks.start(self._acknowledge())

    async def transcribe(self, utterance: Utterance, began_at: float, *, ended: bool) -> tuple[Transcript, bool]:
        """The words without the wake word, and whether it was among them."""
        has_opening = utterance.has_opening
        heard = await utterance.transcribe(Urgency.AHEAD if self._turns.unhurried else Urgency.HEARING)
        if has_opening and self._word:
            if (rest := after_phrase(heard.text, self._word.phrase, fired=True)) is not None:
                return replace(heard, text=rest), True
            # There is no telling which of these words came before the phrase.
            utterance.drop_opening()
            self._fired = False
            return await utterance.transcribe(Urgency.HEARING), True
        if (rest := self._addressed(heard, ended)) is None or self._is_own_voice(heard.text, began_at):
            return heard, False
        self._called = True
        if self.asleep:
            self.renew()
            self._settle()
        return replace(heard, text=rest), True

    @property
    def _applies(self) -> bool:
        return self._word is not None and self._turns.automatic and not self.exempt

    def _follow(self, word: WakeWord | None) -> None:
        self._word, self._detector, self._fault = word, None, word.fault if word else ""
        self._recent.clear()
        (self._conversation.watchers.add if word else self._conversation.watchers.discard)(self._watch)
        try:
            self._detector = word.detector() if word and word.detector else None
        except ModelFailed as error:
            self._fault = str(error)

    def _fires(self, audio: Samples, activities: list[Activity]) -> bool:
        if not self._detector:
            return False
        self._position_s += len(activities) * HOP_S
        self._quiet_s = 0 if Activity.VOICE in activities else self._quiet_s + len(activities) * HOP_S
        self._recent.append((self._position_s, audio))
        while self._recent[0][0] < self._position_s - PHRASE_S:
            self._recent.popleft()
        return self._detector(audio) and not self._is_own_voice("", self._clock() - PHRASE_S)

    def _settle(self) -> None:
        talking = self._turns.open and not self._turns.overheard
        replying = self._replies or (self._speaker.replying and not self.asleep)
        invited = self._wake and self._wake.invited(self._speaker.door.body)
        attentive = talking or replying or invited or self._clock() < self._until
        self.asleep = self._applies and bool(self._fault or not attentive)
        self._turns.asleep = self.asleep
        self._turns.unhurried = self.asleep and not self._conversation.moving
        if self.asleep != self._told_asleep:
            self._told_asleep = self.asleep
            self._emit(events.Attention(awake=not self.asleep))
            if self.asleep and self._fault:
                self._emit(events.Fault(Unavailable(self._fault, code="wake_unavailable")))

    def _addressed(self, heard: Transcript, ended: bool) -> str | None:
        if not (self._word and self._applies):
            return None
        if self._word.by_name:
            language = self._conversation.language_of(heard)
            return without_name(heard.text, self._conversation.character.name, language, ended=ended)
        # What is overheard for the sake of a stop cannot wake it: that is for the model to say.
        return None if self._turns.overheard else after_phrase(heard.text, self._word.phrase, fired=self._fired)

    def _is_own_voice(self, text: str, began_at: float) -> bool:
        """Whether a loudspeaker has just said this, or the telling part of the wake word."""
        assert self._word
        telling = words_of(self._word.phrase or self._conversation.character.name)[-1:]
        return any(self._conversation.own_voice.explains(words, began_at) for words in (text, *telling))

    def _watch(self, door: Door, event: events.Event) -> None:
        if door is not self._speaker.door:
            return
        match event:
            case events.ReplyAudio(samples):
                # A client that is sent a reply all at once is still playing it long after its end.
                self._sounds_until = max(self._clock(), self._sounds_until) + len(samples) / SPEAKING_RATE
                self.renew()
            case events.ReplyEnded(outcome) if not self.asleep or self._clock() < self._until:
                if outcome in ("turn_detected", "client_cancelled"):
                    self._sounds_until = self._clock()
                self._replies += 1
                self._tasks.start(self._await_playing(door))

    async def _await_playing(self, door: Door) -> None:
        """A body may hold a reply back until it stands still."""
        try:
            if door.said_all:
                await door.said_all()
        finally:
            self._replies -= 1
            self.renew()

    async def _acknowledge(self) -> None:
        until = self._until
        await asyncio.sleep(ACKNOWLEDGE_AFTER_S)
        waiting = until == self._until and not (self._turns.open or self._speaker.replying)
        if waiting and self._wake and self._wake.settings.acknowledge:
            words = load_wake_words(self._conversation.language.code)
            await self._speaker.play(self._conversation.phrase(words.listening))
