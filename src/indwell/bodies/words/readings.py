"""What an utterance can mean to a body. Each reading carries the code of the language that it matched in."""

from dataclasses import dataclass
from typing import Literal

from indwell.bodies.actions import Step

MAX_STEPS = 5


@dataclass(frozen=True)
class Request:
    steps: tuple[Step, ...]
    body: str | None
    clear: bool
    """Otherwise it is a proposal, and waits for a yes."""
    language: str


@dataclass(frozen=True)
class Answer:
    yes: bool
    language: str


@dataclass(frozen=True)
class Named:
    """Nothing but a body's name."""

    body: str
    language: str


@dataclass(frozen=True)
class Again:
    language: str


@dataclass(frozen=True)
class Unable:
    reason: Literal["servo", "cannot"]
    language: str


@dataclass(frozen=True)
class Inquiry:
    about: Literal["last", "abilities"]
    language: str


Reading = Request | Answer | Named | Again | Unable | Inquiry
