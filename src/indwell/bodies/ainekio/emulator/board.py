"""What the parts of an emulated body share: the time, the timers and the way out."""

from collections.abc import Callable
from typing import Any, NamedTuple

from indwell.bodies.ainekio.messages import Message


class Close(NamedTuple):
    """The body ends the link."""

    code: int


class Record(NamedTuple):
    """Something the body did, for whoever watches it."""

    what: str
    details: dict[str, Any]


Output = Message | bytes | Close | Record


class Refused(Exception):
    """Raised before a command has changed anything. The core answers it with a `nak`."""

    def __init__(self, code: str) -> None:
        self.code = code


class Board:
    def __init__(self, *, later: bool, now: float) -> None:
        self.later = later
        self.now = now
        self.epoch = 0
        self.linked = False
        self.outputs: list[Output] = []
        self._timers: dict[str, tuple[float, Callable[[], None]]] = {}
        self._catching_up_to = now

    @property
    def deadline(self) -> float | None:
        return min((due for due, _ in self._timers.values()), default=None)

    def advance(self, now: float) -> None:
        """Run what has fallen due, in order, each at its own time."""
        self._catching_up_to = now
        while (due := self.deadline) is not None and due <= now:
            name = next(name for name, (at, _) in self._timers.items() if at == due)
            self.now = due
            self._timers.pop(name)[1]()
        self.now = now

    def after(self, name: str, seconds: float, action: Callable[[], None]) -> None:
        """Replaces the timer of the same name."""
        self._timers[name] = (self.now + seconds, action)

    def every(self, name: str, seconds: float, action: Callable[[], None]) -> None:
        """Beats that a stall of the host has missed are skipped, so that they do not come in a burst."""

        def beat() -> None:
            missed = (self._catching_up_to - self.now) // seconds
            self.after(name, (missed + 1) * seconds, beat)
            action()

        self.after(name, seconds, beat)

    def cancel(self, *names: str) -> None:
        for name in names:
            self._timers.pop(name, None)

    def is_waiting(self, name: str) -> bool:
        return name in self._timers

    def send(self, *messages: Message | bytes) -> None:
        if self.linked:
            self.outputs += messages

    def event(self, name: str, **fields: Any) -> None:
        self.send({"t": "event", "name": name, **fields})

    def record(self, what: str, **details: Any) -> None:
        self.outputs.append(Record(what, details))

    def finish(self, seq: int, how: str) -> None:
        """The last word on a command. A failsafe or a flat battery leaves it unsaid."""
        if how == "done":
            self.send({"t": "done", "seq": seq})
        elif how == "overflow" and self.later:
            self.send({"t": "nak", "seq": seq, "code": "busy"})
        elif how in ("stop", "overflow"):
            self.send({"t": "cancelled", "seq": seq, "code": how})

    def require_asset(self, found: bool) -> None:
        if not found:
            self.event("asset_missing")
            raise Refused("asset_missing")
