"""What the models find in a picture."""

import math
from dataclasses import dataclass

from indwell.profiles.household import Kind

Embedding = tuple[float, ...]


@dataclass(frozen=True)
class Place:
    """A face or an animal. The picture's centre is 0, and half its width is 1 on both axes."""

    right: float
    down: float
    width: float

    @classmethod
    def in_picture(cls, x: float, y: float, width: float, size: tuple[int, int]) -> "Place":
        """From its centre and width in pixels."""
        half = size[0] / 2
        return cls(x / half - 1, (y - size[1] / 2) / half, width / half)

    def distance_to(self, other: "Place") -> float:
        return math.hypot(self.right - other.right, self.down - other.down)


@dataclass(frozen=True)
class Sighting:
    kind: Kind
    place: Place
    embedding: Embedding | None
    """None if it is too small to tell."""
