"""What the conversation needs from speech recognition, and Whisper providing it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from indwell.audio import HEARING_RATE, Samples
from indwell.errors import BadInput, ModelFailed
from indwell.hearing.activity import SpeechModel, silero
from indwell.hearing.transcript import Transcript
from indwell.languages import shipped_languages, words_of
from indwell.models.arbiter import Arbiter, Urgency

if TYPE_CHECKING:
    from indwell.hearing.whisper import Whisper

TIMEOUT_S = 30
NO_SPEECH = 0.85
PHANTOM_CONFIDENCE = 0.3
DOUBTFUL = 0.55
"""Below this confidence, the speech may be in another language."""
DETECTABLE_S = 1.2


class Ears(Protocol):
    def speech_model(self) -> SpeechModel:
        """A fresh one for each stream: it has state."""

    async def transcribe(self, samples: Samples, urgency: Urgency, *, detect: bool) -> Transcript:
        """Up to 30 s; the text is empty for noise. `detect` spends time on the language. Raises `ModelFailed`."""


class WhisperEars:
    def __init__(
        self, whisper: "Whisper", arbiter: Arbiter, threads: int, language: str, fixed: bool, vocabulary: Sequence[str]
    ) -> None:
        if not whisper.knows(language):
            raise BadInput(f"Whisper has no language '{language}'. Set hearing.language to auto or a code such as en.")
        self._whisper = whisper
        self._arbiter = arbiter
        self._threads = threads
        self._language = language
        self._fixed = fixed
        self._vocabulary = vocabulary

    def speech_model(self) -> SpeechModel:
        return silero()

    async def transcribe(self, samples: Samples, urgency: Urgency, *, detect: bool) -> Transcript:
        may_detect = not self._fixed and len(samples) >= DETECTABLE_S * HEARING_RATE
        heard = await self._run(samples, urgency, detect and may_detect)
        if may_detect and not detect and heard.confidence < DOUBTFUL:
            heard = await self._run(samples, urgency, True)
        if _is_noise(heard):
            return replace(heard, text="")
        self._language = heard.language
        return heard

    async def _run(self, samples: Samples, urgency: Urgency, detect: bool) -> Transcript:
        def transcribe() -> Transcript:
            return self._whisper.transcribe(samples, self._language, detect=detect, vocabulary=self._vocabulary)

        try:
            async with asyncio.timeout(TIMEOUT_S):
                return await self._arbiter.run(urgency, partial(asyncio.to_thread, transcribe), cores=self._threads)
        except (TimeoutError, RuntimeError) as error:
            raise ModelFailed(f"Whisper failed ({error or 'no answer in time'}). Run `indwell doctor`.") from error


def _is_noise(heard: Transcript) -> bool:
    words = " ".join(words_of(heard.text))
    language = shipped_languages().get(heard.language)
    phantom = language is not None and words in language.phantoms and heard.confidence < PHANTOM_CONFIDENCE
    return not words or phantom or (heard.no_speech > NO_SPEECH and heard.confidence < DOUBTFUL)
