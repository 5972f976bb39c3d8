"""The vocabulary in which the tables of messages are written."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

Message = dict[str, Any]
MAX_SEQ = 2**31 - 1


class Rule(NamedTuple):
    """A condition across fields. It is asked only after each field has passed on its own."""

    text: str
    holds: Callable[[Message], object]


class Shape:
    """The fields of one JSON object and the rules between them. Other fields are ignored."""

    def __init__(self, *rules: Rule, **fields: Any) -> None:
        self.rules = rules
        self.fields = fields

    def plus(self, *rules: Rule, **fields: Any) -> "Shape":
        return Shape(*self.rules, *rules, **self.fields | fields)

    def closed(self) -> "Shape":
        return self.plus(
            Rule(f"the only fields are {', '.join(self.fields)}", lambda m: m.keys() <= self.fields.keys())
        )

    @cached_property
    def model(self) -> type[BaseModel]:
        def follow_rules(_: object, given: Any, check_fields: Any, /) -> Any:
            checked = check_fields(given)
            for rule in self.rules:
                if not rule.holds(given):
                    raise ValueError(rule.text)
            return checked

        method: Any = classmethod(follow_rules)
        rules: dict[str, Any] = {"follow_rules": model_validator(mode="wrap")(method)} if self.rules else {}
        config = ConfigDict(strict=True, defer_build=True)
        return create_model("object", __config__=config, __validators__=rules, **self.fields)


def optional(**fields: Any) -> dict[str, Any]:
    """These may be absent, but not null."""
    return {name: (kind, None) for name, kind in fields.items()}


def each(names: str, kind: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split(), kind)


def one_of(words: str) -> Any:
    return Literal[tuple(words.split())]


def integer(lowest: int, highest: int | None = None, step: int | None = None) -> Any:
    return Annotated[int, Field(ge=lowest, le=highest, multiple_of=step)]


def number(lowest: float, highest: float | None = None) -> Any:
    return Annotated[float, Field(ge=lowest, le=highest)]


def text(longest: int | None = None, shortest: int = 1) -> Any:
    return Annotated[str, Field(min_length=shortest, max_length=longest)]


def items(kind: Any, fewest: int, most: int | None = None) -> Any:
    return Annotated[list[kind], Field(min_length=fewest, max_length=most or fewest)]


def mapping(key: Any, value: Any, *, most: int) -> Any:
    return Annotated[dict[key, value], Field(max_length=most)]


def pair(first: Any, second: Any) -> Any:
    # A strict tuple would refuse the list that JSON gives. Its members stay strict.
    return Annotated[tuple[first, second], Field(strict=False)]


def together(*names: str) -> Rule:
    return Rule(f"{' and '.join(names)} go together", lambda m: len({name in m for name in names}) == 1)


def needs(name: str, other: str) -> Rule:
    return Rule(f"{name} needs {other}", lambda m: name not in m or other in m)


def without(*names: str) -> Rule:
    return Rule(f"{' or '.join(names)} is not allowed", lambda m: m.keys().isdisjoint(names))


def distinct(name: str) -> Rule:
    return Rule(f"{name} has a repeated entry", lambda m: len(set(m.get(name, ()))) == len(m.get(name, ())))


NAME = Annotated[str, Field(pattern=r"^[a-z0-9_]{1,32}$")]
SEQ = integer(1, MAX_SEQ)
COUNT = integer(0)
U32 = integer(0, 2**32 - 1)
POSITIVE = Annotated[float, Field(gt=0)]
NUMBERED = Shape(seq=SEQ)
UNNUMBERED = Shape(without("seq"))
