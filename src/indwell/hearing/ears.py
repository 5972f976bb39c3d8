"""What the conversation needs from speech recognition, and Whisper providing it."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from indwell.audio import HEARING_RATE, Samples
from indwell.errors import BadInput, ModelFailed
from indwell.hearing.activity import SpeechModel, silero
from indwell.hearing.transcript import Transcript
from indwell.hearing.whisper import Whisper
from indwell.languages import shipped_languages, words_of
from indwell.models.arbiter import Arbiter, Urgency

MAX_THREADS = 4
TIMEOUT_S = 30
NO_SPEECH = 0.85
PHANTOM_CONFIDENCE = 0.3
DOUBTFUL = 0.55
DETECTABLE_S = 1.2


class Ears(Protocol):
    def speech_model(self) -> SpeechModel:
        """A fresh one for each stream: it has state."""

    async def transcribe(self, samples: Samples, urgency: Urgency, guess: str = "") -> Transcript:
        """Up to 30 s; the text is empty for noise. A good `guess` saves time. Raises `ModelFailed`."""


class WhisperEars:
    def __init__(self, arbiter: Arbiter, language: str, vocabulary: Sequence[str], *, fixed: bool) -> None:
        """Unless it is `fixed`, the language follows the speaker's."""
        self.device: str | None = None
        self.expected: Callable[[], Sequence[str]] = tuple
        """Words that are likely just now, besides the vocabulary."""
        self._whisper: Whisper
        self._arbiter = arbiter
        self._threads = min(MAX_THREADS, arbiter.cores)
        self._language = language
        self._fixed = fixed
        self._vocabulary = vocabulary

    async def start(self, folder: Path) -> None:
        try:
            self._whisper = await asyncio.to_thread(Whisper, folder, self._threads)
        except (RuntimeError, OSError) as error:
            raise ModelFailed(f"Whisper did not load ({error}). Delete {folder} and start again.") from error
        if not self._whisper.knows(self._language):
            raise BadInput(
                f"Whisper has no language '{self._language}'. Set hearing.language to auto or a code like en."
            )
        await self.transcribe(np.zeros(HEARING_RATE, np.float32), Urgency.AHEAD)  # The first pass is slow.
        self.device = self._whisper.device

    def speech_model(self) -> SpeechModel:
        return silero()

    async def transcribe(self, samples: Samples, urgency: Urgency, guess: str = "") -> Transcript:
        detect = not self._fixed and len(samples) >= DETECTABLE_S * HEARING_RATE
        vocabulary = (*self.expected(), *self._vocabulary)

        def transcribe() -> Transcript:
            return self._whisper.transcribe(samples, self._language, detect=detect, vocabulary=vocabulary, guess=guess)

        try:
            async with asyncio.timeout(None if urgency is Urgency.BACKGROUND else TIMEOUT_S):
                heard = await self._arbiter.run(urgency, partial(asyncio.to_thread, transcribe), cores=self._threads)
        except (TimeoutError, RuntimeError) as error:
            raise ModelFailed(f"Whisper failed ({error or 'no answer in time'}). Run `indwell doctor`.") from error
        if _is_noise(heard):
            return replace(heard, text="")
        self._language = heard.language
        return heard


def _is_noise(heard: Transcript) -> bool:
    words = " ".join(words_of(heard.text))
    language = shipped_languages().get(heard.language)
    phantom = language is not None and words in language.phantoms and heard.confidence < PHANTOM_CONFIDENCE
    return not words or phantom or (heard.no_speech > NO_SPEECH and heard.confidence < DOUBTFUL)
