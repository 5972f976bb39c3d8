"""Permits that say when they change, and that remember a stop for bodies which are not stored."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from indwell.bodies.permits import Permits


class Holds(Permits):
    """A visitor may come back under another id, so a stop holds for whichever comes next, until a person asks."""

    def __init__(self, folder: Path, changed: Callable[[str], None]) -> None:
        super().__init__(folder)
        self._changed = changed
        self._mark = folder / "visitors.stopped-1"
        self._barred = self._mark.exists()
        self._visitors: set[str] = set()
        self._visited = False

    def grant(self, body_id: str) -> str:
        permit = super().grant(body_id)
        if body_id in self._visitors:
            self._bar(barred=False)
        self._changed(body_id)
        return permit

    def withdraw(self, body_id: str) -> None:
        super().withdraw(body_id)
        if body_id in self._visitors:
            self._bar(barred=True)
        self._changed(body_id)

    def hold_visitors(self) -> None:
        """One may be between two connections."""
        if self._visited:
            self._bar(barred=True)

    def arrive(self, body_id: str) -> None:
        if self._barred:
            super().withdraw(body_id)  # A crash can leave one behind.
        else:
            super().grant(body_id)
        self._visitors.add(body_id)
        self._visited = True

    def depart(self, body_id: str) -> None:
        if not self.of(body_id):
            self._bar(barred=True)
        self._visitors.discard(body_id)
        self.withdraw(body_id)

    def _bar(self, *, barred: bool) -> None:
        if barred != self._barred:
            self._barred = barred
            with suppress(OSError):  # It then lasts until Indwell ends.
                self._mark.touch() if barred else self._mark.unlink()
