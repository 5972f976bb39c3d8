"""Speech on its way to a body's loudspeaker."""

import asyncio
from dataclasses import dataclass
from typing import Protocol

from indwell.audio import HEARING_RATE, Samples, to_pcm
from indwell.tasks import Signal

BYTES_PER_S = 2 * HEARING_RATE


@dataclass(frozen=True)
class Delivery:
    """Three separate things: how much was made, how much was played, and whether the body says it finished."""

    synthesised_s: float
    played_s: float
    completed: bool
    reason: str = ""


class Speech:
    """It can be played while it is still being written."""

    def __init__(self) -> None:
        self.pcm = bytearray()
        self.ended = False
        self.cancelled = False
        self.changed = Signal()
        self.delivery: asyncio.Future[Delivery] = asyncio.Future()

    def write(self, samples: Samples) -> None:
        """At the hearing rate."""
        self.pcm += to_pcm(samples)
        self.changed.announce()

    def end(self) -> None:
        self.ended = True
        self.changed.announce()

    def cancel(self) -> None:
        self.cancelled = True
        self.changed.announce()


class Speaker(Protocol):
    def begin(self) -> Speech:
        """Played after whatever was begun before it, and never while the body moves."""

    def hush(self) -> None:
        """Cancel all of it."""
