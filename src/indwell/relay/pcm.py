"""Audio in the relay is mono, 16-bit and 16 kHz: what the wire, the canceller and a Reachy's sound card all take."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Pcm = NDArray[np.int16]

RATE = 16_000
HOP = RATE // 100
FULL_SCALE = 32768
NOTHING: Pcm = np.zeros(0, np.int16)


def padded(pcm: Pcm, length: int) -> Pcm:
    return np.concatenate([pcm, np.zeros(length - len(pcm), np.int16)])


class Stream(Protocol):
    """A microphone or a speaker that is running."""

    name: str

    def read(self) -> Pcm:
        """What it has heard or played since the last call. Never blocks. Raises `Unavailable` once it is gone."""

    def close(self) -> None: ...
