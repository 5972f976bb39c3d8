"""For a voice from across the room. No I/O.

What such a voice lacks most is level: voice detection misses it, while Whisper bears reverberation well. Removing
reverberation or noise beforehand costs as many words as it saves, or more. WebRTC's gain control waits until it has
heard speech, and so loses the first words; this gain is high from the start, and gives way to whatever is loud.
"""

import numpy as np

from indwell.relay.pcm import FULL_SCALE, HOP, NOTHING, Pcm

MAX_GAIN = 25.0
LOUDEST = 0.1 * FULL_SCALE
LOUDEST_NOISE = 0.01 * FULL_SCALE
RECOVERY = 1.005
"""For each hop, which is about 4 dB a second."""


class FarField:
    def __init__(self) -> None:
        self._unread = NOTHING
        self._gain = MAX_GAIN
        self._level = self._offset = 0.0
        self._noise = LOUDEST_NOISE

    def process(self, pcm: Pcm) -> Pcm:
        """Whole hops; the rest waits for the next call."""
        pcm = np.concatenate([self._unread, pcm])
        pcm, self._unread = np.split(pcm, [len(pcm) // HOP * HOP])
        return np.concatenate([NOTHING, *map(self._amplified, pcm.reshape(-1, HOP))])

    def _amplified(self, hop: Pcm) -> Pcm:
        centred = hop - self._offset
        self._offset += 0.05 * float(centred.mean())  # Some microphones rest far from zero.
        level = max(1.0, float(centred.std()))
        self._level = self._level + 0.2 * (level - self._level) if self._level else level
        self._noise = min(self._level, self._noise * RECOVERY)
        allowed = min(MAX_GAIN, self._gain * RECOVERY, LOUDEST / level, LOUDEST_NOISE / self._noise)
        self._gain = max(1.0, allowed)
        return np.asarray((centred * self._gain).clip(-FULL_SCALE, FULL_SCALE - 1), np.int16)
