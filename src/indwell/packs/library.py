"""Every pack there is: the bundled ones and the user's."""

import os
from pathlib import Path

from indwell.errors import BadInput
from indwell.packs.appearance import BUNDLED
from indwell.packs.contents import Contents, folded
from indwell.packs.entry import ranked
from indwell.packs.manifest import id_from
from indwell.packs.pack import Pack

_MAX_SUGGESTED = 12


class Library:
    """A pack is read again only when one of its files has changed. Safe to use from several threads."""

    def __init__(self, user_folder: Path) -> None:
        self.user_folder = user_folder.absolute()
        self._read: dict[Path, Pack] = {}

    def all(self) -> list[Pack]:
        """By id, broken ones included. A user's pack hides a bundled one of the same id."""
        own = [self._load(folder) for folder in folders_in(self.user_folder)]
        bundled = [self._load(folder, bundled=True) for folder in folders_in(BUNDLED)]
        self._read = {pack.folder: pack for pack in (*own, *bundled)}
        return ranked(own, bundled)

    def find(self, name: str) -> Pack:
        """By id or else by folder name, even if it is broken."""
        wanted = id_from(name)
        if wanted == name and (folder := self.user_folder / name).is_dir() and (pack := self._load(folder)).id == name:
            return pack
        packs = self.all()
        by_id = (pack for pack in packs if pack.id == wanted)
        by_folder = (pack for pack in packs if folded(pack.folder.name) == folded(name.strip()))
        if found := next(by_id, None) or next(by_folder, None):
            return found
        known = ", ".join(pack.id for pack in packs[:_MAX_SUGGESTED]) + ", …" * (len(packs) > _MAX_SUGGESTED)
        message = f"There is no pack '{name[:80]}'. Choose one of {known}, or put its folder in {self.user_folder}."
        raise BadInput(message, code="not_found")

    def get(self, name: str) -> Pack:
        """By id or else by folder name. A broken one raises its reason."""
        (pack := self.find(name)).usable()
        return pack

    def current(self, pack: Pack) -> Pack:
        """That pack as it is now, without a look at all the others. A broken one raises its reason."""
        edited_copy = pack.bundled and (self.user_folder / pack.id).is_dir()
        if edited_copy or not pack.folder.is_dir():
            return self.get(pack.id)
        (pack := self._load(pack.folder, bundled=pack.bundled)).usable()
        return pack

    def _load(self, folder: Path, *, bundled: bool = False) -> Pack:
        contents, known = Contents(folder), self._read.get(folder)
        if not known or known.contents.signature != contents.signature:
            known = self._read[folder] = Pack(contents, bundled=bundled)
        return known


def folders_in(root: Path) -> list[Path]:
    try:
        with os.scandir(root) as entries:
            names = [entry.name for entry in entries if os.path.isdir(entry)]  # noqa: PTH112  (never raises)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [root / name for name in sorted(names) if not name.startswith((".", "__")) and name.isprintable()]
