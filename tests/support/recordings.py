"""Speech for the tests, made with the real voice."""

from functools import cache

import numpy as np

from indwell.audio import Sound
from indwell.home import cache_folder
from indwell.languages import load_language
from indwell.models.store import Store


@cache
def piper():
    from indwell.speaking.piper_model import PiperModel

    model = PiperModel(Store(cache_folder()).fetch("en_US-john-medium"), 2)
    model._config.noise_scale = model._config.noise_w_scale = 0  # The same take on every run.
    return model


@cache
def spoken(text):
    """The text in a voice that is not the companion's."""
    from indwell.speaking.piper_sentence import Sentence

    samples = Sentence(piper(), load_language("en").continuation).speak(text, True, 600).samples
    return Sound(samples * np.float32(0.5 / np.abs(samples).max()), piper().rate)


def hiss(seconds, rate):
    return np.random.default_rng(0).normal(0, 0.0005, round(seconds * rate)).astype(np.float32)


def recording(*parts, rate=24_000):
    """Texts are spoken; numbers are seconds of a quiet room."""
    samples = [spoken(part).at(rate) if isinstance(part, str) else hiss(part, rate) for part in parts]
    return Sound(np.concatenate(samples), rate)
