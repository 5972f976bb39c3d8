"""The database of everything remembered."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import datetime
from json import dumps
from pathlib import Path
from typing import Any

from indwell.errors import Unavailable
from indwell.memory.records import Record

FILE_NAME = "memory.db"
MIGRATIONS = [
    """
    CREATE TABLE IF NOT EXISTS records (
        row INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, text TEXT, key TEXT UNIQUE, id TEXT, speaker TEXT, role TEXT,
        time TEXT, conversation TEXT, character TEXT, body TEXT, sources TEXT, story INTEGER, interrupted INTEGER,
        dropped INTEGER, distilled INTEGER, file TEXT, made_at REAL, edited_at REAL
    );
    CREATE INDEX IF NOT EXISTS by_kind ON records (kind);
    CREATE INDEX IF NOT EXISTS by_conversation ON records (conversation);
    CREATE INDEX IF NOT EXISTS by_file ON records (file) WHERE file != '';
    CREATE INDEX IF NOT EXISTS undistilled ON records (row) WHERE kind = 'turn' AND role = 'user' AND NOT distilled;
    CREATE TABLE IF NOT EXISTS forgotten (key TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS conversations (character TEXT PRIMARY KEY, id TEXT, story INTEGER);
    """
]
"""The format's version is the number of these that have run."""
_FIELDS = [field.name for field in fields(Record)]
_COLUMNS = ", ".join(_FIELDS)
_PUT = (
    f"INSERT INTO records ({_COLUMNS}) VALUES ({', '.join('?' * len(_FIELDS))}) "
    f"ON CONFLICT (key) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _FIELDS)} RETURNING row"
)
AMONG = "IN (SELECT value FROM json_each(?))"
UNDISTILLED = "kind = 'turn' AND role = 'user' AND NOT distilled"
Rows = dict[int, Record]


def connect(path: Path, *, read_only: bool = False) -> sqlite3.Connection:
    if not read_only:
        path.touch(0o600)
    db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", timeout=10, uri=True, check_same_thread=False)
    # No write-ahead log: it would keep forgotten text, and need free space even for reading.
    db.executescript(f"PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA query_only = {int(read_only)}")
    return db


class Store:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._db = connect(self._path)
        [version] = self._db.execute("PRAGMA user_version").fetchone()
        self.read_only: bool = version > len(MIGRATIONS)
        if version < len(MIGRATIONS):
            self._migrate(version)

    def close(self) -> None:
        self._db.close()

    def check_writable(self) -> None:
        if self.read_only:
            message = f"{self._path} was written by a newer Indwell, so it is open read-only. Upgrade Indwell."
            raise Unavailable(message, code="memory_read_only")

    def select(self, condition: str = "TRUE", *values: Any) -> Rows:
        """A collection among the `values` goes with `AMONG` in the condition."""
        cursor = self._db.execute(f"SELECT row, {_COLUMNS} FROM records WHERE {condition}", _bound(values))
        return {row: _record(*columns) for row, *columns in cursor}

    def find(self, condition: str = "TRUE", *values: Any) -> list[Record]:
        return list(self.select(condition, *values).values())

    def with_keys(self, keys: Collection[str]) -> list[Record]:
        return self.find(f"key {AMONG}", keys)

    def at(self, rows: Sequence[int]) -> list[Record]:
        found = self.select(f"row {AMONG}", rows)
        return [found[row] for row in rows]

    def query(self, statement: str, *values: Any) -> list[Any]:
        return self._db.execute(statement, _bound(values)).fetchall()

    def forgotten(self, among: Collection[str] | None = None) -> set[str]:
        condition, values = ("TRUE", []) if among is None else (f"key {AMONG}", [among])
        return {key for [key] in self.query(f"SELECT key FROM forgotten WHERE {condition}", *values)}

    def write(self, put: Iterable[Record], forget: Collection[str], revive: Iterable[str]) -> Rows:
        """All of it or none, and on the disk when this returns."""
        with self._transaction():
            self.query(f"DELETE FROM records WHERE key {AMONG}", forget)
            self.query("INSERT OR IGNORE INTO forgotten SELECT value FROM json_each(?)", forget)
            written = {self._db.execute(_PUT, _values(record)).fetchone()[0]: record for record in put}
            self.query(f"DELETE FROM forgotten WHERE key {AMONG}", [*revive, *(each.key for each in written.values())])
        return written

    def scrub(self) -> None:
        """Deleted text is zeroed at once, but copies from earlier moves between pages stay until this."""
        for backup in self._path.parent.glob(f"{FILE_NAME}.v*.bak"):
            backup.unlink()
        self._db.execute("VACUUM")

    def conversation_of(self, character: str) -> tuple[str, bool] | None:
        """Its id, and whether it is a story."""
        rows = self.query("SELECT id, story FROM conversations WHERE character = ?", character)
        return (rows[0][0], bool(rows[0][1])) if rows else None

    def begin_conversation(self, character: str, conversation: str, *, story: bool) -> None:
        with self._transaction():
            self.query("REPLACE INTO conversations VALUES (?, ?, ?)", character, conversation, story)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.check_writable()
        with self._db:
            yield

    def _migrate(self, version: int) -> None:
        if self.query("SELECT 1 FROM sqlite_master"):
            backup = connect(self._path.with_name(f"{FILE_NAME}.v{version}.bak"))
            self._db.backup(backup)
            backup.close()
        steps = ";".join(MIGRATIONS[version:])
        self._db.executescript(f"BEGIN; {steps}; PRAGMA user_version = {len(MIGRATIONS)}; COMMIT")


def _bound(values: Sequence[Any]) -> list[Any]:
    return [value if isinstance(value, str | int | float) else dumps(list(value)) for value in values]


def _values(record: Record) -> list[Any]:
    stored = {"time": record.time and record.time.isoformat(), "sources": " ".join(record.sources)}
    return [stored[name] if name in stored else getattr(record, name) for name in _FIELDS]


def _record(*columns: Any) -> Record:
    stored = dict(zip(_FIELDS, columns, strict=True))
    stored["time"] = stored["time"] and datetime.fromisoformat(stored["time"])
    stored["sources"] = tuple(stored["sources"].split())
    for flag in ("story", "interrupted", "dropped", "distilled"):
        stored[flag] = bool(stored[flag])
    return Record(**stored)
