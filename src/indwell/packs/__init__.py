"""A character is a folder: `pack.toml` and the files it names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indwell.packs.appearance import BUNDLED
from indwell.packs.character import MAX_PERSONA_CHARACTERS, Character, VoiceChoice
from indwell.packs.library import Library
from indwell.packs.manifest import EFFECTS
from indwell.packs.pack import Pack

__all__ = ["BUNDLED", "EFFECTS", "MAX_PERSONA_CHARACTERS", "Character", "Library", "Pack", "VoiceChoice"]


@dataclass(frozen=True)
class _CharacterWithFace(Character):
    voice: Any = None
    avatar: Any = None
    face: Path | None = None


def load_character(pack_id: str, user_packs: Path, language: str) -> _CharacterWithFace:
    pack = Library(user_packs).get(pack_id)
    character, avatar = pack.character(language), pack.usable()[0].avatar
    voice = character.voice.voice if character.voice and character.voice.backend == "piper" else None
    face = pack.folder / avatar.file if avatar.file else None
    fields: dict[str, Any] = vars(character) | {"voice": voice}
    return _CharacterWithFace(**fields, avatar=avatar, face=face)
