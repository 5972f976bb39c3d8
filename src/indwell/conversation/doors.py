"""Where a turn comes from."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(eq=False)
class Door:
    name: str
    body: str | None = None
    """The body that is being spoken to, if any."""
    tell: Callable[[str], None] | None = None
    """Says something that nobody asked for. Only a live connection can, and only while it lasts."""
    said_all: Callable[[], Awaitable[None]] | None = None
    """Returns when the reply has been played. Set where the body is deaf until then."""
    packet_s: float = 0.1
    """The most audio that is sent at once."""


@dataclass(frozen=True)
class Spoken:
    """How a message was said, if it was not typed."""

    began_at: float
    """On the event loop's clock."""
    confidence: float = 1
    over_reply: bool = False
