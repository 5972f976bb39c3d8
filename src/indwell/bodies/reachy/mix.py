"""Gaze, a move, speech sway and breathing, mixed into one pose for each tick."""

from indwell.bodies.reachy.moves import Move, eased, liveliness
from indwell.bodies.reachy.pose import HIGHEST, LOWEST, LYING, UPRIGHT, Pose, clip, unit

TICK_S = 0.02
MAX_STEP = unit(degrees=120, millimetres=60, antenna_degrees=400).times(TICK_S)
TURNING, LEADING, FOLLOWING = 0.12, 0.5, 0.3
"""The share of what is left that the aim, the lead and the pose each cover in one tick."""
GLIDE_SPEED = 0.4
"""Of the most that is allowed, on average."""
NECK_DEGREES = 10
"""How far the head turns before the body joins in."""
STEADY_DEGREES = 3
"""A face that shifts less is not followed, or the detector's noise would show."""
LOOK_HOLDS_S = 8
_CLOSE = unit(0.2, 0.2, 1)


class Mix:
    """Its time is counted in ticks, so that a late tick slows a move and never makes it jump.

    Every stage only blends poses. Once the pose is in range it therefore stays there, and it leaves only to lie down.
    """

    def __init__(self, pose: Pose) -> None:
        self.pose = self._lead = pose
        self._aim = self._goal = _facing(pose.yaw, pose.pitch)
        self._now = 0.0
        self._looking_until = 0.0
        self._move: tuple[Move, float] | None = None
        self._glide: list[Pose] = []
        """What is left of it, last first."""
        self._lying = False
        self._settled = True

    @property
    def busy(self) -> bool:
        """Whether a look, a move or a glide has yet to end."""
        if self._lying:
            return not self._settled
        return bool(self._move or self._glide) or self._aim != self._goal

    @property
    def playing(self) -> bool:
        return bool(self._move)

    def look(self, yaw: float, pitch: float, hold_s: float = LOOK_HOLDS_S) -> None:
        """Faces are ignored for `hold_s`."""
        self._goal, self._looking_until = _facing(yaw, pitch), self._now + hold_s
        self._move, self._settled = None, False

    def attend(self) -> None:
        """Ends the hold of a look."""
        self._looking_until = self._now

    def follow(self, face: tuple[float, float] | None) -> None:
        """Its yaw and pitch. With none the head stays where it is."""
        if self._now < self._looking_until:
            return
        if not face:
            self._goal = self._aim
        elif (goal := _facing(*face)).distance(self._goal, unit(STEADY_DEGREES, 1, 1)) > 1:
            self._goal, self._settled = goal, False

    def play(self, move: Move) -> None:
        self._move, self._settled = (move, self._now), False

    def lie_down(self) -> None:
        """For good. The way there is clear only from facing the front."""
        self._glide, self._lying, self._settled = _glide(self._lead, LYING), True, False

    def step(self, loudness: float = 0, *, breathing: bool = False) -> Pose | None:
        """The next target, or None if there is no reason to move."""
        lively = (breathing or loudness > 0) and not self._lying
        if self._settled and not lively:
            self._now += TICK_S
            return None
        if not (self._glide or self._lying or self._lead.in_range):  # It lay asleep, or another app left it so.
            self._glide = _glide(self._lead, _facing(self._lead.yaw, 0))
        if self._glide or self._lying:
            wanted = self._glide.pop() if self._glide else LYING
        else:
            wanted = self._layers().plus(liveliness(self._now, loudness, breathing=breathing)).clamped()
        self._lead = _approach(self._lead, wanted, LEADING)
        self.pose = self.pose.toward(self._lead, FOLLOWING)
        pending = self._glide or (not self._lying and self.busy)
        self._settled = not (lively or pending) and self.pose.distance(wanted, _CLOSE) < 1
        return self.pose

    def _layers(self) -> Pose:
        self._now += TICK_S
        arrived = self._aim.distance(self._goal, _CLOSE) < 1
        self._aim = self._goal if arrived else _approach(self._aim, self._goal, TURNING)
        if self._move and self._now - self._move[1] >= self._move[0].seconds:
            self._move = None
        return self._aim.plus(self._move[0].at(self._now - self._move[1])) if self._move else self._aim


def _facing(yaw: float, pitch: float) -> Pose:
    yaw, pitch = clip(yaw, LOWEST.yaw, HIGHEST.yaw), clip(pitch, LOWEST.pitch, HIGHEST.pitch)
    return UPRIGHT._replace(yaw=yaw, pitch=pitch, body_yaw=yaw - clip(yaw, -NECK_DEGREES, NECK_DEGREES))


def _approach(pose: Pose, wanted: Pose, share: float) -> Pose:
    """In a straight line, so one axis at its limit slows all."""
    return pose.toward(wanted, 1 / max(1 / share, pose.distance(wanted, MAX_STEP)))


def _glide(start: Pose, end: Pose) -> list[Pose]:
    ticks = 1 + int(start.distance(end, MAX_STEP) / GLIDE_SPEED)
    return [start.toward(end, eased(tick / ticks)) for tick in range(ticks, 0, -1)]
