"""Synthesis is random, so whatever concerns the sound is judged by the middle one of several takes."""

from statistics import median

import jiwer
import numpy as np
import pytest
import regex

from indwell.audio import HEARING_RATE, Sound
from indwell.hearing.whisper import Whisper
from indwell.home import cache_folder
from indwell.languages import load_language, words_of
from indwell.models.store import Store
from indwell.speaking.piper_model import PiperModel
from indwell.speaking.piper_sentence import Sentence

pytestmark = pytest.mark.models

TEXT = "We are going for a long walk in the morning."
TAKES = 5


@pytest.fixture(scope="module")
def model():
    return PiperModel(Store(cache_folder()).fetch("en_US-ljspeech-medium"), 1)


def stream(model, text):
    """All that can be said after each word is said before the next is written."""
    sentence, pieces = Sentence(model, load_language("en").continuation), []
    for word in regex.finditer(r"\w+", text):
        pieces.append(sentence.speak(text[: word.end()], False, 60))
    pieces.append(sentence.speak(text, True, 60))
    return pieces


def joined(pieces):
    return np.concatenate([piece.samples for piece in pieces])


@pytest.fixture(scope="module")
def takes(model):
    return [stream(model, TEXT) for _ in range(TAKES)]


def check_reports(pieces, word_ends):
    assert [end for piece in pieces for end, _ in piece.word_ends] == word_ends
    assert [piece.done for piece in pieces] == [False] * (len(pieces) - 1) + [True]
    assert np.isfinite(joined(pieces)).all()
    for piece in pieces:
        for events in (piece.word_ends, piece.phonemes):
            times = [0, *(at for _, at in events), len(piece.samples)]
            assert times == sorted(times)


def test_each_word_end_is_reported_once_and_the_stand_in_is_never_said(model, takes):
    for pieces in takes:
        check_reports(pieces, [word.end() for word in regex.finditer(r"\S+", TEXT)])
        assert sum(len(piece.samples) > 0 for piece in pieces) > 3
        assert not {phoneme for piece in pieces for phoneme, _ in piece.phonemes} & set("sθ")


def test_pieces_join_without_clicks(takes):
    def worst_join(pieces):
        """The step at a join, against the largest steps around it."""
        steps = np.abs(np.diff(joined(pieces)))
        joins = np.cumsum([len(piece.samples) for piece in pieces if len(piece.samples)])[:-1] - 1
        return max(steps[at] / max(*steps[at - 100 : at], *steps[at + 1 : at + 100], 0.001) for at in joins)

    assert median(map(worst_join, takes)) < 1.5


def test_there_is_no_pause_in_mid_clause(model, takes):
    def longest_pause_s(pieces):
        levels = joined(pieces).reshape(-1, model.frame_samples).std(axis=1)
        loud = np.flatnonzero(levels > 0.02 * levels.max())
        return (np.diff(loud).max() - 1) * model.frame_samples / model.rate

    assert median(map(longest_pause_s, takes)) < 0.15


def test_streamed_speech_is_understood(model, takes):
    whisper = Whisper(Store(cache_folder()).fetch("whisper-base"))

    def error_rate(pieces):
        heard = whisper.transcribe(Sound(joined(pieces), model.rate).at(HEARING_RATE), "en").text
        return jiwer.wer(" ".join(words_of(TEXT)), " ".join(words_of(heard)))

    rates = [error_rate(pieces) for pieces in takes]
    assert min(rates) <= 0.1
    assert median(rates) <= 0.3


@pytest.mark.parametrize(
    ("text", "word_ends"),
    [("12 3.5", [2, 6]), ("你好。", [1, 3]), ("😊", [1]), ("ab" * 30, [60]), ("$", [1]), ("...", [3]), ("", [])],
)
def test_odd_text_is_spoken_to_its_end(model, text, word_ends):
    check_reports(stream(model, text), word_ends)
