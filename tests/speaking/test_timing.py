import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indwell.audio import Sound
from indwell.errors import ModelFailed
from indwell.speaking.hosting.timing import PAUSE, TAIL_S, timed

RATE = 16_000


def sound(*seconds):
    """Silence and a hum in turn."""
    parts = [np.sin(np.arange(round(length * RATE)) / 8) * 0.5 * (index % 2) for index, length in enumerate(seconds)]
    return Sound(np.concatenate(parts).astype(np.float32), RATE)


def test_words_follow_the_pauses_and_the_mouth_rests_in_them():
    piece = timed(sound(0.5, 0.7, 0.4, 0.8, 0.6), "mama, bobo dada", list)
    assert len(piece.samples) / RATE == pytest.approx(1.9 + TAIL_S)
    assert [(end, round(at / RATE, 2)) for end, at in piece.word_ends] == [(5, 0.7), (10, 1.5), (15, 1.9)]
    marks = [(phoneme, round(at / RATE, 2)) for phoneme, at in piece.phonemes]
    assert [marks[0], *marks[4:6], marks[-1]] == [("m", 0), (PAUSE, 0.7), ("b", 1.1), (PAUSE, 1.9)]


@pytest.mark.parametrize("seconds", [0, 0.001, 1])
def test_silence_is_a_failure(seconds):
    with pytest.raises(ModelFailed, match="silence"):
        timed(sound(seconds), "Hello.", list)


@given(st.lists(st.floats(0.02, 0.4), min_size=2, max_size=9), st.text("am, .你", max_size=40))
def test_times_are_in_order_and_inside_the_sound(seconds, text):
    piece = timed(sound(*seconds), f"a{text}", list)
    for marks in (piece.phonemes, piece.word_ends):
        times = [0, *(at for _, at in marks), len(piece.samples)]
        assert times == sorted(times)
