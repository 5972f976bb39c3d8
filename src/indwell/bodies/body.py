"""The contract that every body keeps."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from pydantic import BaseModel

from indwell.audio import Samples
from indwell.bodies.actions import Action, Step
from indwell.bodies.presence import Presence
from indwell.bodies.roster import Entry
from indwell.bodies.speech import Speaker
from indwell.outcomes import Outcome
from indwell.tasks import Signal


@dataclass
class Command:
    """One step, on its way to a body. It has been checked and saved."""

    step: Step
    note: Callable[[str, str], None]
    """Takes a stage that it has reached, such as "sent", and what identifies it on the wire."""
    reconcile: Callable[[Outcome], None]
    """Takes evidence that turns up after the outcome was given as unknown."""
    by_person: bool = True
    """Otherwise it is automatic, and must not wake a body that sleeps."""
    released: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when a continuous action is to come to an orderly end."""


@dataclass(frozen=True)
class Bearing:
    """A place in a camera's picture. The centre is 0, and half the picture's width is 1 on both axes."""

    right: float
    down: float
    at: float
    """When the picture arrived, on the event loop's clock."""


class Hearer(Protocol):
    def __call__(self, samples: Samples, *, voice: bool) -> None:
        """Audio at the hearing rate. Without `voice`, the body has fallen silent and may send no more."""


class Body(ABC):
    """Saving, ordering, expiry, holds and at-most-once are done before a command gets here."""

    class Options(BaseModel, extra="forbid"):
        """The settings of this kind of body."""

    can_emulate: ClassVar[bool] = False
    takes_callers: ClassVar[bool] = False
    """Whether it hears and speaks through a Realtime client, which signs in with the body's token."""
    presence: Presence | None = None
    """That client, while it is connected."""
    held = False
    """Whether a stop still holds. Until a person asks for a move, it must not even breathe."""
    actions: Mapping[str, Action]
    """What it can do; while it is not connected, what it is expected to."""
    connected = False
    moving = False
    """Whether any movement is queued or running."""
    speaker: Speaker | None = None
    hearer: Hearer | None = None
    """Set from outside. A body with a microphone calls it."""
    stills_taken = 0
    _still: bytes | None = None

    def __init__(self, entry: Entry, changed: Callable[[], None]) -> None:
        """Call `changed` when `connected` or the `obstacle` changes."""
        self.entry = entry
        self.changed = changed
        self.still_arrived = Signal()

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def still(self) -> bytes | None:
        """Its latest JPEG, which is kept nowhere else."""
        return self._still

    @still.setter
    def still(self, jpeg: bytes | None) -> None:
        self._still = jpeg
        if jpeg:
            self.stills_taken += 1
            self.still_arrived.announce()

    def still_with(self, began_at: float) -> bytes | None:
        """The JPEG that it took by itself for the turn that began then, on the event loop's clock."""
        return None

    @abstractmethod
    async def perform(self, command: Command) -> Outcome:
        """Send it once, before awaiting anything, and follow it to its end. If in doubt, the outcome is unknown."""

    @abstractmethod
    def stop(self) -> None:
        """Put a stop on the wire now. It must not wait, or touch the disk."""

    def obstacle(self) -> str:
        """Why a movement has to wait, if it has."""
        return ""

    def set_moving(self, moving: bool) -> None:
        self.moving = moving

    def reconfigure(self, entry: Entry) -> None:
        self.entry = entry

    def express(self, emotion: str) -> None:  # noqa: B027  (a body need not have a face)
        """Show a reply's emotion, without leaving the spot."""

    def sway(self, samples: Samples, rate: int) -> None:  # noqa: B027
        """Speech that has been sent to a loudspeaker, to be played once all before it has been."""

    def stop_swaying(self) -> None:  # noqa: B027
        """What was sent will not be played after all."""

    def gaze(self, face: Bearing | None) -> None:  # noqa: B027
        """Where its own camera saw the face to follow, or that it saw none."""

    def attend(self, presence: Presence | None) -> None:
        self.presence = presence

    def report(self) -> dict[str, Any]:
        """Its live state, for the page."""
        return {}

    async def run(self) -> None:  # noqa: B027
        """Keep up its connection, until cancelled."""
