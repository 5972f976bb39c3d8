"""Packs as zip files, and which files may be part of one."""

import errno
import posixpath
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from indwell.errors import BadInput
from indwell.packs.contents import (
    IMAGE_SUFFIXES,
    MAX_FILES,
    MAX_TEXT_BYTES,
    MIB,
    Contents,
    LeavesFolder,
    folded,
    relative_name,
)
from indwell.packs.images import MAX_IMAGE_BYTES
from indwell.packs.manifest import MANIFEST_NAME
from indwell.packs.rigs import MAX_SVG_BYTES, MAX_VRM_BYTES

MAX_PACK_BYTES = 512 * MIB
_MAX_RATIO = 100
_HARMLESS_BYTES = 16 * MIB
"""A blank picture or a repetitive text packs very well, so only what is larger than this can be a bomb."""
_SIZE_LIMITS = {
    **dict.fromkeys((".toml", ".md", ".txt"), MAX_TEXT_BYTES),
    **dict.fromkeys(IMAGE_SUFFIXES, MAX_IMAGE_BYTES),
    ".json": 32 * MIB,
    ".svg": MAX_SVG_BYTES,
    ".vrm": MAX_VRM_BYTES,
    ".moc3": MAX_VRM_BYTES,
    ".onnx": 256 * MIB,
}
_PLAIN_TEXTS = {"license", "licence", "copying", "notice", "readme", "authors", "credits", "model_card"}
_UNPORTABLE = re.compile(r'[<>:"|?*]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)|[^/]{121}|.{201}', re.I)


def size_limit(name: str) -> int | None:
    """None unless it is a known kind of data, under a name that every system can store."""
    base = posixpath.basename(name).lower()
    if _UNPORTABLE.search(name) or not name.isprintable() or _is_clutter(name):
        return None
    if any(len(part.encode()) > 240 for part in name.split("/")):
        return None
    return MAX_TEXT_BYTES if base in _PLAIN_TEXTS else _SIZE_LIMITS.get(posixpath.splitext(base)[1])


def _is_clutter(name: str) -> bool:
    return any(part.startswith(".") or part in ("__MACOSX", "Thumbs.db", "desktop.ini") for part in name.split("/"))


def _choose(sizes: Iterable[tuple[str, int]]) -> tuple[list[str], list[str]]:
    """The names to take and those left out. Raises before anything is written."""
    taken: dict[str, str] = {}
    left_out, total = [], 0
    for name, size in sizes:
        if (limit := size_limit(name)) is None or folded(name) in taken:
            left_out.append(name)
            continue
        if size > limit:
            raise BadInput(f"{name} is larger than {limit // MIB} MiB. Use a smaller one.")
        taken[folded(name)], total = name, total + size
    if total > MAX_PACK_BYTES or len(taken) > MAX_FILES:
        raise BadInput(f"A pack may hold {MAX_PACK_BYTES // MIB} MiB in {MAX_FILES} files. Leave some out.")
    return list(taken.values()), left_out


def _entries(archive: zipfile.ZipFile, archive_bytes: int) -> dict[str, zipfile.ZipInfo]:
    listed = archive.infolist()
    if len(listed) > 10 * MAX_FILES:
        raise BadInput(f"The zip has more than {10 * MAX_FILES} entries. Zip only the pack's folder.")
    if sum(entry.file_size for entry in listed) > max(_HARMLESS_BYTES, _MAX_RATIO * archive_bytes):
        raise BadInput("The zip would unpack to far more than its size, as a zip bomb does. Ask for another copy.")
    entries = {}
    for entry in listed:
        name = relative_name(entry.filename)
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise BadInput(f"'{name[:200]}' in the zip is a link. Put the file itself in its place.")
        if not entry.filename.endswith(("/", "\\")) and not _is_clutter(name):
            entries[name] = entry
    manifests = [name for name in entries if posixpath.basename(name).lower() == MANIFEST_NAME]
    tops = {name.partition("/")[0] + name.partition("/")[1] for name in entries}
    top = tops.pop() if len(tops) == 1 and "/" in next(iter(tops)) else ""
    if len(manifests) == 1:
        top = manifests[0][: -len(MANIFEST_NAME)]
    # What lies beside the pack's folder gets a name that no pack may hold, and so is reported as left out.
    return {name[len(top) :] if name.startswith(top) else f"../{name}": entry for name, entry in entries.items()}


def unpack(archive: Path, target: Path) -> list[str]:
    """Writes the zip's data files into `target`, without any one top folder, and returns the names left out.

    Raises `BadInput` for a bomb, a link, an entry that leaves the folder or a damaged zip. Only in the last case
    may `target` hold some of the files.
    """
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = _entries(opened, archive.stat().st_size)
            taken, left_out = _choose((name, entry.file_size) for name, entry in entries.items())
            for name in taken:
                # Only these two are unpacked piece by piece, and never beyond the size that was declared.
                if entries[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise BadInput("The zip uses an unusual compression. Zip it again with the usual one, Deflate.")
                with opened.open(entries[name]) as source, _made(target / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.ENOENT):
            raise
        raise BadInput(f"{archive.name} is damaged, has a password or is not a zip file. Get another copy.") from error
    return left_out


def holds_pack(archive: Path) -> bool:
    """Whether it is a zip with a manifest in it."""
    try:
        with zipfile.ZipFile(archive) as opened:
            return any(re.split(r"[/\\]", name)[-1].lower() == MANIFEST_NAME for name in opened.namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False


def _made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _data_files(contents: Contents) -> tuple[list[str], list[str]]:
    if contents.outward_links:
        raise LeavesFolder(contents.outward_links[0])
    if not contents.complete:
        raise BadInput(f"{contents.folder} holds more than {MAX_FILES} files. Leave some out.")
    return _choose((file.name, file.size) for file in contents.files.values())


def copy_folder(source: Path, target: Path) -> list[str]:
    """As `unpack`, from a folder."""
    taken, left_out = _data_files(Contents(source))
    for name in taken:
        shutil.copyfile(source / name, _made(target / name))
    return left_out


def write_zip(contents: Contents, top: str, stream: IO[bytes]) -> list[str]:
    """Returns the names left out."""
    taken, left_out = _data_files(contents)
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for name in taken:
            archive.write(contents.folder / name, f"{top}/{name}")
    return left_out
