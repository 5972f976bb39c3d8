"""The Realtime client through which a body hears and speaks, as the bodies page shows it."""

import time
from dataclasses import dataclass, field
from typing import Literal

from indwell.audio import Samples

STALLED_S = 5
FIRST_ZEROS_S = 1
"""A microphone that has just been opened may give nothing for a moment."""
LATER_ZEROS_S = 60
"""A client may send zeros for as long as it speaks."""

Stage = Literal["no_audio", "only_zeros", "audio", "understood"]


@dataclass(eq=False)
class Presence:
    """Times are seconds since 1970."""

    address: str
    since: float = field(default_factory=time.time)
    audio_at: float | None = None
    sound_at: float | None = None
    """When audio last held anything but zeros."""
    level: float = 0
    """The recent peak, from 0 to 1."""
    heard_at: float | None = None
    """When words were last understood."""

    def hear(self, samples: Samples) -> None:
        peak = float(abs(samples).max(initial=0))
        now = time.time()
        self.level = max(peak, self.level * 0.1 ** (now - (self.audio_at or now)))
        self.audio_at, self.sound_at = now, now if peak else self.sound_at

    def stage(self, now: float) -> Stage:
        """How far its audio gets. Even a quiet room is never all zeros."""
        if self.audio_at is None or now - self.audio_at > STALLED_S:
            return "no_audio"
        if self.sound_at is None:
            return "only_zeros" if self.audio_at - self.since > FIRST_ZEROS_S else "no_audio"
        if self.audio_at - self.sound_at > LATER_ZEROS_S:
            return "only_zeros"
        return "understood" if self.heard_at else "audio"
