"""One folder, read and checked."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from indwell.errors import BadInput
from indwell.packs.appearance import Appearance
from indwell.packs.character import MAX_PERSONA_CHARACTERS, Character, Fitted, VoiceChoice, fit
from indwell.packs.contents import MAX_FILES, Contents, LeavesFolder
from indwell.packs.entry import Entry, one_line
from indwell.packs.lore import Lorebook
from indwell.packs.manifest import MANIFEST_NAME, MAX_NAME_CHARACTERS, NEUTRAL, Manifest, Voice, id_from
from indwell.packs.reading import parse_manifest

T = TypeVar("T")
_PERSONA_FILE = re.compile(r"character\.([a-z]{2,3}(?:[-_]\w{2,8})?)\.(?:md|txt)")
_VOICE_NAME = re.compile(r"(?!.*\.\.)\w[\w .,+*()-]{0,99}")


def _in_language(table: Mapping[str, T], language: str) -> tuple[str, T] | None:
    """'en' and 'en-GB' serve each other."""

    def primary(code: str) -> str:
        return code.replace("_", "-").partition("-")[0]

    if (language := language.lower()) in table:
        return language, table[language]
    return next((item for item in table.items() if primary(item[0]) == primary(language)), None)


class Pack(Entry):
    """The folder as it was when read. A broken one has an id, a name and its reason, and little else."""

    def __init__(self, contents: Contents, *, bundled: bool = False) -> None:
        super().__init__(contents.folder, id_from(contents.folder.name) or "pack", bundled=bundled)
        self.contents = contents
        self.manifest: Manifest | None = None
        self.appearance: Appearance | None = None
        self.emotions: tuple[str, ...] = (NEUTRAL,)
        self.persona_files: dict[str, str] = {}
        self.personas: dict[str, str] = {}
        """Each language's text, as it is written."""
        self._voices: dict[str, VoiceChoice] = {}
        try:
            self._read()
        except BadInput as error:
            self.fault = str(error)
        self.name = self.name or re.sub("[-_]", " ", self.id).strip().title()[:MAX_NAME_CHARACTERS] or self.id

    @classmethod
    def at(cls, folder: Path) -> "Pack":
        return cls(Contents(folder.absolute()))

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self.personas)

    def usable(self) -> tuple[Manifest, Appearance]:
        if self.fault or not self.manifest or not self.appearance:
            raise BadInput(f"The pack in {self.folder} cannot be used. {self.problems[0]}", code="broken_pack")
        return self.manifest, self.appearance

    def look(self) -> dict[str, Any]:
        """What a face needs to know, as JSON."""
        return self.usable()[1].look(self.id)

    def character(self, language: str) -> Character:
        manifest, _ = self.usable()
        used, _ = _in_language(self.personas, language) or next(iter(self.personas.items()))
        fitted = self._fitted(manifest, used)
        greetings, voice = _in_language(manifest.greetings, used), _in_language(self._voices, language)
        return Character(
            id=self.id,
            name=self.name,
            language=used,
            persona=fitted.persona,
            examples=fitted.examples,
            greetings=greetings[1] if greetings else (),
            voice=voice[1] if voice else None,
            emotions=self.emotions,
            nickname=one_line(manifest.character.nickname),
            lore=Lorebook(fitted.lore),
        )

    def _fitted(self, manifest: Manifest, language: str) -> Fitted:
        examples = _in_language(manifest.examples, language)
        return fit(self.personas[language], examples[1] if examples else (), manifest.lore)

    def _read(self) -> None:
        contents = self.contents
        if not (file := contents.files.get(MANIFEST_NAME)):
            if MANIFEST_NAME in contents.outward_links:
                raise LeavesFolder(MANIFEST_NAME)
            raise BadInput(f"There is no {MANIFEST_NAME} in the folder. Add one; `indwell pack new` shows its shape.")
        manifest, self.warnings = parse_manifest(contents.text(file))
        self.manifest = manifest
        self.id = id_from(manifest.character.id) or self.id
        self.name = one_line(manifest.character.name)
        self.emotions = tuple(dict.fromkeys(manifest.emotions.available)) or (NEUTRAL,)
        if contents.outward_links:
            raise LeavesFolder(contents.outward_links[0])
        if not contents.complete:
            self.warnings.append(f"Only the first {MAX_FILES} files are read. Move the rest elsewhere.")
        self._read_voices(manifest.voice)
        self.appearance = Appearance(contents, manifest, self.emotions)
        self._read_personas(manifest)
        if silent := sum(not (entry.keys or entry.constant) for entry in manifest.lore):
            self.warnings.append(f"{silent} of the lore entries can never come up. Give them keys, or constant = true.")
        self.warnings += self.appearance.problems

    def _read_personas(self, manifest: Manifest) -> None:
        conventional = filter(None, map(_PERSONA_FILE.fullmatch, self.contents.files))
        self.persona_files = manifest.files or {match[1]: match[0] for match in conventional}
        failures = []
        for language, name in self.persona_files.items():
            try:
                if not (text := self.contents.text(self.contents.require(name)).strip()):
                    raise BadInput(f"{name} is empty. Describe the character there.")
            except LeavesFolder:
                raise
            except BadInput as error:
                failures.append(str(error))
                continue
            self.personas[language] = text
            if not self._fitted(manifest, language).whole:
                self.warnings.append(
                    f"{name}, its examples and the constant lore are longer than {MAX_PERSONA_CHARACTERS} characters, "
                    "so their ends are left out. Shorten them, or move facts into lore with keys."
                )
        if not self.personas:
            raise BadInput(failures[0] if failures else 'It has no persona. Add [files] with en = "character.en.md".')
        self.warnings += failures

    def _read_voices(self, voices: dict[str, Voice]) -> None:
        for language, asked in voices.items():
            name, file = asked.voice, self.contents.find(asked.voice)
            if not name.lower().endswith(".onnx") and _VOICE_NAME.fullmatch(name):
                self._voices[language] = VoiceChoice(asked.backend, name)
            elif asked.backend != "piper" or not name.lower().endswith(".onnx"):
                self.warnings.append(f"voice.{language} is ignored. Give a voice's name, or a Piper .onnx file.")
            elif file and self.contents.find(f"{name}.json"):
                self._voices[language] = VoiceChoice(asked.backend, str(self.contents.path(file).absolute()))
            else:
                self.warnings.append(f"voice.{language} is ignored. Put both {name} and {name}.json in the pack.")
