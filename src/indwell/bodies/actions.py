"""An action is declared once. The matcher, the model's tools, the API and the buttons all read that declaration."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from indwell.documents import explain
from indwell.errors import BadInput

Args = dict[str, Any]
Risk = Literal["none", "stationary", "travels"]
"""Nothing moves; it moves on the spot; it can leave the spot, or fall."""


class Arguments(BaseModel):
    """An action's parameters. Each is a `Literal` of choices or a number with bounds."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


@dataclass(frozen=True)
class Wording:
    """An action in one language."""

    doing: str
    """Completes "Shall I ...?". Parameters stand in {braces}."""
    templates: tuple[str, ...] = ()
    """hassil templates of the bare command, without "please" or "could you"."""
    aliases: tuple[str, ...] = ()
    """Words that hint at the action in a sentence which no template matches."""
    examples: tuple[str, ...] = ()
    """Roundabout ways to ask for it."""


@dataclass(frozen=True)
class Action:
    name: str
    risk: Risk
    arguments: type[Arguments] = Arguments
    wording: Mapping[str, Wording] = field(default_factory=dict, hash=False)
    """By language. Without it, the language's `actions.toml` supplies the words for this name."""
    spoken: bool = True
    """Whether words or a model may ask for it. Otherwise only the API may."""
    continuous: bool = False
    """Whether it goes on for as long as its owner keeps asking for it."""

    @property
    def moves(self) -> bool:
        return self.risk != "none"

    @property
    def schema(self) -> dict[str, Any]:
        return _schema_of(self.arguments)

    def checked(self, args: Args) -> Args:
        """With every default filled in."""
        try:
            return self.arguments.model_validate(args).model_dump(mode="json")
        except ValidationError as error:
            raise BadInput(f"'{self.name}' cannot take that. {explain(error.errors()[0])}", code="bad_args") from error


@dataclass(frozen=True)
class Step:
    """One use of an action."""

    name: str
    args: Args = field(default_factory=dict)


def by_name(actions: Iterable[Action]) -> dict[str, Action]:
    return {action.name: action for action in actions}


@cache
def _schema_of(arguments: type[Arguments]) -> dict[str, Any]:
    return {key: value for key, value in arguments.model_json_schema().items() if key not in ("title", "description")}
