"""What an editor reads of a pack, and how its changes reach the folder."""

import posixpath
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, StringConstraints

from indwell.errors import BadInput
from indwell.home import write_private
from indwell.packs.appearance import file_url
from indwell.packs.archives import size_limit
from indwell.packs.checking import damaged_files
from indwell.packs.contents import IMAGE_SUFFIXES, MAX_FILES, Contents, LeavesFolder, folded, relative_name
from indwell.packs.git import without_password
from indwell.packs.installing import Installer, source_of
from indwell.packs.manifest import EFFECTS, MANIFEST_NAME, Language, Manifest
from indwell.packs.pack import Pack
from indwell.packs.rewriting import MERGED_BY_KEY, Json, rewritten
from indwell.packs.rigs import inspect_svg

MEDIA_SUFFIXES = (*IMAGE_SUFFIXES, ".svg", ".vrm", ".onnx", ".onnx.json")
_PERSONA_SUFFIXES = (".md", ".txt")
_EDITABLE = {"character", "examples", "greetings", "lore", "voice", "emotions", "avatar", "effects"}


class Changes(Manifest):
    """Only what is sent changes. Other keys are ignored, so that an editor can send back what it was given."""

    model_config = ConfigDict(extra="ignore", defer_build=False)

    personas: dict[Language, Annotated[str, StringConstraints(min_length=1)]] = Field(
        default_factory=dict, min_length=1, description="Every language's text. One left out is dropped."
    )


def summary(pack: Pack) -> Json:
    """What a gallery shows."""
    about, appearance = (pack.manifest or Manifest()).character, pack.appearance
    picture = appearance and (appearance.portrait or appearance.rig.sprites.get("neutral", {}).get("idle"))
    return pack.status() | {
        "folder": pack.folder.name,
        "description": about.description,
        "author": about.author,
        "bundled": pack.bundled,
        "languages": pack.languages,
        "type": appearance and appearance.type,
        "portrait": picture and file_url(pack.id, picture),
    }


def details(pack: Pack) -> Json:
    """What an editor needs. A broken pack has no `look` and no `rig`."""
    rig, source = pack.appearance.rig if pack.valid and pack.appearance else None, source_of(pack)
    fields = (pack.manifest or Manifest()).model_dump(mode="json", include=_EDITABLE)
    fields["character"] |= {"id": pack.id, "name": pack.name}
    if pack.appearance:
        fields["effects"] = pack.appearance.effects
    media = (file for name, file in pack.contents.files.items() if name.endswith(MEDIA_SUFFIXES))
    return (
        summary(pack)
        | fields
        | {
            "personas": pack.personas,
            "look": pack.look() if rig else None,
            "rig": rig
            and {"type": rig.type, "expressions": rig.expressions, "vowels": rig.vowels, "licence": rig.licence},
            "media": [{"path": file.name, "bytes": file.size} for file in media],
            "known_effects": EFFECTS,
            "source": source and without_password(source.address),
        }
    )


def media_name(written: str) -> tuple[str, int]:
    """The name within the pack, and how many bytes such a file may hold."""
    name = relative_name(written)
    if not name.lower().endswith(MEDIA_SUFFIXES) or (limit := size_limit(name)) is None:
        raise BadInput(f"A pack takes only {', '.join(MEDIA_SUFFIXES)} files with plain names here. Choose another.")
    return name, limit


