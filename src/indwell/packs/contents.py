"""The files in a pack's folder, and the rule that no path leaves it."""

import codecs
import os
import posixpath
import re
import stat
import unicodedata
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from indwell.errors import BadInput

MIB = 1024 * 1024
MAX_FILES = 2000
MAX_TEXT_BYTES = 4 * MIB
IMAGE_SUFFIXES = (".png", ".webp", ".jpg", ".jpeg", ".gif")
_ROOTED = re.compile(r"/|~/|[A-Za-z]:|\w+://")


class LeavesFolder(BadInput):
    def __init__(self, name: str) -> None:
        super().__init__(f"'{name[:200]}' lies outside its folder. Move the file inside, and name it from there.")


def relative_name(written: str) -> str:
    """With forward slashes and no detours. Windows forms are refused everywhere, since packs travel."""
    name = posixpath.normpath(written.strip().replace("\\", "/"))
    # Windows drops a trailing space, which makes '.. ' the parent folder.
    if _ROOTED.match(name) or _ROOTED.match(written) or any(part.strip() == ".." for part in name.split("/")):
        raise LeavesFolder(written)
    return name


def folded(name: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", name).lower()


class File(NamedTuple):
    name: str
    """Within the folder, as it is spelled on disk."""
    size: int
    stamp: int
    """Changes whenever the file does."""


class Contents:
    """One look at a folder. Hidden files are no part of a pack."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, File] = {}
        self.outward_links: list[str] = []
        pending, seen = [""], 0
        while pending and seen <= MAX_FILES:
            for name, entry in self._entries(pending.pop()):
                seen += 1
                if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(os.path.realpath(folder)):
                    self.outward_links.append(name)
                elif entry.is_dir(follow_symlinks=False):
                    pending.append(f"{name}/")
                else:
                    self._add(name, entry)
        self.complete = not pending

    def _entries(self, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            with os.scandir(f"{self.folder}/{prefix}") as entries:
                found = sorted(entries, key=lambda entry: entry.name)
        except OSError:
            return iter(())
        return ((prefix + entry.name, entry) for entry in found if entry.name[0] != "." and entry.name.isprintable())

    def _add(self, name: str, entry: os.DirEntry[str]) -> None:
        try:
            facts = entry.stat()
        except OSError:  # An editor's draft, gone already, or a link to nothing.
            return
        if stat.S_ISREG(facts.st_mode):
            stamp = hash((facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino, facts.st_size)) & 0xFFFFFFFFFFFF
            self.files.setdefault(folded(name), File(name, facts.st_size, stamp))

    @property
    def signature(self) -> Hashable:
        return (*self.files.values(), *self.outward_links)

    def find(self, written: str) -> File | None:
        """In any letter case. Raises if the name leaves the folder."""
        return self.files.get(folded(relative_name(written)))

    def require(self, written: str) -> File:
        if not (file := self.find(written)):
            message = f"The pack names '{written[:200]}', which is not there. Add the file or correct pack.toml."
            raise BadInput(message, code="not_found")
        return file

    def path(self, file: File) -> Path:
        return self.folder / file.name

    def read(self, file: File, at_most: int) -> bytes:
        try:
            with open(f"{self.folder}/{file.name}", "rb") as stream:  # noqa: PTH123  (a Path costs more than the read)
                return stream.read(min(file.size, at_most))
        except OSError as error:
            raise BadInput(f"Cannot read {file.name}: {error.strerror}. Check its permissions.") from error

    def text(self, file: File) -> str:
        if file.size > MAX_TEXT_BYTES:
            raise BadInput(f"{file.name} is larger than {MAX_TEXT_BYTES // MIB} MiB. Shorten it.")
        content = self.read(file, MAX_TEXT_BYTES)
        # Notepad's "Unicode" and Windows PowerShell's `>` write UTF-16.
        encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        try:
            return content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            raise BadInput(f"{file.name} is not UTF-8 text. Save it as UTF-8.") from error
