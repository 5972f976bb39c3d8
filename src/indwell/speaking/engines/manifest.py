"""`engine.toml`: how to launch an engine, ask it and read its answer, and which voices it has."""

import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, HttpUrl, JsonValue, StringConstraints, model_validator

from indwell.documents import Name, Section, Version, Words
from indwell.errors import BadInput

ANY_LANGUAGE = "any"
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLAIN_NAME = re.compile(r"(?!.*\.\.)\w[\w.+-]{0,79}")
"""Whatever an engine allows, a voice's name can be no option, no path and nothing that a shell would act on."""

_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_Command = BeforeValidator(lambda value: shlex.split(value.replace("\\", "\\\\")) if isinstance(value, str) else value)


def fill(template: Any, values: Mapping[str, str]) -> Any:
    """In one pass, so that braces inside a value stay as they are."""
    if isinstance(template, str):
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)
    if isinstance(template, dict):
        return {key: fill(part, values) for key, part in template.items()}
    return [fill(part, values) for part in template] if isinstance(template, list | tuple) else template


class Launch(Section):
    command: Annotated[tuple[str, ...], _Command] = ()
    needs: Words = ()
    """Programs that must be on the PATH."""
    health: str = Field(default="", pattern=r"^(/.*)?$")
    """A path that answers with success once the server is ready. Without it, any answer will do."""


class Ask(Section):
    url: HttpUrl | None = None
    path: str = Field(default="/", pattern=r"^/")
    body: dict[str, JsonValue] | None = None
    """Without one, the text alone is sent."""
    model: str = ""
    timeout_s: float = Field(default=30, gt=0, le=300)


class Read(Section):
    format: Annotated[Literal["audio", "pcm", "pieces"], _AnyCase] = "audio"
    rate: int = Field(default=24_000, ge=8_000, le=96_000)
    """Of bare 16-bit samples."""


class VoiceList(Section):
    names: dict[Name, Words] = Field(default_factory=dict)
    pattern: re.Pattern[str] | None = None
    default: str = ""
    """For a language that has no names."""
    downloads: dict[str, str] = Field(default_factory=dict)
    """Models of the catalogue that a voice needs, each under the placeholder that stands for its folder."""

    def first(self, language: str) -> str:
        listed = self.names.get(language) or self.names.get(ANY_LANGUAGE)
        return listed[0] if listed else str(fill(self.default, {"language": language}))

    def listed(self) -> list[tuple[str, str]]:
        """Each name with its language."""
        return [(name, language) for language, names in self.names.items() for name in names if name]


class Manifest(Section):
    version: Version
    id: Annotated[str, _AnyCase, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")]
    description: str = ""
    shape: Annotated[Literal["server", "process"], _AnyCase]
    online: bool = False
    """Whether its program sends the text to another machine."""
    fallback: bool = False
    launch: Launch = Launch()
    ask: Ask = Ask()
    read: Read = Read()
    voices: VoiceList

    @model_validator(mode="after")
    def _check(self) -> Self:
        streams, command = self.read.format == "pieces", self.launch.command
        if self.shape == "process" and not command:
            raise ValueError("launch.command is missing; name the program to run")
        if command and self.ask.url:
            raise ValueError("launch.command and ask.url exclude each other; keep one")
        if not (self.voices.names or self.voices.pattern):
            raise ValueError("it has no voices; add voices.names or voices.pattern")
        of_line = {"voice", "language", "model", *self.voices.downloads}
        of_launch = {"python", "folder", "threads", *(of_line if self.shape == "process" else ["port"])}
        _check_placeholders("launch.command", command, of_launch)
        _check_placeholders("ask.body", self.ask.body, {"text", *of_line})
        if self.ask.body is not None and "{text}" not in str(self.ask.body):
            raise ValueError("ask.body does not hold {text}; add it where the engine expects the words")
        if self.shape == "server" and command and not streams and "{port}" not in str(command):
            raise ValueError("launch.command does not hold {port}; add it where the server takes its port")
        return self

    def voice_named(self, asked: str, language: str) -> str:
        """The name as the engine spells it. An empty one means its first voice for the language."""
        if not (asked := asked.strip() or self.voices.first(language)):
            raise BadInput(f"The {self.id} engine has no voice for '{language}'. Choose another engine.")
        known = next((name for name, _ in self.voices.listed() if name.lower() == asked.lower()), None)
        pattern = self.voices.pattern
        if not known and not (_PLAIN_NAME.fullmatch(asked) and pattern and pattern.fullmatch(asked)):
            message = f"The {self.id} engine has no voice {asked[:80]!r}. `indwell voice list` shows its voices."
            raise BadInput(message, code="not_found")
        return known or asked


def _check_placeholders(place: str, template: object, allowed: set[str]) -> None:
    for name in sorted(set(_PLACEHOLDER.findall(str(template))) - allowed):
        hint = "the text arrives on standard input or in ask.body" if name == "text" else None
        raise ValueError(f"{place} cannot hold {{{name}}}; {hint or 'use one of ' + ', '.join(sorted(allowed))}")
