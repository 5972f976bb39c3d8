"""What has been said, and how much of it the model still sees."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile

from indwell.conversation.doors import Spoken
from indwell.memory.records import new_key, now
from indwell.models.language_model import Role

MAX_ENTRIES = 400
MESSAGE_OVERHEAD_BYTES = 24
"""What a chat template adds to a message, as the text that would cost as many tokens."""


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


@dataclass(eq=False)
class ToolUse:
    """A call of one of a client's tools."""

    name: str
    arguments: str
    """JSON."""
    id: str = field(default_factory=lambda: new_id("call"))
    output: str | None = None
    for_body: bool = False
    """The engine made it and deals with its result, so no model hears of it."""


@dataclass(eq=False)
class Entry:
    role: Role
    text: str
    id: str = field(default_factory=lambda: new_id("item"))
    interrupted: bool = False
    """A flag and not a mark in the text, which a model would learn to imitate."""
    key: str = field(default_factory=new_key)
    """Its name in memory. Clients choose ids, and reuse them."""
    time: datetime = field(default_factory=now)
    body: str = ""
    """What it was said through."""
    used: dict[str, str] = field(default_factory=dict)
    """The memories that a reply drew on, by key."""
    spoken: Spoken | None = None
    language: str = ""
    """Empty if it is not known."""
    greets: bool = False
    """It is the pack's own opening."""
    by_engine: bool = False
    """It belongs to an exchange that the engine answered itself: a command, a report or a holding line."""
    literal: bool = False
    """An announcement. Its words are someone else's, and memory does not keep them."""
    dropped: bool = False
    """A client has deleted it from the conversation."""
    tool: ToolUse | None = None
    """The assistant's call or, as the system's entry, its result. Neither has text, so memory keeps neither."""
    image: bytes | None = None
    """A client's JPEG, until a later one takes its place. It is never stored."""

    @property
    def result(self) -> str | None:
        return self.tool.output if self.tool and self.role == "system" else None


def newest(entries: Sequence[Entry], budget_bytes: int) -> list[Entry]:
    """The latest whole exchanges that fit; at least the last one."""
    size, start = 0, None
    for index in reversed(range(len(entries))):
        size += len((entries[index].result or entries[index].text).encode()) + MESSAGE_OVERHEAD_BYTES
        if size > budget_bytes and start is not None:
            break
        if entries[index].role == "user" or index == 0:
            start = index
    return list(entries[start or 0 :])


def unanswered(entries: Sequence[Entry]) -> list[Entry]:
    """All that came after the companion last spoke."""
    return list(takewhile(lambda entry: entry.role != "assistant" or entry.tool, reversed(entries)))[::-1]


class History:
    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self.entries = list(entries)
        self.in_prompt = list(entries)

    def add(self, entry: Entry) -> Entry:
        for earlier in self.entries if entry.image else ():
            earlier.image = None
        self.entries = [*self.entries[1 - MAX_ENTRIES :], entry]
        if not (entry.tool and entry.tool.for_body):
            self.in_prompt = [*self.in_prompt[1 - MAX_ENTRIES :], entry]
        return entry

    def place(self, entry: Entry, after: Entry | None) -> None:
        """Move it to just after another, or to the start."""
        entries = [other for other in self.entries if other is not entry]
        entries.insert(entries.index(after) + 1 if after else 0, entry)
        seen = set(self.in_prompt)
        self.entries, self.in_prompt = entries, [each for each in entries if each in seen]

    def trim(self, budget_bytes: int) -> None:
        """Over budget, drop to half of it: every trim costs the model a re-reading, so trims should be rare."""
        if len(newest(self.in_prompt, budget_bytes)) < len(self.in_prompt):
            self.in_prompt = newest(self.in_prompt, budget_bytes // 2)

    def remove(self, entry: Entry) -> None:
        self.entries = [kept for kept in self.entries if kept is not entry]
        self.in_prompt = [kept for kept in self.in_prompt if kept is not entry]

    def revise(self, texts: dict[str, str]) -> bool:
        """Follow memory's edits, by key; an empty text is gone. Returns whether any entry changed."""
        revised = [entry for entry in self.entries if texts.get(entry.key, entry.text) != entry.text]
        for entry in revised:
            entry.text = texts[entry.key]
            if not entry.text:
                self.remove(entry)
        for entry in self.entries:
            entry.used = {key: kept for key, text in entry.used.items() if (kept := texts.get(key, text))}
        return bool(revised)
