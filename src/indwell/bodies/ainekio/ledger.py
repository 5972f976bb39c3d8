"""The commands of one connection, from their numbering to their end. No I/O.

Replies may come late, twice or out of order. A command ends once, by the first final word on it.
"""

from dataclasses import dataclass
from typing import Literal

from indwell.bodies.ainekio.messages import Message
from indwell.outcomes import Outcome

ACK_S = 10
"""A body that has not even acknowledged a command by then has lost it, or its reply."""
AFTER_STOP_S = 2
LONGEST_S = 300
"""Ten turning steps, the longest that a finite command can run, take 80 s."""
BRIEF_S = 20
"""For a face or a photo, behind which movements wait."""
MAX_GIVEN_UP = 64
_NAK_REASONS = {"busy": "busy", "unsafe": "battery", "limit": "limit", "asset_missing": "not_offered"}
_REPORTED = ("calibration", "balance", "motion_speed", "storage", "robot_settings")

News = tuple[int, Outcome | Literal["acknowledged"]]


@dataclass
class _Open:
    ends_with: str
    patience_s: float
    """Once it is acknowledged."""
    overdue_at: float
    acknowledged: bool = False
    stopped: bool = False
    given_up: bool = False


def _ends_with(command: Message) -> str:
    if command["t"] in _REPORTED:
        return f"{command['t']}_status"
    runs = command["t"] in ("motion_plan", "snap") or (command["t"] == "intent" and "update" not in command)
    return "done" if runs or command.get("op") == "start" or command.get("name") == "sleep" else "ack"


def _patience_s(command: Message) -> float:
    if command.get("steps") == 0 or command["t"] == "tts":
        return float("inf")
    return BRIEF_S if command["t"] == "snap" or command.get("name") == "face" else LONGEST_S


class Ledger:
    def __init__(self) -> None:
        self._last = 0
        self._open: dict[int, _Open] = {}

    def number(self, command: Message, now: float) -> int:
        if command["t"] == "stop":
            for entry in self._open.values():
                entry.stopped, entry.overdue_at = True, min(entry.overdue_at, now + AFTER_STOP_S)
        self._last += 1
        self._open[self._last] = _Open(_ends_with(command), _patience_s(command), now + ACK_S)
        return self._last

    def reply(self, message: Message, now: float) -> list[News]:
        """A command that was given up as unknown still gets its real outcome, if that comes."""
        seq, kind = message.get("seq", 0), message["t"]
        if not (entry := self._open.get(seq)):
            return []
        if kind == entry.ends_with:
            outcome = Outcome("completed")
        elif kind == "cancelled":
            stopped = message["code"] == "stop"
            outcome = Outcome("cancelled", "stopped") if stopped else Outcome("failed", "fault")
        elif kind == "nak" and message["code"] == "stale" and entry.stopped:
            outcome = Outcome("cancelled", "stopped")  # The stop overtook it in the body's own queue.
        elif kind == "nak":
            reason = _NAK_REASONS.get(message["code"]) or message["code"]
            outcome = Outcome("failed" if entry.acknowledged else "rejected", reason)
        elif kind == "ack" and not entry.acknowledged and not entry.given_up:
            entry.acknowledged = True
            entry.overdue_at = entry.overdue_at if entry.stopped else now + entry.patience_s
            return [(seq, "acknowledged")]
        else:
            return []
        del self._open[seq]
        return [(seq, outcome)]

    def overdue(self, now: float) -> list[News]:
        late = [seq for seq, entry in self._open.items() if not entry.given_up and now >= entry.overdue_at]
        for seq in late:
            self._open[seq].given_up = True
        for seq in [seq for seq, entry in self._open.items() if entry.given_up][:-MAX_GIVEN_UP]:
            del self._open[seq]
        return [(seq, Outcome("unknown", "no_reply")) for seq in late]

    def awaits(self, seq: int) -> bool:
        return seq in self._open

    def lost(self, *, battery_cut_off: bool) -> list[News]:
        """A body that shuts down for its battery says so first, and cancels nothing."""
        outcome = Outcome("failed", "battery") if battery_cut_off else Outcome("unknown", "link_lost")
        news: list[News] = [(seq, outcome) for seq, entry in self._open.items() if not entry.given_up]
        self._open = {}
        return news
