"""A pose, and the range in which Indwell keeps it."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Pose(NamedTuple):
    """Degrees and millimetres, all relative to the foot. It serves for offsets and limits too."""

    yaw: float = 0
    """Positive is to its left."""
    pitch: float = 0
    """Positive is down."""
    roll: float = 0
    forward: float = 0
    sideways: float = 0
    height: float = 0
    body_yaw: float = 0
    right_antenna: float = 0
    """Outward from upright, as the left one is."""
    left_antenna: float = 0

    def plus(self, *offsets: "Pose") -> "Pose":
        return Pose(*map(sum, zip(self, *offsets, strict=True)))

    def times(self, factor: float) -> "Pose":
        return Pose(*[value * factor for value in self])

    def toward(self, other: "Pose", share: float) -> "Pose":
        return Pose(*[here + (there - here) * share for here, there in zip(self, other, strict=True)])

    def distance(self, other: "Pose", unit: "Pose") -> float:
        """On the axis where they are the most units apart."""
        return max(abs(there - here) / size for here, there, size in zip(self, other, unit, strict=True))

    def clamped(self) -> "Pose":
        pose = Pose(*map(clip, self, LOWEST, HIGHEST))
        return pose._replace(body_yaw=clip(pose.body_yaw, pose.yaw - MAX_TWIST, pose.yaw + MAX_TWIST))

    @property
    def in_range(self) -> bool:
        return self.distance(self.clamped(), unit(1, 1, 1)) < 1e-6

    def rotation(self) -> list[list[float]]:
        (cy, sy), (cp, sp), (cr, sr) = ((math.cos(a), math.sin(a)) for a in map(math.radians, self[:3]))
        return [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]

    def target(self) -> dict[str, object]:
        """As the daemon takes it, in metres and radians."""
        rows = ([*row, shift / 1000] for row, shift in zip(self.rotation(), self[3:6], strict=True))
        return {
            "head": [value for row in (*rows, (0, 0, 0, 1)) for value in row],
            "antennas": [math.radians(-self.right_antenna), math.radians(self.left_antenna)],
            "body_yaw": math.radians(self.body_yaw),
        }

    @classmethod
    def read(cls, head: Sequence[Sequence[float]], body_yaw: float, antennas: Sequence[float]) -> "Pose":
        """From the daemon's account of it."""
        yaw, roll = math.atan2(head[1][0], head[0][0]), math.atan2(head[2][1], head[2][2])
        yaw = body_yaw + math.remainder(yaw - body_yaw, math.tau)
        angles = map(math.degrees, (yaw, math.asin(clip(-head[2][0], -1, 1)), roll))
        joints = map(math.degrees, (body_yaw, -antennas[0], antennas[1]))
        pose = cls(*angles, *(1000 * row[3] for row in head[:3]), *joints)
        if not all(map(math.isfinite, pose)):
            raise ValueError("a pose must be finite")
        return pose


def clip(value: float, lowest: float, highest: float) -> float:
    return min(max(value, lowest), highest)


def unit(degrees: float, millimetres: float, antenna_degrees: float) -> Pose:
    return Pose._make([degrees] * 3 + [millimetres] * 3 + [degrees] + [antenna_degrees] * 2)


def antennas(degrees: float) -> Pose:
    return Pose(right_antenna=degrees, left_antenna=degrees)


# The neck reaches further on each axis alone. These hold all at once, which matters because the daemon drops an
# unreachable pose without a word. The range is convex, so any blend of poses in it is in it too.
LOWEST = Pose(-125, -30, -12, -1, -1, -10, -125, -30, -30)
HIGHEST = Pose(125, 30, 12, 1, 1, 3, 125, 140, 140)
MAX_TWIST = 22
"""Of the head against the body."""

UPRIGHT = antennas(10)
"""Antennas that stand straight up tremble."""
LYING = Pose(pitch=24.4, forward=-21, height=-44).plus(antennas(174.7))
"""Where the daemon lays it, and from where it cannot fall."""
