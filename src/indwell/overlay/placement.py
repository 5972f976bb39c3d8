"""Where the window goes. Lengths are in the desktop's scaled pixels. No Qt and no I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, FiniteFloat


@dataclass(frozen=True)
class Area:
    x: int
    y: int
    width: int
    height: int

    def distance_to(self, other: "Area") -> float:
        """From the other's centre to the nearest point of this area."""
        x, y = other.x + other.width / 2, other.y + other.height / 2
        return abs(x - _clamp(x, self.x, self.x + self.width)) + abs(y - _clamp(y, self.y, self.y + self.height))


@dataclass(frozen=True)
class Screen:
    monitor: str
    """Its maker, model and serial number, which follow it to another socket but may be blank or shared."""
    socket: str
    area: Area


class Spot(BaseModel, frozen=True):
    """A position as shares of the room that the screen leaves, so that it survives another resolution or scale."""

    monitor: str = ""
    socket: str = ""
    across: FiniteFloat = 0.98
    down: FiniteFloat = 0.98


def spot_of(window: Area, screens: Sequence[Screen]) -> Spot:
    screen = min(screens, key=lambda each: each.area.distance_to(window))
    room = screen.area
    return Spot(
        monitor=screen.monitor,
        socket=screen.socket,
        across=_clamp((window.x - room.x) / max(1, room.width - window.width), 0, 1),
        down=_clamp((window.y - room.y) / max(1, room.height - window.height), 0, 1),
    )


def place(spot: Spot, width: int, height: int, screens: Sequence[Screen]) -> Area:
    """Wholly on the spot's screen or, if that is gone, on the first."""

    def likeness(screen: Screen) -> tuple[bool, bool]:
        return bool(spot.monitor) and screen.monitor == spot.monitor, screen.socket == spot.socket

    room = max(screens, key=likeness).area
    shrink = min(1, room.width / width, room.height / height)
    width, height = int(width * shrink), int(height * shrink)
    x = room.x + round(_clamp(spot.across, 0, 1) * (room.width - width))
    y = room.y + round(_clamp(spot.down, 0, 1) * (room.height - height))
    return Area(x, y, width, height)


def _clamp(value: float, least: float, most: float) -> float:
    return max(least, min(most, value))
