"""A character is a folder: `pack.toml` and the files it names."""

from indwell.packs.appearance import BUNDLED
from indwell.packs.character import MAX_PERSONA_CHARACTERS, Character, VoiceChoice
from indwell.packs.library import Library
from indwell.packs.manifest import EFFECTS
from indwell.packs.pack import Pack

__all__ = ["BUNDLED", "EFFECTS", "MAX_PERSONA_CHARACTERS", "Character", "Library", "Pack", "VoiceChoice"]
