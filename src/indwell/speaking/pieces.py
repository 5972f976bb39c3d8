"""What a voice's process answers with."""

import base64
from dataclasses import dataclass
from typing import Any

import regex

from indwell.audio import Samples, to_pcm

WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]\p{P}*|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+")


@dataclass(frozen=True)
class Piece:
    """Times are in samples from the start of the piece."""

    samples: Samples
    phonemes: list[tuple[str, int]]
    word_ends: list[tuple[int, int]]
    """For each word that ends here: where in the text, and when."""
    done: bool

    def as_json(self, rate: int) -> dict[str, Any]:
        pcm = base64.b64encode(to_pcm(self.samples)).decode()
        return {"rate": rate, "pcm": pcm, "phonemes": self.phonemes, "word_ends": self.word_ends, "done": self.done}
