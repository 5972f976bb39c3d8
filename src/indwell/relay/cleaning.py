"""From what the microphone gives to what the server should hear. No I/O."""

from collections import deque
from statistics import median

import numpy as np
from pywebrtc_audio import EchoCanceller

from indwell.relay.far_field import FarField
from indwell.relay.pcm import HOP, NOTHING, RATE, Pcm, padded

MAX_WAIT = 20 * HOP
LEAD = HOP
SLACK = 3 * HOP
JUDGED_READS = 50
DEAD_AT_FIRST_S = 3
DEAD_LATER_S = 60
"""Some microphones send zeros between sentences."""


class Aligner:
    """Pairs each hop heard with one played.

    A canceller learns one delay, so the pairing must hold still while two threads deliver in bursts. It moves only
    when the devices have really drifted apart.
    """

    def __init__(self) -> None:
        self._heard = self._played = NOTHING
        self._leads: deque[int] = deque(maxlen=JUDGED_READS)

    def pair(self, heard: Pcm, played: Pcm) -> tuple[Pcm, Pcm]:
        """Two stretches of the same whole number of hops."""
        self._heard, self._played = np.concatenate([self._heard, heard]), np.concatenate([self._played, played])
        if len(heard):
            self._leads.append(len(self._played) - len(self._heard))
        if len(self._leads) == JUDGED_READS and abs(excess := int(median(self._leads)) - LEAD) > SLACK:
            self._played = self._played[excess:] if excess > 0 else padded(self._played, len(self._played) - excess)
            self._leads.clear()
        count = max(min(len(self._heard), len(self._played)), len(self._heard) - MAX_WAIT) // HOP * HOP
        heard, self._heard = np.split(self._heard, [count])
        played, self._played = np.split(self._played, [count])
        return heard, padded(played, count)


class Cleaner:
    def __init__(self, *, echo_cancellation: bool, far_field: bool) -> None:
        self._aligner = Aligner()
        self._canceller = EchoCanceller(RATE) if echo_cancellation else None
        self._far_field = FarField() if far_field else None
        self._zeros = 0
        self._dead_after_s = DEAD_AT_FIRST_S

    @property
    def dead(self) -> bool:
        """Whether the microphone gives only zeros. A working one always hisses a little."""
        return self._zeros >= self._dead_after_s * RATE

    @property
    def alive(self) -> bool:
        return self._dead_after_s == DEAD_LATER_S and not self.dead

    def clean(self, heard: Pcm, played: Pcm) -> Pcm:
        self._zeros += len(heard)
        if heard.any():
            self._zeros, self._dead_after_s = 0, DEAD_LATER_S
        if self._canceller:
            heard, played = self._aligner.pair(heard, played)
            heard = self._canceller.process(heard, played) if len(heard) else heard
        return self._far_field.process(heard) if self._far_field else heard
