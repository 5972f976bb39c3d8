"""Permits that say when they change, and that remember a stop for a body which is not stored."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from indwell.bodies.permits import Permits


class Holds(Permits):
    """A visitor's permit ends when it leaves, so a mark tells one that was stopped from one that merely left."""

    def __init__(self, folder: Path, changed: Callable[[str], None]) -> None:
        super().__init__(folder)
        self._changed = changed
        self._barred = {path.stem for path in folder.glob("*.stopped-1")}
        self.visitors: set[str] = set()
        """The ids of all that have come since the start. A stop holds those that are away, too."""

    def grant(self, body_id: str) -> str:
        permit = super().grant(body_id)
        if body_id in self._barred:
            self._barred.remove(body_id)
            with suppress(OSError):
                self._mark(body_id).unlink()
        self._changed(body_id)
        return permit

    def withdraw(self, body_id: str) -> None:
        super().withdraw(body_id)
        if body_id in self.visitors and body_id not in self._barred:
            self._barred.add(body_id)
            with suppress(OSError):  # It then holds until Indwell ends.
                self._mark(body_id).touch()
        self._changed(body_id)

    def arrive(self, body_id: str) -> None:
        self.visitors.add(body_id)
        if body_id not in self._barred:
            self.grant(body_id)

    def depart(self, body_id: str) -> None:
        super().withdraw(body_id)
        self._changed(body_id)

    def _mark(self, body_id: str) -> Path:
        return self._folder / f"{body_id}.stopped-1"
