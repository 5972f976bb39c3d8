"""Keeps the index in step with the store, and saves what is slow to work out. That file may be deleted at any time."""

import sqlite3
import zlib
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import regex

from indwell.languages import words_of
from indwell.memory.facts import fingerprint, slots_of
from indwell.memory.index import ASKS, FIRST_PERSON, NAMES_SOMETHING, NO_DAY, TELLS_TIME, Entry, Index, hashed
from indwell.memory.lexicon import Lexicon
from indwell.memory.records import BELIEFS, Record, on_the_wall
from indwell.memory.store import AMONG, Rows, Store, connect
from indwell.models.encoders import Vectors

FILE_NAME = "index.db"
VERSION = 1
"""Raise it when terms are worked out differently; older files are then built again."""
LOAD_ROWS = 4096
_TABLE = "CREATE TABLE IF NOT EXISTS entries (row INTEGER PRIMARY KEY, marks INTEGER, terms BLOB, vector BLOB)"
_NAME = regex.compile(r"\p{Ll} \p{Lu}\p{Ll}|[\"“]")


class Embeds(Protocol):
    name: str
    size: int

    def embed(self, texts: Sequence[str]) -> Vectors: ...


class Indexer:
    def __init__(self, folder: Path, store: Store, lexicon: Lexicon, embedder: Embeds | None) -> None:
        """Without an embedder, or for a store that is not ours to change, nothing is saved."""
        self.embedder = embedder
        self.index = Index(embedder.size if embedder else 0)
        self._store = store
        self._lexicon = lexicon
        self._path = folder / FILE_NAME
        self._db: sqlite3.Connection | None = None
        saved: dict[int, tuple[int, bytes]] = {}
        if not store.read_only:
            try:
                if embedder:
                    saved = self._open(f"{VERSION} {lexicon.code} {embedder.name}")
                elif self._path.exists():
                    self._db = connect(self._path)  # To remove entries, which would otherwise outlast an edit.
            except (sqlite3.Error, OSError):
                self._discard()
        self._load(saved)

    @property
    def backlog(self) -> int:
        """How many records have no vector yet. They are found by their words meanwhile."""
        return int((self.index["alive"] & ~self.index["embedded"]).sum()) if self.embedder else 0

    def close(self) -> None:
        if self._db:
            self._db.close()

    def remove(self, rows: Collection[int]) -> None:
        """Call this before the store changes, so that a crash leaves an entry missing and never stale."""
        self._save("DELETE FROM entries WHERE row = ?", [(row,) for row in rows])

    def apply(self, removed: Collection[int], written: Rows) -> None:
        self.index.remove(np.array(list(removed), np.intp))
        entries = [self._entry(row, record) for row, record in written.items()]
        self.index.put(entries)
        if self.embedder:
            self._save("REPLACE INTO entries VALUES (?, ?, ?, NULL)", [(e.row, e.marks, e.terms) for e in entries])

    def embed_some(self, count: int) -> None:
        """The newest first."""
        rows = np.flatnonzero(self.index["alive"] & ~self.index["embedded"])[-count:].tolist()
        if self.embedder and rows:
            vectors = self.embedder.embed([record.text for record in self._store.at(rows)]).astype(np.float16)
            self.index.embed(rows, vectors)
            self._save("UPDATE entries SET vector = ? WHERE row = ?", zip(map(bytes, vectors), rows, strict=True))

    def _entry(self, row: int, record: Record) -> Entry:
        words, known = words_of(record.text), self._lexicon.words
        terms = self._lexicon.stems(words)
        if record.kind in (*BELIEFS, "outdated"):
            terms += [
                *self._lexicon.read(record.text).implied,
                *slots_of(record.text, self._lexicon),
                fingerprint(record),
            ]
        marks = (
            ASKS * record.text.endswith("?")
            | FIRST_PERSON * (not known.first_person.isdisjoint(words))
            | TELLS_TIME * (not known.time_words.isdisjoint(words))
            | NAMES_SOMETHING * bool(_NAME.search(record.text))
        )
        facts = (record.kind, record.role, record.speaker, record.character, record.conversation, record.story)
        day = on_the_wall(record.time).toordinal() if record.time else NO_DAY
        return Entry(row, *facts, day, marks, hashed(terms).tobytes())

    def _open(self, recipe: str) -> dict[int, tuple[int, bytes]]:
        self._db, stamp = connect(self._path), zlib.crc32(recipe.encode()) >> 1
        if self._db.execute("PRAGMA user_version").fetchone() != (stamp,):
            self._db.executescript(f"DROP TABLE IF EXISTS entries; {_TABLE}; PRAGMA user_version = {stamp}")
        self._db.execute("PRAGMA synchronous = OFF")  # It has to survive a killed process, and no more.
        return {row: (marks, terms) for row, marks, terms in self._db.execute("SELECT row, marks, terms FROM entries")}

    def _load(self, saved: dict[int, tuple[int, bytes]]) -> None:
        day_of = lru_cache(1024)(lambda time: on_the_wall(datetime.fromisoformat(time)).toordinal() if time else NO_DAY)
        columns = "row, kind, role, speaker, character, conversation, story, time"
        stored = self._store.query(f"SELECT {columns} FROM records")
        self.index.put([Entry(*each[:-1], day_of(each[-1]), *saved[each[0]]) for each in stored if each[0] in saved])  # type: ignore[call-arg]
        rows = {each[0] for each in stored}
        self.remove(saved.keys() - rows)
        if self._db and self.embedder:
            cursor = self._db.execute("SELECT row, vector FROM entries WHERE vector NOT NULL")
            while batch := cursor.fetchmany(LOAD_ROWS):
                vectors = np.frombuffer(b"".join(vector for _, vector in batch), np.float16)
                self.index.embed([row for row, _ in batch], vectors.reshape(len(batch), -1))
        self.apply([], self._store.select(f"row {AMONG}", rows - saved.keys()))

    def _save(self, statement: str, values: Iterable[tuple[Any, ...]]) -> None:
        try:
            if self._db:
                with self._db:
                    self._db.executemany(statement, values)
        except sqlite3.Error:
            self._discard()

    def _discard(self) -> None:
        """A damaged file, or one on a full disk, costs only the time to build it again."""
        self.close()
        self._db = None
        with suppress(OSError):
            self._path.unlink()
