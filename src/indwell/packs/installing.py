"""Adding, updating and removing the user's packs. Each is staged, checked, and only then renamed into place."""

import hashlib
import itertools
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import filelock
from pydantic import BaseModel, ValidationError

from indwell.documents import Version
from indwell.errors import BadInput, Unavailable
from indwell.home import write_private
from indwell.packs import archives, git
from indwell.packs.checking import damaged_files
from indwell.packs.contents import Contents
from indwell.packs.library import Library
from indwell.packs.manifest import MANIFEST_NAME, MAX_NAME_CHARACTERS, id_from
from indwell.packs.pack import Pack
from indwell.packs.rewriting import rewritten

SOURCE_NAME = ".source.json"
"""Hidden, so that it is never exported and no stranger's pack can bring its own."""
TEMPLATE = Path(__file__).parent / "template"
LOCK_TIMEOUT_S = 60
_ABANDONED_S = 24 * 3600
_MAX_NAMED = 10


class Source(BaseModel):
    version: Version = 1
    address: str
    digest: str
    """Of the files as they were installed."""


@dataclass
class Outcome:
    id: str
    folder: Path
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    backup: Path | None = None
    changed: bool = True


def source_of(pack: Pack) -> Source | None:
    try:
        return Source.model_validate_json((pack.folder / SOURCE_NAME).read_bytes())
    except (OSError, ValidationError):
        return None


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111  (Path's own raises for a name such as ~draft.zip)


def left_out_notes(names: list[str]) -> list[str]:
    listed = ", ".join(repr(name[:80]) for name in names[:_MAX_NAMED]) + ", …" * (len(names) > _MAX_NAMED)
    return [f"Left out, since a pack holds only text, pictures, rigs and voices: {listed}."] if names else []


class Installer:
    def __init__(self, library: Library) -> None:
        self.library = library
        self._root = library.user_folder
        self._backups = self._root.with_name("pack-backups")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Beside the packs, so that a rename is one step, and hidden from the library."""
        self._root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".staging-", dir=self._root, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Commands and the server may change packs at once."""
        try:
            with filelock.FileLock(self._root.with_name("packs.lock"), timeout=LOCK_TIMEOUT_S):
                self._sweep()
                yield
        except filelock.Timeout as error:
            raise Unavailable("Another Indwell is changing the packs. Try again when it has finished.") from error

    def new(self, name: str, pack_id: str | None = None) -> Outcome:
        if not (name := " ".join(name.split())) or len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
            raise BadInput(f"A character needs a name of 1 to {MAX_NAME_CHARACTERS} printable characters. Give one.")
        with self._staged(name) as staged:
            archives.copy_folder(TEMPLATE, staged)
            _rewrite_identity(staged, id=staged.name, name=name)
            return self._add(staged, [], pack_id)

    def import_file(
        self, file: Path, *, pack_id: str | None = None, language: str | None = None, sprites: Path | None = None
    ) -> Outcome:
        """A character card or a zipped pack. It never overwrites: without `pack_id` it takes an id that is free."""
        from indwell.packs.cards import convert

        if not file.is_file():
            raise BadInput(f"There is no file {file}. Give a character card, or use `indwell pack install`.")
        with self._staged(file.stem) as staged:
            if archives.holds_pack(file):
                notes = left_out_notes(archives.unpack(file, staged))
            else:
                notes = convert(file, staged, language, sprites)
            return self._add(staged, notes, pack_id, pick_free=True)

    def install(
        self,
        source: str,
        *,
        pack_id: str | None = None,
        replace: bool = False,
        transports: tuple[str, ...] = git.TRANSPORTS,
    ) -> Outcome:
        """From a folder, a zip or a git address."""
        address = source if git.is_address(source) else str(typed_path(source).resolve())
        with self._staged(Path(address).stem) as staged:
            notes = self._fetch(address, staged, transports)
            pack = _checked(staged, pack_id)
            _remember(address, pack)
            with self.locked():
                old = self._holder_of(pack.id)
                if old and not replace:
                    message = f"There is already a pack in {old}. Add --replace, or give this one another id with --id."
                    raise BadInput(message, code="conflict")
                if not old and any(other.id == pack.id for other in self.library.all()):
                    notes.append(f"It takes the place of the bundled '{pack.id}' until you remove it.")
                return self._place(pack, notes, old)

    def update(self, old: Pack) -> Outcome:
        if old.bundled or not (source := source_of(old)):
            raise BadInput(f"'{old.id}' has no source to update from. Use `indwell pack install SOURCE --replace`.")
        with self._staged(Path(source.address).stem) as staged:
            notes = self._fetch(source.address, staged, git.TRANSPORTS)
            pack = _checked(staged, old.id)
            if _remember(source.address, pack) == source.digest:
                return Outcome(old.id, old.folder, problems=old.problems, changed=False)
            with self.locked():
                if _digest(Contents(old.folder)) != source.digest:
                    notes.append("You had edited this pack. Your edits are in the backup, not in the new version.")
                return self._place(pack, notes, old.folder)

    def remove(self, pack: Pack, active: Pack | None) -> Outcome:
        """It may be its author's only copy, so it is moved among the backups."""
        if pack.bundled:
            raise BadInput(f"'{pack.id}' comes with Indwell and cannot be removed. Choose one of your own.")
        if active and active.folder == pack.folder:
            message = f"'{pack.id}' is in use. First switch to another character, such as with `indwell pack use ID`."
            raise BadInput(message, code="conflict")
        with self.locked():
            backup = self._back_up(pack.folder)
        return Outcome(pack.id, pack.folder, [f"Its folder is kept as {backup}."], backup=backup)

    def check_shareable(self, pack: Pack) -> None:
        """Raises if its zip would be refused by whoever installs it."""
        with self._staged(pack.id) as staged:
            notes = left_out_notes(archives.copy_folder(pack.folder, staged))
            if fault := _fault_of(Pack.at(staged)):
                raise BadInput(" ".join(["Nobody could install its zip.", *notes, fault]), code="broken_pack")

    def own_folder(self, pack: Pack) -> Path:
        """Where edits go: a bundled pack is first copied among the user's. Call it while locked."""
        if not pack.bundled:
            return pack.folder
        if (folder := self._root / pack.id).exists():
            raise BadInput(f"{folder} is in the way of your copy of '{pack.id}'. Rename it.", code="conflict")
        with self._staged(pack.id) as staged:
            archives.copy_folder(pack.folder, staged)
            return staged.rename(folder)

    @contextmanager
    def _staged(self, name: str) -> Iterator[Path]:
        """Its name is the id of a pack whose manifest gives none."""
        with self.scratch() as scratch:
            (staged := scratch / (id_from(name) or "character")).mkdir()
            yield staged

    def _fetch(self, address: str, staged: Path, transports: tuple[str, ...]) -> list[str]:
        if git.is_address(address):
            with self.scratch() as scratch:
                return left_out_notes(archives.unpack(git.fetch(address, scratch, transports), staged))
        if (path := Path(address)).is_dir():
            if not (path / MANIFEST_NAME).is_symlink() and not Contents(path).find(MANIFEST_NAME):
                raise BadInput(f"There is no {MANIFEST_NAME} in {path}. Give the folder that holds it.")
            return left_out_notes(archives.copy_folder(path, staged))
        if not path.is_file():
            raise BadInput(f"There is nothing at {path}. Give a pack's folder, its zip or its git address.")
        if not archives.holds_pack(path):
            raise BadInput(f"{path.name} is not a whole zip with a {MANIFEST_NAME}. Cards go to `indwell pack import`.")
        return left_out_notes(archives.unpack(path, staged))

    def _add(self, staged: Path, notes: list[str], pack_id: str | None, *, pick_free: bool = False) -> Outcome:
        pack = _checked(staged, pack_id)
        with self.locked():
            taken = {name for other in self.library.all() for name in (other.id, other.folder.name.lower())}
            numbered = (f"{pack.id[:54]}-{number}" for number in itertools.count(2))
            options = itertools.chain([pack.id], numbered)
            free = next(name for name in options if name not in taken and not (self._root / name).exists())
            if free != pack.id:
                if pack_id or not pick_free:
                    raise BadInput(f"There is already a pack '{pack.id}'. Choose another name or id.", code="conflict")
                notes.append(f"There is already a pack '{pack.id}', so this one is '{free}'.")
                pack = _rewrite_identity(staged, id=free)
            return self._place(pack, notes, None)

    def _holder_of(self, pack_id: str) -> Path | None:
        """The user's folder that has this id, or else this name."""
        holders = (pack.folder for pack in self.library.all() if pack.id == pack_id and not pack.bundled)
        return next(holders, None) or (folder if (folder := self._root / pack_id).exists() else None)

    def _place(self, pack: Pack, notes: list[str], old: Path | None) -> Outcome:
        folder = old or self._root / pack.id
        backup = old and self._back_up(old)
        try:
            pack.folder.rename(folder)
        except OSError:
            if backup:
                shutil.move(backup, folder)
            raise
        notes += [f"The old folder is kept as {backup}."] if backup else []
        return Outcome(pack.id, folder, notes, pack.problems, backup)

    def _back_up(self, folder: Path) -> Path:
        self._backups.mkdir(exist_ok=True)
        dated = tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=self._backups)
        return Path(shutil.move(folder, Path(dated, folder.name)))

    def _sweep(self) -> None:
        """What a killed process left behind."""
        for folder in self._root.glob(".staging-*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _ABANDONED_S:
                    shutil.rmtree(folder)


def _fault_of(pack: Pack) -> str | None:
    return next(damaged_files(pack.contents), None) if pack.valid else pack.problems[0]


def _checked(staged: Path, pack_id: str | None) -> Pack:
    if fault := _fault_of(pack := Pack.at(staged)):
        raise BadInput(f"Nothing was installed. {fault}", code="broken_pack")
    if pack_id is None or pack_id == pack.id:
        return pack
    if id_from(pack_id) != pack_id.lower() or not pack_id:
        raise BadInput("An id may hold only letters, digits and dashes. Choose another.")
    return _rewrite_identity(staged, id=pack_id.lower())


def _rewrite_identity(staged: Path, **identity: str) -> Pack:
    contents = Contents(staged)
    manifest = contents.require(MANIFEST_NAME)
    contents.path(manifest).write_bytes(rewritten(contents.text(manifest), {"character": identity}).encode())
    return Pack.at(staged)


def _digest(contents: Contents) -> str:
    digests = {}
    for name, file in contents.files.items():
        with contents.path(file).open("rb") as stream:
            digests[name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()


def _remember(address: str, pack: Pack) -> str:
    source = Source(address=address, digest=_digest(pack.contents))
    write_private(pack.folder / SOURCE_NAME, source.model_dump_json())
    return source.digest
