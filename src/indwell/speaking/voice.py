"""What the conversation needs from a voice, and the Piper sidecar that provides it."""

import base64
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from indwell.audio import Sound, from_pcm
from indwell.models.arbiter import Arbiter, Urgency
from indwell.models.sidecar import Sidecar

TIMEOUT_S = 10
MAX_THREADS = 2


@dataclass(frozen=True)
class Voiced:
    """The next stretch of a sentence. Times are in seconds from its start."""

    sound: Sound
    phonemes: list[tuple[str, float]]
    word_ends: list[tuple[int, float]]
    """For each word that ends here: where in the text, and when."""
    done: bool


class SentenceVoice(Protocol):
    async def __call__(self, text: str, complete: bool, seconds: float) -> Voiced:
        """Up to `seconds` more; no sound if it needs more text first. Raises `ModelFailed`."""


class Voice(Protocol):
    def begin_sentence(self) -> SentenceVoice: ...


@runtime_checkable
class ReadsAhead(Protocol):
    def expect(self, text: str) -> None:
        """The next sentence. A voice that makes whole sentences starts on it, so that no gap comes before it."""


class PiperSidecar:
    def __init__(self, arbiter: Arbiter, logs: Path) -> None:
        self._threads = min(arbiter.cores, MAX_THREADS)
        self._arbiter = arbiter
        self.sidecar = Sidecar("voice engine", "indwell.speaking.piper_server", logs)

    async def start(self, folder: Path, continuation: str) -> None:
        await self.sidecar.start({"voice": str(folder), "threads": self._threads, "continuation": continuation})

    def begin_sentence(self) -> SentenceVoice:
        sentence, first = uuid.uuid4().hex, True

        async def speak(text: str, complete: bool, seconds: float) -> Voiced:
            nonlocal first
            request = {"sentence": sentence, "first": first, "text": text, "complete": complete, "seconds": seconds}
            first = False
            await self.sidecar.ready(TIMEOUT_S)  # Waiting for a restart must not hold the cores.
            piece = await self._arbiter.run(
                Urgency.VOICE, lambda: self.sidecar.post("/speak", request, TIMEOUT_S), cores=self._threads
            )
            rate = piece["rate"]
            return Voiced(
                Sound(from_pcm(base64.b64decode(piece["pcm"])), rate),
                [(phoneme, at / rate) for phoneme, at in piece["phonemes"]],
                [(offset, at / rate) for offset, at in piece["word_ends"]],
                piece["done"],
            )

        return speak
