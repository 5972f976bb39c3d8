"""For a voice from across the room. No I/O."""

import numpy as np
from pywebrtc_audio import GainController

from indwell.relay.pcm import HOP, NOTHING, RATE, Pcm


class FarField:
    def __init__(self) -> None:
        self._gain = GainController(RATE)
        self._unread = NOTHING

    def process(self, pcm: Pcm) -> Pcm:
        pcm = np.concatenate([self._unread, pcm])
        pcm, self._unread = np.split(pcm, [len(pcm) // HOP * HOP])
        return self._gain.process(pcm) if len(pcm) else pcm
