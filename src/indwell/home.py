"""Where a user's data lives, and which process owns it."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import platformdirs

from indwell.documents import fits_header
from indwell.errors import BadInput, Unavailable


def cache_folder() -> Path:
    """Models live apart from any home, so that a new home starts fast."""
    folder = os.environ.get("INDWELL_CACHE") or platformdirs.user_cache_path("indwell", appauthor=False)
    return Path(folder).expanduser()


def write_private(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, readable by its owner alone."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Home:
    def __init__(self, folder: Path | None = None) -> None:
        default = os.environ.get("INDWELL_HOME") or platformdirs.user_data_path("indwell", appauthor=False)
        self.folder = Path(folder or default).expanduser()
        self.config = self.folder / "config.toml"
        self.packs = self.folder / "packs"
        self.work = self.folder / "work.db"
        self.logs = self.folder / "logs"
        self._server = self.folder / "server.json"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.logs.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            message = f"Cannot use {self.folder}: {error.strerror}. Set INDWELL_HOME to a folder you can write to."
            raise Unavailable(message) from error
        self._lock = filelock.FileLock(self.folder / "lock", timeout=0.2)
        self._locked: os.stat_result | None = None

    def token(self) -> str:
        """The owner's token, made on first use."""
        if given := os.environ.get("INDWELL_TOKEN", "").strip():
            if not fits_header(given):
                raise BadInput("INDWELL_TOKEN may hold only ASCII letters, digits and punctuation. Choose another.")
            return given
        path = self.folder / "token.json"
        with filelock.FileLock(self.folder / "token.lock"):
            if not path.exists():
                write_private(path, json.dumps({"version": 1, "token": secrets.token_urlsafe(32)}))
        try:
            return str(json.loads(path.read_bytes())["token"])
        except (ValueError, KeyError, TypeError) as error:
            raise Unavailable(f"{path} is damaged. Delete it to get a new token.") from error

    @contextmanager
    def owned(self) -> Iterator[None]:
        """Be the one process that runs this home."""
        try:
            self._lock.acquire()
        except filelock.Timeout as error:
            message = f"Another Indwell is using {self.folder}. Stop it, or set INDWELL_HOME to another folder."
            raise Unavailable(message) from error
        try:
            self._server.unlink(missing_ok=True)
            self._locked = Path(self._lock.lock_file).stat()
            yield
        finally:
            self._server.unlink(missing_ok=True)
            self._locked = None
            self._lock.release()

    def still_owned(self) -> bool:
        """If the lock's file is deleted or the home replaced, a second process can lock the new one."""
        try:
            return self._locked is not None and os.path.samestat(self._locked, Path(self._lock.lock_file).stat())
        except OSError:
            return False

    def announce(self, url: str) -> None:
        """Let other commands find the owner's server."""
        write_private(self._server, json.dumps({"version": 1, "url": url}))

    def server_url(self) -> str | None:
        """Where this home's server listens. A record left by a killed one is ignored: its port may be a stranger's."""
        try:
            with self._lock.acquire(timeout=0):
                return None
        except filelock.Timeout:
            url: str | None = json.loads(self._server.read_bytes())["url"] if self._server.exists() else None
            return url
