"""The bodies of a home, as stored."""

import hashlib
import json
import time
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from indwell.errors import Unavailable
from indwell.home import write_private

MAX_BODIES = 200
EPOCHS_PER_WRITE = 1000
_EPOCH_ZERO = 1_767_225_600  # The start of 2026, which leaves 32 bits good for a century.

BodyId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
BodyName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64)]


class Policy(BaseModel, frozen=True, extra="forbid"):
    """What needs no yes when a model, and not a clear command, asks for it."""

    waive_stationary: bool = False
    trust_tested_model: bool = False


class Network(BaseModel, frozen=True, extra="forbid"):
    lan: bool = Field(default=False, description="Listen for robots on every interface, not only on loopback.")
    advertise: bool = Field(default=False, description="Announce the gateway by DNS-SD. Needs `lan`.")


class Entry(BaseModel, frozen=True):
    id: BodyId
    kind: str
    name: BodyName
    profile: str
    virtual: bool = False
    policy: Policy = Policy()
    options: dict[str, Any] = {}
    token_digest: str = ""
    """Of the token that the body signs in with. Empty once it is revoked."""
    lan: bool = False
    """Whether that token also opens the conversation port on the network."""


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class _Stored(BaseModel, frozen=True):
    version: Literal[1] = 1
    bodies: dict[str, Entry] = {}
    network: Network = Network()
    tested_models: tuple[str, ...] = ()
    """Those that passed the false-motion test."""
    epochs_used: int = 0


class Roster:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.stored = _Stored()
        self._epoch = 0
        self._unread = ""
        """Why the file could not be read. It is then not written either."""

    def load(self) -> None:
        try:
            document = json.loads(self._path.read_bytes())
            if document["version"] > 1:
                self._unread = f"{self._path} was written by a newer Indwell. Upgrade Indwell."
            else:
                self.stored = _Stored.model_validate(document)
        except FileNotFoundError:
            pass
        except OSError as error:
            self._unread = f"Cannot read {self._path}: {error.strerror}."
        except (ValueError, KeyError, TypeError):
            self._unread = f"{self._path} is damaged. Delete it, and add each body again."
        if self._unread:
            raise Unavailable(self._unread)

    def update(self, **changes: Any) -> None:
        if self._unread:
            raise Unavailable(self._unread)
        updated = self.stored.model_copy(update=changes)
        try:
            write_private(self._path, updated.model_dump_json(indent=2))
        except OSError as error:
            raise Unavailable(f"Cannot write {self._path}: {error.strerror}.", code="not_saved") from error
        self.stored = updated

    def reserve_epochs(self) -> None:
        """A block at a time, so that robots can reconnect while the disk is full."""
        if not self._epoch or self._epoch >= self.stored.epochs_used:
            # The clock covers a file that was lost or restored from a backup.
            first = max(self.stored.epochs_used, int(time.time()) - _EPOCH_ZERO, 1)
            self.update(epochs_used=first + EPOCHS_PER_WRITE)
            self._epoch = first

    def next_epoch(self) -> int:
        self.reserve_epochs()
        self._epoch += 1
        return self._epoch
