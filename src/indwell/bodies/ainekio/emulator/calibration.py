"""Joint calibration: in degrees on eight servos, in pulse widths on twelve."""

from collections.abc import Iterable
from typing import Any

from indwell.bodies.ainekio.emulator.board import Refused
from indwell.bodies.ainekio.messages import Message

_HOME_US = 1500
_SAFE_PULSES_US = range(500, 2501)
_JOINT_SETTINGS = ("channel", "home_us", "invert", "home_cd", "us_per_degree")


class Limits:
    def __init__(self) -> None:
        self._joints: list[Message] = [{"min": 0, "center": 90, "max": 180, "invert": False} for _ in range(8)]

    def require_reach(self, targets: Iterable[tuple[int, float]]) -> None:
        """Each target is a joint and a logical angle."""
        for joint, degrees in targets:
            limits = self._joints[joint]
            physical = limits["center"] + (90 - degrees if limits["invert"] else degrees - 90)
            if not (0 <= degrees <= 180 and limits["min"] <= physical <= limits["max"]):
                raise Refused("limit")

    def vet(self, command: Message) -> None:
        match command["t"]:
            case "servo":
                self.require_reach([(command["id"], command["deg"])])
            case "pose_save":
                self.require_reach(command["servos"])
            case "limits" if not 0 <= command["min"] < command["max"] <= 180:
                raise Refused("limit")

    def apply(self, command: Message) -> None:
        if command["t"] == "limits":
            self._joints[command["id"]] = command


class Pulses:
    def __init__(self) -> None:
        self.dirty = False
        self._joints: list[dict[str, Any]] = [
            {"id": joint, "channel": joint, "home_us": _HOME_US, "invert": False, "pulse_us": 0} for joint in range(12)
        ]

    def vet(self, command: Message) -> None:
        field = {"move": "pulse_us", "set": "home_us"}.get(command["op"])
        if field and command[field] not in _SAFE_PULSES_US:
            raise Refused("limit")

    def apply(self, command: Message) -> Message:
        """The `calibration_status` that answers the command."""
        match command["op"]:
            case "save":
                self.dirty = False
            case "move":
                self._joints[command["id"]]["pulse_us"] = command["pulse_us"]
            case "set":
                self._joints[command["id"]] |= {name: command[name] for name in _JOINT_SETTINGS if name in command}
                self.dirty = True
            case "home":
                for joint in [self._joints[command["id"]]] if "id" in command else self._joints:
                    joint["pulse_us"] = joint["home_us"]
        state = {"dirty": self.dirty, "saved": not self.dirty, "ready": True}
        return {"t": "calibration_status", "seq": command["seq"], "joints": [*map(dict, self._joints)], **state}
