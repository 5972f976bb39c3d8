"""Each camera has one owner, which publishes its latest frame."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from indwell.tasks import Signal


@dataclass(frozen=True)
class Frame:
    jpeg: bytes
    at: float
    """When it arrived, on the event loop's clock."""


class Camera:
    id: str
    profile: str
    body: str | None
    """The body that it is mounted on."""
    watches_room: bool
    """Whether it streams, and shows the room and not a screen."""

    async def fresh(self) -> Frame:
        """Taken after it was asked for. Raises `Unavailable`."""
        raise NotImplementedError

    def frames(self, per_second: float) -> AsyncGenerator[Frame]:
        """Always the newest. It ends when the camera goes."""
        raise NotImplementedError


class Cameras:
    def __init__(self) -> None:
        self.all: dict[str, Camera] = {}
        self.changed = Signal()
