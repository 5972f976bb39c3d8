"""When a Reachy Mini may move, what each action makes it do, and what came of it."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal

from indwell.bodies.actions import Args, Step
from indwell.bodies.body import Bearing
from indwell.bodies.reachy.mix import TICK_S, Mix
from indwell.bodies.reachy.moves import EMOTIONS, GESTURES, Move, expression_of
from indwell.bodies.reachy.pose import Pose, unit
from indwell.bodies.reachy.senses import Loudness, Sightlines
from indwell.outcomes import Outcome

Order = Pose | Literal["enabled", "disabled"]
"""A target, or a mode for the motors."""
Script = Iterator[None]
"""It yields once for each tick that it needs."""

ARRIVED = unit(degrees=5, millimetres=7, antenna_degrees=20)
SETTLED = unit(1, 2, 5)
ASTRAY = unit(10, 12, math.inf)
"""A head this far from every recent target is being moved by something else. People play with the antennas."""
LEASH = unit(30, 30, math.inf)
"""How far a target may run ahead of the head, which would otherwise jump when it comes free."""
STILL = unit(2, 3, math.inf)
PATIENCE_TICKS = round(3 / TICK_S)
SETTLING_TICKS = round(0.5 / TICK_S)
STUCK_TICKS = round(2 / TICK_S)
CALM_S = 2
"""Before it resumes. The daemon puts the robot to sleep 1.5 s after an app lets go of it."""
STALE_S = 0.5
LOWERED_MM = -25
SWING_SEEN = 0.3
"""The share of a gesture that the read-back must show."""
DIRECTIONS = {"left": (45, 0), "right": (-45, 0), "up": (0, -22), "down": (0, 22), "front": (0, 0)}
AROUND = ((50, -6), (-50, -6), (0, 0))


class _NotReached(Exception):
    pass


class Pilot:
    """It keeps nothing that was asked for across a lost link, a stop, or another app's turn."""

    def __init__(self) -> None:
        self.breathing = True
        self.following = True
        self.loudness = Loudness()
        self.pose: Pose | None = None
        """As read back. None while there is no link."""
        self.motors_on: bool | None = None
        """None if the daemon cannot tell."""
        self.app = ""
        """The one that holds the robot."""
        self.daemon_moving = False
        self.doing = ""
        self._sightlines = Sightlines()
        self._mix = Mix(Pose())
        self._trail: deque[Pose] = deque(maxlen=PATIENCE_TICKS)
        """The targets that the head has yet to pass."""
        self._stuck_ticks = 0
        self._read_at = 0.0
        self._yielded_at: float | None = None
        self._job: tuple[Script, Callable[[Outcome], None]] | None = None
        self._orders: list[Order] = []

    @property
    def asleep(self) -> bool:
        return self.motors_on is False or self._lowered

    @property
    def _lowered(self) -> bool:
        return bool(self.pose and self.pose.height < LOWERED_MM)

    @property
    def obstacle(self) -> str:
        if not self.pose:
            return "not_connected"
        return "other_app" if self.app else "other_motion" if self.daemon_moving or self._yielded_at is not None else ""

    def read(self, pose: Pose, now: float) -> None:
        first, self.pose, self._read_at = not self.pose, pose, now
        self._sightlines.note(pose, now)
        if first:
            self._start_from(pose)
        while self._trail and pose.distance(self._trail[0], ASTRAY if self._yielded_at is None else STILL) > 1:
            self._trail.popleft()
            self._stuck_ticks = 0
        if self.app or self.daemon_moving or not self._trail:
            self._yielded_at, self._orders = now, []
            self._end(Outcome("failed", self.obstacle))
            self._start_from(pose)
        elif self._yielded_at is not None and now - self._yielded_at >= CALM_S:
            self._yielded_at = None
            self._start_from(pose)

    def lose_link(self) -> None:
        self._end(Outcome("unknown", "link_lost"))
        self.pose, self.app, self.daemon_moving, self._yielded_at, self._orders = None, "", False, None, []

    def begin(self, step: Step, ended: Callable[[Outcome], None], *, by_person: bool = True) -> str:
        """Returns why not, if it does not begin."""
        if refusal := self.obstacle or ("busy" if self._job else ""):
            return refusal
        if self.asleep and (step.name == "welcome" or not by_person):
            return "asleep"
        self._job, self.doing = (self._script(step), ended), step.name
        return ""

    def stop(self) -> None:
        self._end(Outcome("cancelled", "stopped"))
        self.loudness.clear()
        self._orders = []
        if self._behind(ASTRAY):
            self._let_go()
        self._mix = Mix(self._mix.pose)

    def express(self, emotion: str) -> None:
        if not (self._job or self._mix.playing) and (move := expression_of(emotion)):
            self._mix.play(move)

    def gaze(self, face: Bearing | None) -> None:
        if self.following and self.doing in ("", "emotion", *GESTURES):
            self._mix.follow(self._sightlines.toward(face) if face else None)

    def tick(self, now: float, *, held: bool) -> list[Order]:
        if held and self._job:
            self.stop()
        if not self.pose or self.obstacle or now - self._read_at > STALE_S:
            return []
        self._advance()
        if held or (self.asleep and self.doing not in ("nap", "wake")):
            self._mix = Mix(self._mix.pose)
        elif self._behind(LEASH):
            self._trail.append(self._mix.pose)
        elif target := self._mix.step(self.loudness.at(now), breathing=self.breathing):
            self._trail.append(target)
            self._orders.append(target)
        orders, self._orders = self._orders, []
        return orders

    def _advance(self) -> None:
        self._stuck_ticks = self._stuck_ticks + 1 if self._behind(ASTRAY) else 0
        try:
            if self._stuck_ticks > STUCK_TICKS:
                raise _NotReached
            if self._job:
                next(self._job[0])
        except StopIteration:
            self._end(Outcome("completed"))
        except _NotReached:
            self._end(Outcome("failed", "not_reached"))
            self._let_go()

    def _behind(self, slack: Pose) -> bool:
        """Whether the head is further than that from its target."""
        return bool(self.pose and self.pose.distance(self._mix.pose, slack) > 1)

    def _end(self, outcome: Outcome) -> None:
        job, self._job, self.doing = self._job, None, ""
        if job:
            job[1](outcome)

    def _start_from(self, pose: Pose) -> None:
        self._mix = Mix(pose)
        self._trail.clear()
        self._trail.append(pose)

    def _let_go(self) -> None:
        """Whatever holds the head back, such as a finger, must not be pushed against."""
        assert self.pose
        self._mix = Mix(self.pose)
        self._trail.append(self.pose)
        self._orders.append(self.pose)

    def _script(self, step: Step) -> Script:
        name, args = step.name, step.args
        if name == "ignore_face":
            self.following = False
            self._mix.follow(None)
        elif name == "nap":
            yield from self._nap()
        else:
            if self.asleep or (name == "wake" and not self._mix.pose.in_range):
                yield from self._wake()
            self.doing = name
            yield from self._act(name, args)

    def _act(self, name: str, args: Args) -> Script:
        if name == "follow_face":
            self.following = True
            self._mix.attend()
        elif name == "look":
            yield from self._look(args["yaw"], args["pitch"])
        elif name == "look_toward":
            yield from self._look(*DIRECTIONS[args["direction"]])
        elif name == "look_around":
            for direction in AROUND:
                yield from self._look(*direction)
            self._mix.attend()
        elif name != "wake":
            yield from self._play(EMOTIONS[args["emotion"]] if name == "emotion" else GESTURES[name])

    def _look(self, yaw: float, pitch: float) -> Script:
        self._mix.look(yaw, pitch)
        yield from self._arrive(lambda: self._mix.busy)

    def _play(self, move: Move) -> Script:
        """It ends where it began, so arriving proves nothing: the head must be seen to have swung."""
        self._mix.play(move)
        sent, seen = list[Pose](), list[Pose]()
        for _ in self._arrive(lambda: self._mix.playing):
            assert self.pose
            sent.append(self._mix.pose)
            seen.append(self.pose)
            yield
        asked, shown = ([max(axis) - min(axis) for axis in zip(*poses, strict=True)][:3] for poses in (sent, seen))
        if shown[asked.index(max(asked))] < SWING_SEEN * max(asked):
            raise _NotReached

    def _wake(self) -> Script:
        assert self.pose
        self.doing = "wake"
        self._start_from(self.pose)
        self._orders.append("enabled")  # The daemon takes targets for limp motors without complaint.
        yield from self._look(0, 0)
        yield from self._until(lambda: not self.asleep)
        self._mix.attend()

    def _nap(self) -> Script:
        if self.motors_on is False:
            if self._lowered:
                return
            yield from self._wake()
            self.doing = "nap"
        if not self._lowered or abs(self._mix.pose.yaw) > ASTRAY.yaw:
            yield from self._look(0, 0)
        self._mix.lie_down()
        yield from self._arrive(lambda: self._mix.busy, ASTRAY)  # It may come to rest on its shell a little early.
        self._orders.append("disabled")  # Only now, or the head would fall.
        yield from self._until(lambda: not self.motors_on)

    def _arrive(self, under_way: Callable[[], bool], slack: Pose = ARRIVED) -> Script:
        yield
        while under_way():
            yield
        for _ in range(SETTLING_TICKS):  # A real head trails its target, and may never come as close as this.
            if self._behind(SETTLED):
                yield
        yield from self._until(lambda: not self._behind(slack))

    def _until(self, condition: Callable[[], bool]) -> Script:
        for _ in range(PATIENCE_TICKS):
            if condition():
                return
            yield
        raise _NotReached
