"""The one motion that runs at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from indwell.bodies.ainekio.emulator import stock
from indwell.bodies.ainekio.emulator.board import Board, Refused
from indwell.bodies.ainekio.emulator.calibration import Limits
from indwell.bodies.ainekio.messages import Message

WIND_DOWN_MS = 500
_POSES = {"neutral": (90,) * 8, "stand": (135, 45, 45, 135, 0, 180, 0, 180)}
_LYING = ("rest", "dead")


class Timeline(NamedTuple):
    ms: float | None
    """None for a walk that goes on until it is told otherwise."""
    poses: Sequence[Sequence[float]]
    """The logical angles that calibration has to allow."""
    face: str | None = None


class Legs:
    def __init__(self, board: Board, pace: float) -> None:
        self._board = board
        self._pace = pace
        self.limits = Limits()
        self.running: Message | None = None

    def vet(self, command: Message) -> Timeline:
        timeline = self._plan(command) if command["t"] == "motion_plan" else self._stored(command)
        if not self._board.later:
            for pose in timeline.poses:
                self.limits.require_reach(enumerate(pose))
        if self.running:
            raise Refused("busy")
        return timeline

    def start(self, command: Message, timeline: Timeline) -> None:
        self.running = command
        self._board.record("motion_started", message=command, epoch=self._board.epoch)
        if timeline.ms is not None:
            self._end_in(timeline.ms)

    def update(self, command: Message) -> None:
        """A new speed for the running walk. One that is winding down cannot be revived."""
        if not self.running or _walk(self.running, "seq") != _walk(command, "update"):
            raise Refused("busy")
        if command.get("speed") == 0 and not self._board.is_waiting("winding_down"):
            self._end_in(WIND_DOWN_MS, timer="winding_down")

    def end(self, how: str) -> None:
        if self.running:
            seq, self.running = self.running["seq"], None
            self._board.cancel("motion", "winding_down")
            self._board.finish(seq, how)
            self._board.record("motion_ended", seq=seq, epoch=self._board.epoch, how=how)

    def _end_in(self, ms: float, timer: str = "motion") -> None:
        self._board.after(timer, ms / 1000 / self._pace, lambda: self.end("done"))

    def _plan(self, plan: Message) -> Timeline:
        if self._board.later and (plan["map"] != 2 or plan.get("control") == "trajectory"):
            raise Refused("busy")
        poses: list[Sequence[float]] = [[target / 100 for target in targets] for _, targets in plan["frames"]]
        ending = [_POSES[plan["end"]]] if plan["end"] in _POSES else []
        return Timeline(sum(ms for ms, _ in plan["frames"]), poses + ending)

    def _stored(self, intent: Message) -> Timeline:
        """The stock motions' own frames are not here, so only the pose they end in is held to the limits."""
        name, later = intent["name"], self._board.later
        if name == "look" or (later and name == "walk" and intent.get("source") == "host"):
            raise Refused("busy")
        if name == "neutral":
            return Timeline(stock.MOTION_MS["rest"], [_POSES["neutral"]])
        if name == "walk":
            ms = stock.MOTION_MS[stock.GAIT_OF.get(intent["dir"], "walk_forward")] * intent["steps"]
            return Timeline(WIND_DOWN_MS if later and intent.get("speed") == 0 else ms or None, [_POSES["stand"]], name)
        asset = {"sit": "rest", "stand": "stand"}.get(name) or intent["asset"]
        self._board.require_asset(asset in stock.MOTION_MS)
        rate = intent.get("playback_rate", 1) if later else 1
        pose = _POSES["neutral" if asset in _LYING else "stand"]
        return Timeline(stock.MOTION_MS[asset] / rate, [pose], asset if asset in stock.FACES else "walk")


def _walk(command: Message, number: str) -> tuple[object, ...]:
    """What an update has to share with the walk that it changes."""
    return command[number], command.get("name"), command.get("dir"), command.get("gait", "walk")
