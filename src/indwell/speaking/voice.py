"""What the conversation needs from a voice."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from indwell.audio import Sound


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
