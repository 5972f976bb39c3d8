"""Files in place of a microphone and a speaker, at the pace of real ones."""

import time
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np

from indwell.errors import BadInput
from indwell.relay.pcm import RATE, Pcm

FILE = "file:"
MAX_RECORDING_S = 3600
HISS = 4


def path_in(name: str) -> Path | None:
    return Path(name[len(FILE) :]).expanduser() if name.lower().startswith(FILE) else None


class _Pace:
    def __init__(self) -> None:
        self._reached: int | None = None

    def due(self) -> int:
        """Samples since the last call. The time between two connections does not count."""
        now, last = int(time.monotonic() * RATE), self._reached
        self._reached = now
        return now - last if last is not None and now - last < RATE else 0


class Recording:
    """Heard once, and followed by a quiet room."""

    def __init__(self, path: Path) -> None:
        try:
            from indwell.audio import decode, to_pcm
        except ImportError as error:
            raise BadInput("Playing a recording needs two more packages: pip install soundfile soxr") from error
        self.name = FILE + str(path)
        self._left = np.frombuffer(to_pcm(decode(path.read_bytes(), MAX_RECORDING_S).samples), np.int16)
        self._pace = _Pace()
        self._random = np.random.default_rng(0)

    def read(self) -> Pcm:
        count = self._pace.due()
        pcm, self._left = self._left[:count], self._left[count:]
        return np.concatenate([pcm, self._random.integers(-HISS, HISS + 1, count - len(pcm), np.int16)])

    def close(self) -> None:
        """It holds nothing open."""


class Recorder:
    """Writes all that a speaker would have played, silences included. The file is a valid WAV at every moment."""

    def __init__(self, path: Path, source: Callable[[int], Pcm]) -> None:
        self.name = FILE + str(path)
        self._source = source
        self._pace = _Pace()
        try:
            self._file = path.open("xb", buffering=0)
        except FileExistsError as error:
            raise BadInput(f"{path} exists already. Remove it, or choose another name.") from error
        self._wav = wave.Wave_write(self._file)
        self._wav.setparams((1, 2, RATE, 0, "NONE", ""))

    def read(self) -> Pcm:
        try:
            self._wav.writeframes((pcm := self._source(self._pace.due())).tobytes())
        except OSError as error:
            raise BadInput(f"Cannot write {self._file.name}: {error.strerror}. Check the free disk.") from error
        return pcm

    def close(self) -> None:
        with self._file:
            self._wav.close()
