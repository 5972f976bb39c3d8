"""Turns a script into sound, mouth shapes and word times while the script is still growing."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace

import numpy as np
import soxr

from indwell.audio import SILENCE, Samples
from indwell.speaking.script import Line, Script
from indwell.speaking.visemes import REST, viseme_of
from indwell.speaking.voice import ReadsAhead, Voice, Voiced

FIRST_PIECE_S = 0.2
PIECE_S = 0.5
SENTENCE_GAP_S = 0.16
FIRST_LETTERS = 5
"""Fewer make too little sound to last until the next words are written."""
SLOW_WRITING_S = 0.04
"""Per character. A model slower than this barely outruns the voice, so its sentences are spoken whole."""
AUDIBLE = 0.012
ATTACK_S = 0.004


@dataclass(frozen=True)
class SpokenWord:
    text: str
    """With the space before it."""
    shown_end: int
    ends_s: float


@dataclass(frozen=True)
class Speech:
    """A stretch of a reply. Times are in seconds from the reply's first sample."""

    samples: Samples
    starts_s: float
    line: Line
    visemes: list[tuple[str, float]]
    words: list[SpokenWord]


async def speak(script: Script, voice: Voice, rate: int, *, starts_s: float = 0) -> AsyncGenerator[Speech]:
    """Nothing is synthesised before it is asked for, so each piece is planned with as much text as possible."""
    sent, index = round(starts_s * rate), 0
    while index < len(script.lines) or not script.finished:
        if index == len(script.lines):
            await script.changed()
            continue
        line, resampler, voice_rate, told = script.lines[index], None, 0, 0
        gap = np.zeros(round(SENTENCE_GAP_S * rate) if sent else 0, np.float32)
        at_s = (sent + len(gap)) / rate
        async for piece in _voice_line(script, line, voice, PIECE_S if sent else FIRST_PIECE_S):
            if not resampler or piece.sound.rate != voice_rate:  # Another voice may take over in mid-sentence.
                resampler = soxr.ResampleStream(voice_rate := piece.sound.rate, rate, 1)
            _read_ahead(voice, script.lines[index + 1 : index + 2])
            samples = np.concatenate([gap, resampler.resample_chunk(piece.sound.samples, last=piece.done)])
            visemes = [(shape, at_s + at) for phoneme, at in piece.phonemes if (shape := viseme_of(phoneme))]
            words = []
            for end, at in piece.word_ends:
                space = " " if not told and (index or starts_s) else ""
                words.append(SpokenWord(space + line.text[told:end], line.shown_ends[end - 1], at_s + at))
                told = end
            at_s += piece.sound.seconds
            yield Speech(samples, sent / rate, line, visemes + [(REST, at_s)] * piece.done, words)
            sent, gap = sent + len(samples), SILENCE
        index += 1


def _read_ahead(voice: Voice, coming: list[Line]) -> None:
    if coming and coming[0].complete and isinstance(voice, ReadsAhead):
        voice.expect(coming[0].text.rstrip())


async def _voice_line(script: Script, line: Line, voice: Voice, seconds: float) -> AsyncGenerator[Voiced]:
    say, audible = voice.begin_sentence(), False
    exhausted: tuple[str, bool] | None = None
    while True:
        request = (line.text.rstrip(), line.complete)
        enough = sum(map(str.isalnum, line.text)) >= FIRST_LETTERS and script.seconds_per_character < SLOW_WRITING_S
        if request == exhausted or not (line.complete or enough):
            await script.changed()
            continue
        piece = await say(*request, seconds)
        if not line.complete and piece.sound.seconds < 0.9 * seconds:
            exhausted = request
        if not audible:
            piece = _without_leading_silence(piece)
        if len(piece.sound.samples) or piece.done:
            audible, seconds = True, min(PIECE_S, 1.5 * seconds)
            yield piece
        if piece.done:
            return


def _without_leading_silence(piece: Voiced) -> Voiced:
    sound = piece.sound
    loud = np.flatnonzero(np.abs(sound.samples) > AUDIBLE)
    cut = max(0, int(loud[0]) - round(ATTACK_S * sound.rate)) if len(loud) else 0
    cut_s = cut / sound.rate
    return Voiced(
        replace(sound, samples=sound.samples[cut:]),
        [(phoneme, max(0, at - cut_s)) for phoneme, at in piece.phonemes],
        [(end, max(0, at - cut_s)) for end, at in piece.word_ends],
        piece.done,
    )
