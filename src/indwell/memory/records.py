"""One remembered thing."""

import hashlib
import json
import secrets
from dataclasses import dataclass, field, replace
from datetime import datetime
from time import time as seconds_now
from typing import Any, Literal

from indwell.errors import BadInput

Kind = Literal["turn", "note", "fact", "outdated", "pinned", "task", "done", "summary"]
Author = Literal["user", "assistant", ""]
BELIEFS: tuple[Kind, ...] = ("fact", "pinned")
MAX_TEXT_CHARACTERS = 20_000
YEARS = range(1901, 3000)
"""A time outside them is a slip, and may not convert between zones."""


def new_key() -> str:
    return secrets.token_hex(8)


def key_of(*identity: object) -> str:
    """The same on every machine, so that importing or merging twice adds nothing."""
    return hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()[:16]


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


def on_the_wall(moment: datetime) -> datetime:
    """As this machine's clock showed it. A time without a zone is taken to be that already."""
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment


def checked_text(text: str) -> str:
    if not text.replace("\0", "").strip():
        raise BadInput("The text is empty. Write what should be remembered.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise BadInput(f"The text is longer than {MAX_TEXT_CHARACTERS} characters. Import it as a file.")
    return text.strip().encode(errors="replace").decode().replace("\0", "")


@dataclass(frozen=True, slots=True)
class Record:
    kind: Kind
    text: str
    key: str = field(default_factory=new_key)
    id: str = ""
    """What an import or a client called it. Unlike the key, it need not be unique."""
    speaker: str = ""
    role: Author = ""
    time: datetime | None = None
    conversation: str = ""
    character: str = ""
    body: str = ""
    sources: tuple[str, ...] = ()
    """The keys of what it was drawn from; for a reply, of the memories it used."""
    story: bool = False
    interrupted: bool = False
    dropped: bool = False
    """A client took it out of the live conversation."""
    distilled: bool = False
    """Its facts have been drawn, and speak for it from then on, however they are edited."""
    file: str = ""
    """Where in the vault it lives, if it does."""
    made_at: float = field(default_factory=seconds_now, compare=False)
    """When it came into memory. It orders records whose times are the same, or unknown."""
    edited_at: float = field(default=0, compare=False)

    def edited(self, **changes: Any) -> "Record":
        return replace(self, edited_at=seconds_now(), **changes)

    @property
    def moment(self) -> datetime:
        """For putting records in order."""
        return on_the_wall(self.time) if self.time else datetime.fromtimestamp(self.made_at)
