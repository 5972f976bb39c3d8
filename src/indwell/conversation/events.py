"""What a call tells its client, in the order it happens. Times are seconds into the stream they belong to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from indwell.audio import Samples
from indwell.conversation.history import Entry
from indwell.errors import IndwellError

Outcome = Literal["completed", "out_of_tokens", "turn_detected", "client_cancelled", "failed"]


@dataclass(frozen=True)
class SpeechStarted:
    item_id: str
    at_s: float


@dataclass(frozen=True)
class SpeechStopped:
    item_id: str
    at_s: float


@dataclass(frozen=True)
class HeardSoFar:
    item_id: str
    text: str


@dataclass(frozen=True)
class Heard:
    entry: Entry
    language: str
    seconds: float


@dataclass(frozen=True)
class HeardNothing:
    pass


@dataclass(frozen=True)
class ReplyStarted:
    item_id: str
    aloud: bool


@dataclass(frozen=True)
class ReplyText:
    shown: str


@dataclass(frozen=True)
class ReplyAudio:
    samples: Samples


@dataclass(frozen=True)
class ReplyWords:
    said: str


@dataclass(frozen=True)
class ReplyVisemes:
    visemes: list[tuple[str, float]]


@dataclass(frozen=True)
class ReplyEmotion:
    name: str
    at_s: float


@dataclass(frozen=True)
class ReplyMemories:
    used: dict[str, str]


@dataclass(frozen=True)
class ReplyLatency:
    stages_s: dict[str, float]


@dataclass(frozen=True)
class ReplyPaused:
    paused: bool


@dataclass(frozen=True)
class ReplyKept:
    """The reply was cut short, and this much stays in the history."""

    entry: Entry


@dataclass(frozen=True)
class ToolCalled:
    """Part of the reply that is being delivered, if one is. Otherwise it stands alone."""

    entry: Entry


@dataclass(frozen=True)
class ReplyEnded:
    """Exactly one follows each `ReplyStarted`, and nothing of that reply follows it."""

    outcome: Outcome
    failure: IndwellError | None = None


@dataclass(frozen=True)
class Hushed:
    """Someone pressed stop: audio that is still queued should not be played."""


@dataclass(frozen=True)
class CharacterChanged:
    """It was switched, or its pack was edited."""


@dataclass(frozen=True)
class Attention:
    """Whether it listens, or only waits for its wake word."""

    awake: bool


@dataclass(frozen=True)
class Fault:
    error: IndwellError


Event = (
    SpeechStarted
    | SpeechStopped
    | HeardSoFar
    | Heard
    | HeardNothing
    | ReplyStarted
    | ReplyText
    | ReplyAudio
    | ReplyWords
    | ReplyVisemes
    | ReplyEmotion
    | ReplyMemories
    | ReplyLatency
    | ReplyPaused
    | ReplyKept
    | ToolCalled
    | ReplyEnded
    | Hushed
    | CharacterChanged
    | Attention
    | Fault
)
Emit = Callable[[Event], None]
