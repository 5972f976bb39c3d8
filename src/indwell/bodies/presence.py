"""The Realtime client through which a body hears and speaks, as the bodies page shows it."""

import time
from dataclasses import dataclass, field

from indwell.audio import Samples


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
