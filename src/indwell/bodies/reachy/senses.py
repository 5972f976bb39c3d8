"""What ambient motion goes by: how loud the speech is just now, and where a face is in the room."""

import math
from collections import deque

import numpy as np

from indwell.audio import Samples
from indwell.bodies.body import Bearing
from indwell.bodies.reachy.pose import Pose

SLICE_S = 0.04
MAX_AHEAD_S = 300
SILENT_DB, LOUD_DB = -45, -20
HALF_VIEW = 0.9
"""The tangent of half the camera's field of view, across."""
CAMERA_DELAY_S = 0.1
"""From exposure to the picture's arrival."""
REMEMBERED_POSES = 150


class Loudness:
    """Speech arrives ahead of being played, so each slice of it waits for its time."""

    def __init__(self) -> None:
        self._slices: deque[tuple[float, float]] = deque()
        """When each ends, and its level."""

    def add(self, samples: Samples, rate: int, now: float) -> None:
        self.at(now)
        begins = self._slices[-1][0] if self._slices else now
        if not len(samples) or begins > now + MAX_AHEAD_S:
            return
        edges = np.append(np.arange(0, len(samples), round(rate * SLICE_S)), len(samples))
        power = np.add.reduceat(np.square(samples), edges[:-1]) / np.diff(edges)
        levels = np.interp(10 * np.log10(np.nan_to_num(power) + 1e-12), (SILENT_DB, LOUD_DB), (0, 1))
        self._slices.extend(zip((begins + edges[1:] / rate).tolist(), levels.tolist(), strict=True))

    def clear(self) -> None:
        self._slices.clear()

    def at(self, now: float) -> float:
        """From 0 to 1."""
        while self._slices and self._slices[0][0] <= now:
            self._slices.popleft()
        return self._slices[0][1] if self._slices else 0


class Sightlines:
    """The camera turns with the head. Going by the present pose would count a turn twice, and the head would hunt."""

    def __init__(self) -> None:
        self._poses: deque[tuple[float, Pose]] = deque(maxlen=REMEMBERED_POSES)

    def note(self, pose: Pose, now: float) -> None:
        self._poses.append((now, pose))

    def toward(self, face: Bearing) -> tuple[float, float] | None:
        """The yaw and pitch that face it. None if the picture is too old to tell."""
        pose = next((pose for at, pose in reversed(self._poses) if at <= face.at - CAMERA_DELAY_S), None)
        if not pose or not math.isfinite(face.right + face.down):
            return None
        x, y, z = (ahead - HALF_VIEW * (left * face.right + up * face.down) for ahead, left, up in pose.rotation())
        yaw = pose.yaw + math.remainder(math.degrees(math.atan2(y, x)) - pose.yaw, 360)
        return yaw, math.degrees(math.atan2(-z, math.hypot(x, y)))
