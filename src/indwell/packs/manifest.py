"""The shape of `pack.toml`. `reading` turns what people really save into it."""

import re
import unicodedata
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, StringConstraints

MANIFEST_NAME = "pack.toml"
SCHEMA_VERSION = 1
MAX_NAME_CHARACTERS = 80
NEUTRAL = "neutral"
MOTIONS = ("breath", "sway")

Effect = Literal["hearts", "tears", "sparkles", "sweat", "anger", "sleep", "blush", "notes"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
AvatarType = Literal["vector", "sprites", "vrm", "live2d"]
_TYPE_ALIASES = {"svg": "vector", "sprite": "sprites", "images": "sprites", "pngtuber": "sprites"}
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def id_from(text: str) -> str:
    """A name that is safe as a folder on every system; empty if nothing of the text can be kept."""
    slug = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFKC", text).lower())[:60].strip("-.")
    # The library passes over folders such as __MACOSX.
    return f"pack-{slug}"[:60].strip("-.") if _WINDOWS_DEVICE.match(slug) or slug.startswith("__") else slug


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _split(value: Any) -> Any:
    return [word for word in re.split("[,;\n]", value) if word.strip()] if isinstance(value, str) else value


def _paired(value: Any) -> Any:
    """One example may be written without the outer list."""
    return [value] if isinstance(value, list) and value and all(isinstance(part, str) for part in value) else value


def _avatar_type(value: Any) -> Any:
    return _TYPE_ALIASES.get(name := value.strip().lower(), name) or None if isinstance(value, str) else value


def _voice_table(value: Any) -> Any:
    return {"voice": value} if isinstance(value, str) else value


Word = Annotated[str, StringConstraints(to_lower=True, pattern=r"^\w[\w -]*$", max_length=40)]
Language = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=20)]
Text = Annotated[str, StringConstraints(min_length=1)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_split, json_schema_input_type=list[Word] | str)]
Keys = Annotated[tuple[str, ...], BeforeValidator(_split, json_schema_input_type=list[str] | str)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed, json_schema_input_type=list[Text] | str)]
Examples = Annotated[tuple[tuple[Text, Text], ...], BeforeValidator(_paired)]


class Table(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        # A pack may carry keys meant for other programs. They are reported, not refused.
        json_schema_extra={"additionalProperties": True},
    )


class Identity(Table):
    id: str = Field(default="", description="Names the pack in commands and addresses. Default: its folder's name.")
    name: str = Field(default="", max_length=MAX_NAME_CHARACTERS)
    description: str = Field(default="", description="Shown in the gallery, never to the model.")
    author: str = ""
    version: str = ""
    licence: str = ""
    notes: str = Field(default="", description="For whoever uses the pack, never for the model.")
    nickname: str = Field(default="", max_length=MAX_NAME_CHARACTERS, description="Fills {{char}}.")


class Voice(Table):
    backend: Word = "piper"
    voice: Text = Field(description="One of the engine's voices, or a Piper .onnx file in the pack.")


class LoreEntry(Table):
    keys: Keys = Field(default=(), description="Whole words or phrases, any of which brings the text up.")
    text: Text
    also: Keys = Field(default=(), description="One of these must occur too.")
    constant: bool = Field(default=False, description="Always part of the persona.")
    case_sensitive: bool = False
    order: FiniteFloat = Field(default=100, description="Lower comes first.")


class Emotions(Table):
    available: Words = (NEUTRAL,)


class Avatar(Table):
    type: Annotated[AvatarType | None, BeforeValidator(_avatar_type)] = None
    file: str = Field(default="", description="The rig. Default: face.svg, or the only .vrm file.")
    folder: str = Field(default="sprites", description="Where the sprites are.")
    portrait: str = Field(default="", description="The gallery's picture. Default: portrait.png.")
    emotions: dict[Word, Text] = Field(default_factory=dict, description="Each emotion's expression in the rig.")
    motion: dict[Word, Annotated[FiniteFloat, Field(ge=0)]] = Field(
        default_factory=dict, description="Amplitudes such as breath and sway; 1 is usual."
    )


class Manifest(Table):
    """An Indwell character pack's pack.toml."""

    schema_version: int = Field(default=SCHEMA_VERSION, ge=1, le=SCHEMA_VERSION)
    character: Identity = Field(default_factory=Identity)
    files: dict[Language, Text] = Field(default_factory=dict, description="Each language's persona file.")
    examples: dict[Language, Examples] = Field(default_factory=dict, description="What is said, and the reply.")
    greetings: dict[Language, Texts] = Field(default_factory=dict)
    lore: tuple[LoreEntry, ...] = ()
    voice: dict[Language, Annotated[Voice, BeforeValidator(_voice_table, json_schema_input_type=Voice | str)]] = Field(
        default_factory=dict
    )
    emotions: Emotions = Field(default_factory=Emotions)
    avatar: Avatar = Field(default_factory=Avatar)
    effects: dict[Word, Words] = Field(
        default_factory=dict, description=f"emotion = effects, or effect = emotions. Effects: {', '.join(EFFECTS)}."
    )


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Manifest.model_json_schema()}
