"""The Markdown files that facts, tasks and summaries live in. What they say wins over the database.

Each item is one line of a list. Obsidian hides the comment, and can link to the id:

    - My dog is called Rex. %%2027-01-04T11:00:00+00:00 from 9f86d081884c7d65%% ^2c26b46b68ffc68f
"""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import regex

from indwell.errors import BadInput, Unavailable
from indwell.home import write_private
from indwell.memory.records import MAX_TEXT_CHARACTERS, YEARS, Kind, Record, key_of

VERSION = 1
MAX_FILE_BYTES = 32 * 2**20
FILES: dict[Kind, str] = {
    "fact": "Facts.md",
    "pinned": "Pinned.md",
    "outdated": "Outdated.md",
    "task": "Tasks.md",
    "done": "Tasks.md",
    "summary": "Summaries.md",
}
_KINDS = {name.lower(): kind for kind, name in reversed(FILES.items())}
_FRONT_MATTER = regex.compile(r"---[ \t]*\n.*?\n---[ \t]*\n", regex.S)
_VERSION = regex.compile(r"^indwell: *(\d+)", regex.M)
_BULLET = regex.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)(?:\[(?P<box>.)\](?:\s+|$))?")
_COMMENT = regex.compile(r"\s*(?<!\\)%%(?P<time>\d{4}-\S+?)?(?: ?from (?P<sources>[0-9a-f ]+))?%%")
_KEY = regex.compile(r"\s\^(?P<key>[0-9a-f]{16})\b")
_BREAK = regex.compile(r"\s*+(?:#+(?:\s.*)?|[-*_=|:\s]*|```.*)")
_MARKUP = regex.compile(r"[\\\[<^]|%(?=%)|%$")


@dataclass(frozen=True)
class _Item:
    lines: range
    record: Record


class Vault:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def stamps(self) -> dict[str, tuple[int, ...]]:
        """Each file's name, with something that changes when it does."""
        stamps = {}
        for folder, folders, files in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(folder, name) for name in files if name.lower().endswith(".md") and name[0] != "."):
                with suppress(FileNotFoundError):
                    if not path.is_symlink():
                        stamps[path.relative_to(self.folder).as_posix()] = self.stamp(path)
        return stamps

    @staticmethod
    def stamp(path: Path) -> tuple[int, ...]:
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino

    def read(self, name: str) -> list[Record]:
        return [item.record for item in _items(name, self._lines(name))]

    def change(self, name: str, put: Sequence[Record], remove: Collection[str], *, only_adds: bool) -> None:
        """Every other line stays as its author wrote it."""
        path, new = self.folder / name, {record.key: _line(record) for record in put}
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise BadInput(f"{path} leads out of the vault. Replace the link with a file.")
        if only_adds and path.exists():
            return _append(path, "".join(f"{line}\n" for line in new.values()))
        lines: list[str | None] = list(old := self._lines(name))
        items = list(_items(name, old))
        wanted = {*new, *remove}
        copies = wanted - {item.record.key for item in items}
        for item in items:
            key = item.record.key
            if key in wanted or (copies and (key := as_copy(item.record).key) in copies):
                lines[item.lines.start : item.lines.stop] = [new.pop(key, None)] + [None] * len(item.lines[1:])
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        return write_private(path, "".join(f"{line}\n" for line in [*lines, *new.values()] if line is not None))

    def _lines(self, name: str) -> list[str]:
        path = self.folder / name
        if not path.exists():
            return ["---", f"indwell: {VERSION}", "---", ""] if name in FILES.values() else []
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MiB. Split it.")
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        if (head := _FRONT_MATTER.match(text)) and (version := _VERSION.search(head[0])) and int(version[1]) > VERSION:
            raise Unavailable(f"{path} was written by a newer Indwell. Upgrade Indwell.")
        return text.removesuffix("\n").split("\n")


def as_copy(record: Record) -> Record:
    """A line whose id belongs to a line in another file is known by its words, as a typed one is."""
    return replace(record, key=key_of(record.file, record.text))


def _append(path: Path, text: str) -> None:
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 1))
        unwritten = (b"" if file.read() in (b"", b"\n") else b"\n") + text.encode()
        try:
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)  # Half a line would read as another fact.
            raise


def _line(record: Record) -> str:
    box = {"task": "[ ] ", "done": "[x] "}.get(record.kind, "")
    origin = [record.time.isoformat()] if record.time else []
    origin += ["from", *record.sources] if record.sources else []
    text = _MARKUP.sub(r"\\\g<0>", record.text)
    return f"- {box}{text}{' %%' + ' '.join(origin) + '%%' if origin else ''} ^{record.key}"


def _blocks(lines: Sequence[str]) -> Iterator[range]:
    """Each list item, table row or paragraph. In a list, only an indented line continues an item."""
    head = _FRONT_MATTER.match("\n".join(lines[:200]) + "\n")
    start = None
    for index in range(head[0].count("\n") if head else 0, len(lines) + 1):
        line = lines[index] if index < len(lines) else ""
        blank = _BREAK.fullmatch(line)
        opens = _BULLET.match(line) or line.startswith("|")
        if start is not None and (blank or opens or (_BULLET.match(lines[start]) and line[0].strip())):
            yield range(start, index)
            start = None
        if start is None and not blank:
            start = index


def _items(name: str, lines: Sequence[str]) -> Iterator[_Item]:
    kind, seen = _KINDS.get(name.lower(), "note"), set[str]()
    for block in _blocks(lines):
        text = " ".join(lines[block.start : block.stop])
        bullet, comment, marked = _BULLET.match(text), _COMMENT.search(text), _KEY.search(text)
        text = _KEY.sub("", _COMMENT.sub("", text[bullet.end() if bullet else 0 :]))
        text = " ".join(regex.sub(r"\\([\\\[<^%])", r"\1", text).replace("\0", "").split())[:MAX_TEXT_CHARACTERS]
        # A line that was typed, or copied along with its id, is known by its words.
        key = marked["key"] if marked and marked["key"] not in seen else key_of(name, text)
        while key in seen:  # The same words again.
            key = key_of(key)
        seen.add(key)
        record = Record(kind, text, key, role="" if kind in ("note", "summary") else "user", file=name)
        if kind == "task" and bullet and (bullet["box"] or " ") in "xX-":
            record = replace(record, kind="done")
        if comment:
            record = replace(record, sources=tuple((comment["sources"] or "").split()))
            with suppress(ValueError):
                if (time := datetime.fromisoformat(comment["time"] or "")).year in YEARS:
                    record = replace(record, time=time)
        if text:
            yield _Item(block, record)