class Editor:
    """A change is checked before anything is written, and each file is replaced in one step."""

    def __init__(self, installer: Installer) -> None:
        self._installer = installer
        self._library = installer.library

    def change(self, name: str, changes: Changes) -> Pack:
        with self._installer.locked():
            pack = self._library.find(name)
            texts = _texts_after(pack, changes)
            with self._installer.scratch() as trial:
                for file_name, text in texts.items():
                    _target(trial, file_name).write_bytes(text.encode())
                if fault := Pack.at(trial).fault:
                    raise BadInput(f"Nothing was saved. {fault}")
            folder = self._installer.own_folder(pack)
            for path, text in {_target(folder, file_name): text for file_name, text in texts.items()}.items():
                if not path.exists() or path.read_bytes().decode(errors="replace").strip() != text.strip():
                    write_private(path, text)
        return self._library.find(name)

    def put_file(self, name: str, file_name: str, upload: Path) -> Pack:
        """`upload` lies alone in a scratch folder, under the file's own base name."""
        contents = Contents(upload.parent)
        if fault := next(damaged_files(contents), None):
            raise BadInput(fault)
        if upload.suffix.lower() == ".svg":
            inspect_svg(contents, contents.require(upload.name))
        with self._installer.locked():
            pack = self._library.find(name)
            if len(pack.contents.files) >= MAX_FILES:
                raise BadInput(f"A pack may hold {MAX_FILES} files. Delete some first.")
            folder = self._installer.own_folder(pack)
            upload.replace(_target(folder, file_name))
            for rival in _same_picture(pack, file_name):
                (folder / rival).unlink(missing_ok=True)
        return self._library.find(name)

    def delete_file(self, name: str, written: str) -> Pack:
        with self._installer.locked():
            pack = self._library.find(name)
            file = pack.contents.require(media_name(written)[0])
            (self._installer.own_folder(pack) / file.name).unlink(missing_ok=True)
        return self._library.find(name)


def _target(folder: Path, name: str) -> Path:
    """Where to write it. A file that differs only in letter case is the same file."""
    path = folder / (file.name if (file := Contents(folder).find(name)) else relative_name(name))
    if not path.resolve().is_relative_to(folder.resolve()):
        raise LeavesFolder(name)
    if path.is_dir() or any(parent.is_file() for parent in path.parents):
        raise BadInput(f"Something else in the pack is in the way of '{name}'. Choose another name.", code="conflict")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _same_picture(pack: Pack, name: str) -> list[str]:
    """In other formats, where they would be shown in place of the new one."""
    stem, suffix = posixpath.splitext(folded(name))
    others = (pack.contents.files.get(stem + other) for other in IMAGE_SUFFIXES if other != suffix)
    return [file.name for file in others if file and suffix in IMAGE_SUFFIXES]


def _texts_after(pack: Pack, changes: Changes) -> dict[str, str]:
    """Every persona and, last because it names them, the manifest."""
    if not pack.manifest:
        pack.usable()
    tables: dict[str, Any] = changes.model_dump(mode="json", include=_EDITABLE & changes.model_fields_set)
    for name in tables.keys() & MERGED_BY_KEY:
        tables[name] = getattr(changes, name).model_dump(mode="json", exclude_unset=True)
    if tables.get("character", {}).pop("id", "") not in ("", pack.id):
        raise BadInput("A pack's id cannot be changed. Export the pack, and install it with --id.")
    if pack.appearance and tables.get("effects") == pack.appearance.effects:
        del tables["effects"]  # They may be written the other way round.
    personas = changes.personas or pack.personas
    files = {language: _persona_file(pack, language, personas) for language in personas}
    if changes.personas:
        # A language whose file cannot be read was never shown to the editor, so it is not the editor's to drop.
        tables["files"] = {key: name for key, name in pack.persona_files.items() if key not in pack.personas} | files
    manifest = rewritten(pack.contents.text(pack.contents.require(MANIFEST_NAME)), tables)
    return {files[language]: f"{text}\n" for language, text in personas.items()} | {MANIFEST_NAME: manifest}


def _persona_file(pack: Pack, language: str, personas: dict[str, str]) -> str:
    written = pack.persona_files.get(language, "")
    if personas[language] == pack.personas.get(language):
        return written
    shared = list(pack.persona_files.values()).count(written) > 1
    if language in pack.personas and written.lower().endswith(_PERSONA_SUFFIXES) and not shared:
        return written
    names = (f"character.{language}{'' if number == 1 else f'.{number}'}.md" for number in range(1, MAX_FILES + 2))
    return next(name for name in names if name not in pack.contents.files)
