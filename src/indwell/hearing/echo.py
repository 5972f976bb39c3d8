"""Recognises the companion's own voice in the microphone.

A browser cancels most echo itself, but not every client does. A canceller here would have to converge again on every
reply, since the client's delay is unknown and shifts. Recognition needs no such thing: the harmonics of an echo follow
those of what was just played, at any level and delay, and a person's do not.
"""

from collections import deque

import numpy as np

from indwell.audio import SILENCE, Samples
from indwell.hearing.activity import HOP

MAX_DELAY_HOPS = 80
COMPARED_HOPS = 16
ALIKE = 0.3
ALIKE_WHEN_LOUD = 0.6
"""For sound far louder than echo has lately been, as with headphones or a canceller in the client."""
LOUDER = 4
ROOM_DECAY = 0.8
_WINDOW = np.hanning(640).astype(np.float32)
_BINS = slice(20, 280)  # 500 to 7,000 Hz: below that, any two voices look alike.
_SMOOTHING = np.hanning(15) / np.hanning(15).sum()


class _Harmonics:
    """The recent spectra of a signal, less their overall shape, which loudspeaker and room alter."""

    def __init__(self, hops: int) -> None:
        self.rows = np.zeros((hops, _BINS.stop - _BINS.start), np.float32)
        self._samples = np.zeros(len(_WINDOW), np.float32)
        self._spectrum = self.rows[0].copy()

    def add(self, hop: Samples) -> None:
        self._samples = np.concatenate([self._samples[HOP:], hop])
        self._spectrum = np.maximum(np.abs(np.fft.rfft(self._samples * _WINDOW))[_BINS], ROOM_DECAY * self._spectrum)
        compressed = self._spectrum**0.3
        self.rows[:-1] = self.rows[1:]
        self.rows[-1] = compressed - np.convolve(np.pad(compressed, 7, "edge"), _SMOOTHING, "valid")


class EchoRecogniser:
    def __init__(self) -> None:
        self.paused = False
        """Whether the client has stopped playing what it has queued."""
        self._queued = SILENCE
        self._hops_since_sound = 2 * MAX_DELAY_HOPS
        self._played = _Harmonics(MAX_DELAY_HOPS + COMPARED_HOPS)
        self._heard = _Harmonics(COMPARED_HOPS)
        self._played_levels: deque[float] = deque(maxlen=MAX_DELAY_HOPS)
        self._returned: deque[float] = deque(maxlen=200)
        """The microphone's level over the loudest that could be echoing, for the latest hops played."""
        self._ratio = 0.0

    @property
    def expecting(self) -> bool:
        return self._hops_since_sound < MAX_DELAY_HOPS + COMPARED_HOPS

    def play(self, samples: Samples) -> None:
        """Audio just sent to the client, at the hearing rate."""
        self._queued = np.concatenate([self._queued, samples])

    def flush(self) -> None:
        self._queued, self.paused = SILENCE, False

    def hear(self, hop: Samples) -> None:
        """The microphone is the clock: one hop heard is one hop played."""
        playing = SILENCE
        if not self.paused:
            playing, self._queued = self._queued[:HOP], self._queued[HOP:]
        self._hops_since_sound = 0 if len(playing) else self._hops_since_sound + 1
        if self.expecting:
            self._played.add(np.pad(playing, (0, HOP - len(playing))))
            self._heard.add(hop)
            self._played_levels.append(float(playing.std()) if len(playing) else 0)
            self._ratio = float(hop.std()) / max(*self._played_levels, 0.001)
            if len(playing):
                self._returned.append(self._ratio)

    def explains(self) -> bool:
        """Whether the sound last heard is the companion's own."""
        if not self.expecting:
            return False
        loud = len(self._returned) >= MAX_DELAY_HOPS and self._ratio > LOUDER * np.percentile(self._returned, 85)
        return self._likeness() > (ALIKE_WHEN_LOUD if loud else ALIKE)

    def _likeness(self) -> float:
        """The best correlation of what was last heard with what was played, over all delays."""
        heard, played = self._heard.rows, self._played.rows
        rows = np.arange(COMPARED_HOPS)[:, None]
        alike = (heard @ played.T)[rows, rows + np.arange(MAX_DELAY_HOPS + 1)].sum(axis=0)
        energy = np.convolve((played**2).sum(axis=1), np.ones(COMPARED_HOPS), "valid")
        return float((alike / np.sqrt(np.maximum(energy, 0.05) * (heard**2).sum() + 1e-9)).max())
