"""What the conversation needs from any language model."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import BaseModel

from indwell.models.catalogue import Style

Unwanted = Callable[[str], bool]
"""Whether a reply that starts like this should take another turn, if the model can be steered."""
Role = Literal["system", "user", "assistant"]
END_OF_MESSAGE = "\n"


class OutOfTokens(Exception):
    """Ends a reply that the model had not finished."""


@dataclass(frozen=True)
class Message:
    role: Role
    content: str


Tool = dict[str, Any]
"""In OpenAI's form."""
MAX_CALLS = 5
MAX_CALL_TOKENS = 200


class ToolCall(BaseModel):
    name: str
    arguments: dict[str, Any] = {}


@dataclass
class Choice:
    """Tools that are offered together with a reply, and the calls that the model made of them."""

    tools: Sequence[Tool]
    required: bool = False
    calls: list[ToolCall] = field(default_factory=list)


@runtime_checkable
class CallsTools(Protocol):
    """A model that is offered tools in the form it was trained on."""

    def reply_or_call(self, messages: Sequence[Message], max_tokens: int, choice: Choice) -> AsyncGenerator[str]:
        """As `reply`. The calls are there once it has ended."""


class LanguageModel(Protocol):
    """Every method raises `ModelFailed` when the model breaks off or misses its deadline."""

    style: Style

    async def prefill(self, messages: Sequence[Message]) -> None:
        """Read ahead. The last message is the user's, and may still grow."""

    async def next_pieces(self, messages: Sequence[Message]) -> dict[str, float] | None:
        """How the last message may go on, with probabilities; None if the model cannot say."""

    async def choose(
        self, messages: Sequence[Message], tools: Sequence[Tool], rule: str, *, required: bool = False
    ) -> list[ToolCall]:
        """The tools that the last message asks for, if any. `rule` says when to call one."""

    def reply(
        self, messages: Sequence[Message], max_tokens: int, unwanted: Unwanted | None = None
    ) -> AsyncGenerator[str]:
        """The reply's text, as it is written. Raises `OutOfTokens` after `max_tokens`."""
