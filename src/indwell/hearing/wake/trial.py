"""When a recording would wake it."""

import asyncio
from collections.abc import Iterator

import numpy as np

from indwell.audio import HEARING_RATE, Samples, Sound
from indwell.hearing.activity import HOP, HOP_S, Activity, SpeechModel
from indwell.hearing.ears import Ears
from indwell.hearing.microphone import Microphone
from indwell.hearing.utterance import LEAD_IN, transcribe_recording
from indwell.hearing.wake.detector import Detector
from indwell.hearing.wake.phrases import without_name
from indwell.languages import Language, shipped_languages

PAUSE_HOPS = 35


def _padded(sound: Sound) -> Samples:
    """A live microphone is never cut to the word."""
    return np.pad(sound.at(HEARING_RATE), HEARING_RATE)


def wakings_by_model(detector: Detector, sound: Sound) -> list[float]:
    """In seconds from its start."""
    samples = _padded(sound)
    fired = (start for start in range(0, len(samples), 2 * HOP) if detector(samples[start : start + 2 * HOP]))
    return [start / HEARING_RATE - 1 for start in fired]


async def wakings_by_name(ears: Ears, name: str, language: Language, sound: Sound) -> list[float]:
    """The end of each stretch of speech that calls it."""
    samples, wakings = _padded(sound), []
    for first, last in await asyncio.to_thread(list, _stretches(samples, ears.speech_model())):
        stretch = samples[max(0, first * HOP - LEAD_IN) : (last + PAUSE_HOPS) * HOP]
        heard = await transcribe_recording(ears, Sound(stretch, HEARING_RATE))
        if without_name(heard.text, name, shipped_languages().get(heard.language, language), ended=True) is not None:
            wakings.append(last * HOP_S - 1)
    return wakings


def _stretches(samples: Samples, speech_model: SpeechModel) -> Iterator[tuple[int, int]]:
    """The first and last hop of each."""
    _, activities = Microphone(HEARING_RATE, speech_model).hear(samples)
    voiced = np.flatnonzero([activity is Activity.VOICE for activity in activities])
    for stretch in np.split(voiced, np.flatnonzero(np.diff(voiced) > PAUSE_HOPS) + 1):
        if len(stretch):
            yield int(stretch[0]), int(stretch[-1])
