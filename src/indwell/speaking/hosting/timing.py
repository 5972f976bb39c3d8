"""Mouth and word times for a sound that came without any: its phonemes, spread over the time that it is audible."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from indwell.audio import Sound
from indwell.errors import ModelFailed
from indwell.speaking.pieces import WORD, Piece
from indwell.speaking.visemes import viseme_of

FRAME_S = 0.01
MIN_LEVEL = 0.001
QUIET = 0.03
"""Of the loudest frame."""
MIN_PAUSE_S = 0.12
"""Shorter silences are the closures of p, t and k."""
TAIL_S = 0.06
MAX_DRIFT_S = 0.12
MAX_DRIFT_AT_PUNCTUATION_S = 0.6
PAUSE = ","
_WEIGHTS = {"ː": 0.5, "ˈ": 0.4}

Times = NDArray[np.float64]


def timed(sound: Sound, text: str, phonemize: Callable[[str], Sequence[str]]) -> Piece:
    """The whole line, without the silence before and after it."""
    frame = round(FRAME_S * sound.rate)
    heard = _heard_frames(sound, frame)
    first, heard = int(heard[0]), heard - heard[0]
    words = list(WORD.finditer(text))
    spoken = [[each for each in phonemize(word[0]) if _weight(each)] or ["ə"] for word in words]
    phonemes = [phoneme for word in spoken for phoneme in word]
    edges = np.cumsum([0, *map(_weight, phonemes)])
    word_edges = np.cumsum([len(word) for word in spoken])
    resumes = np.flatnonzero(np.diff(heard) > 1) + 1
    punctuated = np.array([not word[0][-1].isalnum() for word in words])
    places = np.interp(edges, *_anchors(edges[word_edges], punctuated, resumes, len(heard))).round().astype(int)
    starts = heard[places[:-1].clip(max=len(heard) - 1)] * frame
    ends = (heard[(places[word_edges] - 1).clip(min=0)] + 1) * frame
    rests = [(PAUSE, int(at + 1) * frame) for at in (*heard[resumes - 1], heard[-1])]
    return Piece(
        samples=sound.samples[first * frame :][: (heard[-1] + 1) * frame + round(TAIL_S * sound.rate)],
        phonemes=sorted([*zip(phonemes, starts.tolist(), strict=True), *rests], key=lambda mark: mark[1]),
        word_ends=[(word.end(), int(end)) for word, end in zip(words, ends, strict=True)],
        done=True,
    )


def _weight(phoneme: str) -> float:
    return _WEIGHTS.get(phoneme, 1 if phoneme == "h" or (phoneme.isalpha() and viseme_of(phoneme)) else 0)


def _heard_frames(sound: Sound, frame: int) -> NDArray[np.intp]:
    """Every frame that is neither silence at an end nor a pause."""
    levels = sound.samples[: len(sound.samples) // frame * frame].reshape(-1, frame).std(axis=1)
    loud = np.flatnonzero(levels > max(MIN_LEVEL, QUIET * levels.max(initial=0)))
    if not len(loud):
        raise ModelFailed("answered with silence")
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > MIN_PAUSE_S / FRAME_S) + 1)
    return np.concatenate([np.arange(run[0], run[-1] + 1) for run in runs])


def _anchors(
    word_ends: Times, punctuated: NDArray[np.bool_], pauses: NDArray[np.intp], length: int
) -> tuple[list[float], list[float]]:
    """Ties each pause to the word's end that it most likely follows: pairs of a weight and a count of heard frames."""
    weights, frames = [0.0], [0.0]
    reach = np.where(punctuated, MAX_DRIFT_AT_PUNCTUATION_S, MAX_DRIFT_S)[:-1] / FRAME_S
    for pause in pauses if len(reach) else ():
        expected = np.interp(word_ends[:-1], [weights[-1], word_ends[-1]], [frames[-1], length])
        misses = np.where(word_ends[:-1] > weights[-1], np.abs(expected - pause) / reach, np.inf)
        if misses.min() <= 1:
            weights.append(float(word_ends[misses.argmin()]))
            frames.append(float(pause))
    return [*weights, float(word_ends[-1])], [*frames, float(length)]
