"""A piece of work, what is known of it, and when it may start. No I/O."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from indwell.outcomes import Outcome, State

MAX_GAP_S = 60
"""Between two steps of a sequence. After that, whoever asked may no longer be watching."""
MAX_CLOCK_SLIP_S = 1
ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.:@+=-]{0,127}$"
Wanted = Callable[[str, str], bool]
"""Takes an item's resource and owner."""


class Item(BaseModel, frozen=True):
    """It holds ids and action records, never personal text."""

    version: Literal[1] = 1
    id: str
    """The idempotency key."""
    type: str
    source: str
    """The door that it came through."""
    owner: str
    """A profile."""
    priority: int
    """Lower goes first."""
    resource: str
    """One item at a time uses it."""
    created_at: float
    deadline: float | None
    """For starting. A later step of a sequence has none of its own."""
    correlation_id: str
    after: str | None = None
    """The item that has to complete first."""
    attempts: int = Field(default=1, ge=1, le=5)
    """More than one only where doing it twice is harmless."""
    content: dict[str, Any]
    """What is asked for. The same id with other content is refused."""
    permit: str | None = None
    """The resource's permission under which it was accepted."""


@dataclass(eq=False)
class Record:
    item: Item
    outcome: Outcome | None = None
    previous: "Record | None" = None
    running: bool = False
    withdrawn: Outcome | None = None
    """How it is to end, if it has not started."""
    failure: Outcome | None = None
    """Of an earlier attempt."""
    reference: str = ""
    stages: dict[str, float] = field(default_factory=dict)
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def state(self) -> State:
        return self.outcome.state if self.outcome else "running" if self.running else "queued"

    @property
    def due(self) -> bool:
        """Whether no earlier step stands before it. One that was ever unknown has ended the sequence for good."""
        earlier = self.previous and self.previous.outcome
        return not self.item.after or bool(earlier and earlier.state == "completed" and "unknown" not in earlier.stages)

    @property
    def window(self) -> tuple[float, float | None]:
        """When it may start."""
        if self.previous and self.previous.outcome:
            opened = max(self.previous.outcome.stages.values(), default=self.item.created_at)
            return opened, opened + MAX_GAP_S
        return self.item.created_at, self.item.deadline

    def overtaken(self, now: float, obstacle: str) -> Outcome | None:
        """Why it can no longer start, if it cannot."""
        if self.withdrawn:
            return self.withdrawn
        if self.item.after and not self.due and (not self.previous or self.previous.outcome):
            return Outcome("cancelled", "earlier_step")
        opened, closes = self.window
        # A computer with no clock of its own can wake up in the past, and then knows nothing of the gap.
        if closes is not None and not opened - MAX_CLOCK_SLIP_S <= now < closes:
            return self.failure or Outcome("expired", "long_gap" if self.item.after else obstacle)
        return None


def next_of(rivals: Iterable[Record]) -> Record | None:
    """Who has their one resource, or gets it next. Nothing comes between the steps of a sequence."""
    return min(
        (record for record in rivals if record.due),
        key=lambda record: (not record.running, not record.item.after, record.item.priority, record.item.created_at),
        default=None,
    )
