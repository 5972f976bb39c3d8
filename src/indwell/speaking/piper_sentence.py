"""One sentence, synthesised while it is still being written.

An unfinished sentence is planned with stand-in words after it, so its start has the melody of a start. Only the real
words are rendered. When more arrive, the sentence is planned again and the new plan is spliced in at the first phoneme
that has not been used. The splice is made before the flow and the vocoder, which smooth it like any other transition.
"""

from bisect import bisect_left
from difflib import SequenceMatcher
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from indwell.audio import SILENCE, Samples
from indwell.speaking.pieces import WORD, Piece

if TYPE_CHECKING:
    from indwell.speaking.piper_model import Frames, PiperModel

VOCODER_CONTEXT = 12
"""Frames on each side that make a piece identical to the same part of an unbroken rendering."""
FLOW_CONTEXT = 24
MIN_PIECE_FRAMES = 9
UNSETTLED_PHONEMES = 1
"""The last sound written is already gliding toward the stand-in's first."""


class Sentence:
    def __init__(self, model: "PiperModel", continuation: str) -> None:
        self._model = model
        self._continuation = continuation
        self._planned: tuple[str, bool] | None = None
        self._phonemes: list[str] = []
        self._starts = [0]
        """The frame at which each phoneme starts, and the end."""
        self._real = 0
        """How many phonemes belong to the sentence and not to its stand-in."""
        self._word_ends: list[tuple[int, int]] = []
        self._words_reported = 0
        self._prior: Frames
        self._latent: Frames
        self._rendered = 0

    def speak(self, text: str, complete: bool, seconds: float) -> Piece:
        """Up to `seconds` more audio; none if too little of the text is there. Each `text` extends the one before."""
        if self._planned != (text, complete):
            self._plan(text, complete)
        start, frame = self._rendered, self._model.frame_samples
        limit = (
            self._starts[-1] if complete else self._starts[max(0, self._real - UNSETTLED_PHONEMES)] - VOCODER_CONTEXT
        )
        end = min(limit, start + max(MIN_PIECE_FRAMES, round(seconds * self._model.rate / frame)))
        if not complete and end - start < MIN_PIECE_FRAMES:
            return Piece(SILENCE, [], [], done=False)
        done = complete and end == limit
        ended = [word for word in self._word_ends[self._words_reported :] if word[1] <= end or done]
        self._words_reported += len(ended)
        sounding = range(bisect_left(self._starts, start), bisect_left(self._starts, end))
        return Piece(
            samples=self._render(end),
            phonemes=[(self._phonemes[index], (self._starts[index] - start) * frame) for index in sounding],
            word_ends=[(offset, (min(max(at, start), end) - start) * frame) for offset, at in ended],
            done=done,
        )

    def _plan(self, text: str, complete: bool) -> None:
        phonemes = ["^", *self._model.phonemize(text if complete else f"{text} {self._continuation}"), "$"]
        stand_in = 0 if complete else len(self._model.phonemize(self._continuation)) + len(" $")
        prior, lengths = self._model.plan(phonemes)
        if self._rendered:
            kept = bisect_left(self._starts, self._latent.shape[2])
            resume = min(_counterpart(self._phonemes[: self._real], phonemes, kept), len(phonemes) - 1)
            prior = np.concatenate([self._prior[..., : self._starts[kept]], prior[..., sum(lengths[:resume]) :]], 2)
            lengths = np.diff(self._starts[: kept + 1]).tolist() + lengths[resume:]
            phonemes = self._phonemes[:kept] + phonemes[resume:]
        else:
            self._latent = prior[..., :0]
        self._planned, self._prior, self._phonemes = (text, complete), prior, phonemes
        self._starts = [0, *accumulate(lengths)]
        self._real = max(0, len(phonemes) - stand_in)
        self._word_ends = self._place_words(text)

    def _place_words(self, text: str) -> list[tuple[int, int]]:
        """In a sentence, espeak joins some words and splits others, so each gets its share of the sounds."""
        words = list(WORD.finditer(text))
        shares = np.cumsum([sum(map(str.isalpha, self._model.phonemize(word[0]))) for word in words])
        sounds = [0, *(index for index, phoneme in enumerate(self._phonemes[: self._real]) if phoneme.isalpha())]
        return [
            (word.end(), self._starts[sounds[round(share / max(shares[-1], 1) * (len(sounds) - 1))] + 1])
            for word, share in zip(words, shares, strict=True)
        ]

    def _render(self, end: int) -> Samples:
        have, need = self._latent.shape[2], min(end + VOCODER_CONTEXT, self._starts[-1])
        if need > have:
            first = max(0, have - FLOW_CONTEXT)
            flowed = self._model.flow(self._prior[..., first : need + FLOW_CONTEXT])
            self._latent = np.concatenate([self._latent, flowed[..., have - first : need - first]], 2)
        first, frame = max(0, self._rendered - VOCODER_CONTEXT), self._model.frame_samples
        start, self._rendered = self._rendered, end
        return self._model.vocode(self._latent[..., first:need])[(start - first) * frame : (end - first) * frame]


def _counterpart(old: list[str], new: list[str], index: int) -> int:
    """Where `old[index]` is in `new`. Later words can change how earlier ones are said ("the end", "the start")."""
    shift = 0
    for block in SequenceMatcher(None, old, new[: len(old) + 8], autojunk=False).get_matching_blocks()[:-1]:
        if block.a < index:
            shift = block.b - block.a
    return max(0, index + shift)
