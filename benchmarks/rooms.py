"""Simulated rooms: mirror images of a source in the walls of a box, which absorb high notes sooner than low ones."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from indwell.audio import HEARING_RATE, Samples

SOUND_M_PER_S = 343
BANDS = ((0, 500, 1.1), (500, 2000, 1.0), (2000, 4000, 0.85), (4000, 8001, 0.6))
"""From and to in Hz, and how long the band rings compared with the room's stated time."""


@dataclass(frozen=True)
class Room:
    size_m: tuple[float, float, float]
    rings_s: float
    """The time in which a sound dies away by 60 dB."""
    distance_m: float

    def response(self, random: np.random.Generator) -> Samples:
        """At a random place, from the direct sound on, with a total energy of 1."""
        size = np.array(self.size_m)
        while True:
            microphone, direction = random.uniform(0.3, size - 0.3), random.normal(size=3) * (1, 1, 0.2)
            source = microphone + self.distance_m * direction / np.linalg.norm(direction)
            if (source > 0.2).all() and (source < size - 0.2).all():
                break
        length = round(self.rings_s * HEARING_RATE)
        reach = np.ceil(self.rings_s * SOUND_M_PER_S / (2 * size)).astype(int)
        cells = np.stack(np.meshgrid(*(np.arange(-each, each + 1) for each in reach)), -1).reshape(-1, 3)
        paths = np.zeros(length)
        for flips in product((1, -1), repeat=3):
            images = 2 * cells * size + source * flips
            # Furniture scatters: without it, the late images line up and ring like a pipe.
            metres = np.linalg.norm(images + random.uniform(-0.05, 0.05, images.shape) - microphone, axis=1)
            at = np.maximum(0, (metres - self.distance_m) / SOUND_M_PER_S * HEARING_RATE).astype(int)
            paths += np.bincount(at, np.where(at < 80, 1, random.choice((-1, 1), len(at))) / metres, length)[:length]
        hertz, times = np.fft.rfftfreq(2 * length, 1 / HEARING_RATE), np.arange(length) / HEARING_RATE
        spectrum = np.fft.rfft(paths, 2 * length)
        response = sum(
            np.fft.irfft(spectrum * ((low <= hertz) & (hertz < high)))[:length]
            * 10 ** (-3 * times / (share * self.rings_s))
            for low, high, share in BANDS
        )
        return np.float32(response / np.linalg.norm(response))


def convolve(samples: Samples, response: Samples) -> Samples:
    length = len(samples) + len(response) - 1
    size = 1 << length.bit_length()
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[:length].astype(np.float32)


def at_level(samples: Samples, level_db: float) -> Samples:
    return samples * np.float32(10 ** (level_db / 20) / samples.std())


def rumble(count: int, level_db: float, random: np.random.Generator) -> Samples:
    """Pink noise, like a fan's."""
    hertz = np.fft.rfftfreq(count, 1 / HEARING_RATE)
    spectrum = np.fft.rfft(random.normal(size=count)) / np.sqrt(np.maximum(hertz, 60))
    return at_level(np.fft.irfft(spectrum, count).astype(np.float32), level_db)
