"""One stretch of speech of any length, transcribed again as it grows."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

import numpy as np

from indwell.audio import HEARING_RATE, SILENCE, Samples, Sound
from indwell.hearing.activity import HOP, Activity
from indwell.hearing.ears import Ears
from indwell.hearing.microphone import Microphone
from indwell.hearing.transcript import Transcript
from indwell.models.arbiter import Urgency

LEAD_IN = round(0.4 * HEARING_RATE)
"""Kept from before speech is noticed."""
KEPT_QUIET_HOPS = 80
SETTLE_AFTER_S = 14
"""Past this, the start is transcribed for good, so the cost of a pass stays bounded."""
SEGMENT_S = (5, 25)
UNSETTLED_S = 3
OPENING_OVERLAP = round(0.1 * HEARING_RATE)


class Utterance:
    def __init__(self, ears: Ears, opening: Samples = SILENCE) -> None:
        """The `opening` is what was heard before it was known to be wanted."""
        self.seconds = len(opening) / HEARING_RATE
        self._ears = ears
        self._lead_in = SILENCE
        self._blocks = [opening] if len(opening) else []
        self._opening = max(0, len(opening) - OPENING_OVERLAP)
        self._quiet_hops = 0 if len(opening) else KEPT_QUIET_HOPS + 1
        self._settled: list[str] = []
        self._settling = asyncio.Lock()
        self._guess = ""

    @property
    def trailed_off(self) -> bool:
        """Whether it holds a sound that is clearly over."""
        return bool(self._blocks) and self._quiet_hops * HOP > LEAD_IN

    @property
    def has_opening(self) -> bool:
        return self._opening > 0

    def drop_opening(self) -> None:
        if not self._settled:
            self._blocks = [self._joined()[self._opening :]]
        self._opening, self._guess = 0, ""

    def add(self, samples: Samples, activities: list[Activity]) -> None:
        """Long silences are left out: Whisper invents words for them."""
        self._quiet_hops = 0 if Activity.VOICE in activities else self._quiet_hops + len(activities)
        if self._quiet_hops > KEPT_QUIET_HOPS:
            self._lead_in = np.concatenate([self._lead_in, samples])[-LEAD_IN:]
        else:
            self._blocks += [self._lead_in, samples]
            self.seconds += (len(self._lead_in) + len(samples)) / HEARING_RATE
            self._lead_in = SILENCE

    def successor(self) -> "Utterance":
        """The utterance to collect next. It starts with this one's last moments, in case speech follows at once."""
        following = Utterance(self._ears)
        recent = np.concatenate([*self._blocks[-2 * LEAD_IN // HOP :], self._lead_in])
        following._lead_in = recent[-min(LEAD_IN, max(1, (self._quiet_hops - 3) * HOP)) :]
        return following

    async def transcribe(self, urgency: Urgency) -> Transcript:
        """Everything so far."""
        if not self._blocks:
            return Transcript()
        async with self._settling:
            while len(audio := self._joined()) > SETTLE_AFTER_S * HEARING_RATE:
                cut = _quietest_moment(audio)
                start = await self._ears.transcribe(audio[:cut], urgency, self._guess)
                self._settled.append(start.text)
                self._blocks = [self._joined()[cut:]]
                self._guess = " ".join(self._guess.split()[len(start.text.split()) :])
            settled = list(self._settled)
        rest = await self._ears.transcribe(audio, urgency, self._guess)
        self._guess = rest.text
        return replace(rest, text=" ".join(filter(None, [*settled, rest.text])))

    def _joined(self) -> Samples:
        self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0]


def _quietest_moment(audio: Samples) -> int:
    first, last = (seconds * HEARING_RATE // HOP for seconds in SEGMENT_S)
    hops = audio[: min(last * HOP, (len(audio) - UNSETTLED_S * HEARING_RATE) // HOP * HOP)].reshape(-1, HOP)
    around = np.convolve(hops.std(axis=1)[first:], np.hanning(31), "valid")
    return (first + 15 + int(around.argmin())) * HOP


async def transcribe_recording(ears: Ears, sound: Sound, urgency: Urgency = Urgency.AHEAD) -> Transcript:
    """A whole recording at the hearing rate, through the same voice detection as a microphone."""

    def collect() -> Utterance:
        microphone, utterance = Microphone(sound.rate, ears.speech_model()), Utterance(ears)
        padded = np.pad(sound.samples, sound.rate // 10)
        for start in range(0, len(padded), 10 * HOP):
            utterance.add(*microphone.hear(padded[start : start + 10 * HOP]))
        return utterance

    return await (await asyncio.to_thread(collect)).transcribe(urgency)


async def transcribe_in_parts(ears: Ears, sound: Sound) -> AsyncIterator[tuple[str, float]]:
    """A long recording, in time that no turn needs: each part's words, and the second at which it ends."""
    start = 0
    while len(rest := sound.samples[start:]):
        length = _quietest_moment(rest) if len(rest) > SEGMENT_S[1] * HEARING_RATE else len(rest)
        heard = await transcribe_recording(ears, Sound(rest[:length], HEARING_RATE), Urgency.BACKGROUND)
        start += length
        yield heard.text, start / HEARING_RATE
