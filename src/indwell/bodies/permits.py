"""A stop holds. Movement is accepted under a body's permit, and a stop ends that permit for good.

A permit is a file, because deleting one works on a full disk and is still in force after a crash.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from indwell.errors import Unavailable


class Permits:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held = {path.stem: path.read_text("ascii", "replace") for path in folder.glob("*.permit-1")}

    def of(self, body_id: str) -> str | None:
        return self._held.get(body_id)

    def grant(self, body_id: str) -> str:
        """Only because a person asks."""
        if not self._held.get(body_id):
            try:
                self._folder.mkdir(exist_ok=True)
                self._file(body_id).write_text(permit := secrets.token_hex(8), "ascii")
            except OSError as error:
                message = f"Cannot write to {self._folder}: {error.strerror}. Nothing moves until that works."
                raise Unavailable(message, code="not_saved") from error
            self._held[body_id] = permit
        return self._held[body_id]

    def withdraw(self, body_id: str) -> None:
        if self._held.pop(body_id, None):
            with suppress(OSError):  # A disk that cannot even delete cannot save a movement either.
                self._file(body_id).unlink()

    def _file(self, body_id: str) -> Path:
        return self._folder / f"{body_id}.permit-1"
