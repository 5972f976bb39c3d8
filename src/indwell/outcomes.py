"""How a piece of work ended. Refused, failed, cancelled and unknown are different things."""

from dataclasses import dataclass, field
from typing import Literal

Ending = Literal["completed", "rejected", "failed", "cancelled", "expired", "unknown"]
State = Literal["queued", "running"] | Ending


@dataclass(frozen=True)
class Outcome:
    state: Ending
    reason: str = ""
    """A short code, for which each language has words."""
    reference: str = ""
    """What identifies the command on the wire."""
    stages: dict[str, float] = field(default_factory=dict)
    """When each thing happened to it, in seconds since 1970."""
