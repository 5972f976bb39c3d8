"""A character is a folder: `pack.toml` and the files it names."""

import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict, Field, FiniteFloat

from indwell.documents import Name, Section, Version, Words, read_text, read_toml
from indwell.errors import BadInput

BUNDLED = Path(__file__).parent / "bundled"
MAX_PERSONA_CHARACTERS = 6000


class _Table(Section):
    # A pack may carry tables meant for other faces and engines.
    model_config = ConfigDict(extra="ignore")


class Identity(_Table):
    id: Name
    name: str = Field(min_length=1, max_length=80)


class VoiceChoice(_Table):
    backend: Name = "piper"
    voice: str


class Emotions(_Table):
    available: Words = ("neutral",)


class Avatar(_Table):
    type: Name = "vector"
    file: str | None = None
    emotions: dict[Name, str] = Field(default_factory=dict)
    motion: dict[Name, FiniteFloat] = Field(default_factory=dict)


class Manifest(_Table):
    schema_version: Version
    character: Identity
    files: dict[Name, str] = Field(min_length=1)
    examples: dict[Name, list[tuple[str, str]]] = Field(default_factory=dict)
    voice: dict[Name, VoiceChoice] = Field(default_factory=dict)
    emotions: Emotions = Emotions()
    avatar: Avatar = Avatar()


@dataclass(frozen=True)
class Character:
    """A pack as it is used in one language."""

    id: str
    name: str
    persona: str
    examples: list[tuple[str, str]]
    """Things a user might say, each with the character's reply."""
    voice: str | None
    emotions: tuple[str, ...]
    avatar: Avatar
    face: Path | None


def load_character(pack_id: str, user_packs: Path, language: str) -> Character:
    """Find the pack by its folder's name; the user's wins over a bundled one."""
    folders = {
        path.parent.name.lower(): path.parent for root in (BUNDLED, user_packs) for path in root.glob("*/pack.toml")
    }
    if pack_id not in folders:
        known = ", ".join(sorted(folders))
        raise BadInput(f"There is no pack '{pack_id}'. Choose one of {known}, or put its folder in {user_packs}.")
    folder = folders[pack_id]
    manifest = read_toml(_inside(folder, "pack.toml"), Manifest)
    persona_file = _inside(folder, manifest.files.get(language) or next(iter(manifest.files.values())))
    persona = read_text(persona_file).strip()
    examples = manifest.examples.get(language, [])
    if len(persona) + sum(len(said) + len(reply) for said, reply in examples) > MAX_PERSONA_CHARACTERS:
        raise BadInput(
            f"{persona_file} and the examples are longer than {MAX_PERSONA_CHARACTERS} characters. Shorten them."
        )
    voice = manifest.voice.get(language)
    return Character(
        id=manifest.character.id,
        name=manifest.character.name,
        persona=persona,
        examples=examples,
        voice=voice.voice if voice and voice.backend == "piper" else None,
        emotions=tuple(name.lower() for name in manifest.emotions.available if name) or ("neutral",),
        avatar=manifest.avatar,
        face=_inside(folder, manifest.avatar.file) if manifest.avatar.file else None,
    )


def _inside(folder: Path, name: str) -> Path:
    path = folder / name.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113  (pathlib raises on names that no file can have)
        raise BadInput(f"The pack in {folder} names '{name}', which is not there. Add the file or correct pack.toml.")
    if not path.resolve().is_relative_to(folder.resolve()):
        raise BadInput(f"The pack in {folder} names '{name}', which lies outside its folder. Move the file inside.")
    return path.resolve()
