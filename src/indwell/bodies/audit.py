"""Who asked for what, and what came of it. Ids and action records only: never what anyone said."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

FILE_BYTES = 1024 * 1024
OLDER_FILES = 4


class _Lines(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk must not get in the way of a stop."""


class Audit:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines = _Lines(path, maxBytes=FILE_BYTES, backupCount=OLDER_FILES, delay=True)

    def close(self) -> None:
        with suppress(OSError):
            self._lines.close()

    def write(self, event: str, body: str, **facts: Any) -> None:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = json.dumps({"version": 1, "time": time, "event": event, "body": body, **facts})
        self._lines.emit(logging.makeLogRecord({"msg": line}))

    def newest_first(self) -> Iterator[dict[str, Any]]:
        for suffix in ("", *(f".{age + 1}" for age in range(OLDER_FILES))):
            with suppress(FileNotFoundError):
                for line in reversed(Path(f"{self._path}{suffix}").read_bytes().splitlines()):
                    with suppress(ValueError):  # A full disk cuts a line short.
                        yield json.loads(line)
