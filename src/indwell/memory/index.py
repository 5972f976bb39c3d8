"""Everything that search needs, as arrays in memory, one place for each row of the store.

Terms are kept here and not in FTS5: ranking needs each term's neighbours, and FTS5 holds on to deleted words.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from indwell.memory.records import Author, Kind
from indwell.models.encoders import Vectors

Mask = NDArray[np.bool_]
Ints = NDArray[np.intp]
ASKS, FIRST_PERSON, TELLS_TIME, NAMES_SOMETHING = 1, 2, 4, 8
_KINDS, _ROLES = get_args(Kind), get_args(Author)
_FLAGS = [(name, np.bool_) for name in ("alive", "embedded", "story")]
_CODES = [
    (name, np.int32)
    for name in ("kind", "role", "marks", "length", "new_terms", "speaker", "character", "session", "day")
]
NO_DAY = 0


@dataclass(frozen=True, slots=True)
class Entry:
    row: int
    kind: Kind
    role: Author
    speaker: str
    character: str
    conversation: str
    story: bool
    day: int
    marks: int
    terms: bytes


def hashed(terms: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(term.encode()) or 1 for term in dict.fromkeys(terms)], np.uint32)


@dataclass(frozen=True)
class Order:
    """A session is one day of one conversation. Row 0 stands for "none"."""

    before: Ints
    after: Ints
    position: Ints


class Index:
    def __init__(self, vector_size: int) -> None:
        self.size = 1
        self.speakers: dict[str, int] = {"": 0}
        self._characters: dict[str, int] = {"": 0}
        self._sessions: dict[tuple[str, int], int] = {("", NO_DAY): 0}
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(1, kind) for name, kind in _FLAGS + _CODES}
        self._vectors = np.zeros((1, vector_size), np.float32)
        self._terms = np.zeros(0, np.uint32)
        self._owners = np.zeros(0, np.int32)
        self._seen = np.array([2**32 - 1], np.uint32)
        """Every term so far, in order, ending with one that none can pass."""

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    @property
    def vectors(self) -> Vectors:
        return self._vectors[: self.size]

    @cached_property
    def order(self) -> Order:
        rows = np.flatnonzero(self["alive"] & (self["session"] > 0))
        rows = rows[np.argsort(self["session"][rows], kind="stable")]
        joined = np.diff(self["session"][rows], prepend=0) == 0
        later = np.flatnonzero(joined)
        before, after, position = np.zeros((3, self.size), np.intp)
        before[rows[later]], after[rows[later - 1]] = rows[later - 1], rows[later]
        places = np.arange(len(rows))
        position[rows] = places - np.maximum.accumulate(np.where(joined, 0, places))
        return Order(before, after, position)

    def of_kind(self, *kinds: Kind) -> Mask:
        return np.asarray(self["alive"] & np.isin(_KINDS, kinds)[self["kind"]])

    def spoken_by(self, role: Author) -> Mask:
        return np.asarray(self["role"] == _ROLES.index(role))

    def known_to(self, character: str) -> Mask:
        """A character knows its own conversations, and all that belongs to none."""
        return np.asarray((self["character"] == 0) | (self["character"] == self._characters.get(character, 0)))

    def holding(self, term: str) -> Ints:
        return np.asarray(self._owners[self._terms == hashed([term])[0]], np.intp)

    def count_held(self, terms: Iterable[str]) -> Ints:
        """How many of the terms each row holds."""
        holds = np.zeros(len(self._terms), np.bool_)
        for term in hashed(terms):
            holds |= self._terms == term
        return np.bincount(self._owners[holds], minlength=self.size)

    def put(self, entries: Sequence[Entry]) -> None:
        if not entries:
            return
        rows = np.array([entry.row for entry in entries])
        self.remove(rows[rows < self.size])
        self._grow(int(rows.max()) + 1)
        terms = np.frombuffer(b"".join(entry.terms for entry in entries), np.uint32)
        owners = np.repeat(rows.astype(np.int32), [len(entry.terms) // 4 for entry in entries])
        distinct, first_at = np.unique(terms, return_index=True)
        new = self._seen[np.searchsorted(self._seen, distinct)] != distinct
        self._seen = np.sort(np.concatenate([self._seen, distinct[new]]), kind="stable")
        values: dict[str, Any] = {
            name: [getattr(entry, name) for entry in entries] for name in ("story", "day", "marks")
        }
        values |= {
            "alive": True,
            "length": np.bincount(owners, minlength=self.size)[rows],
            "new_terms": np.bincount(owners[first_at[new]], minlength=self.size)[rows],
            "kind": [_KINDS.index(entry.kind) for entry in entries],
            "role": [_ROLES.index(entry.role) for entry in entries],
            "speaker": [self.speakers.setdefault(entry.speaker, len(self.speakers)) for entry in entries],
            "character": [self._characters.setdefault(entry.character, len(self._characters)) for entry in entries],
            "session": [self._session_of(entry) for entry in entries],
        }
        for name, column in values.items():
            self._columns[name][rows] = column
        self._terms, self._owners = np.concatenate([self._terms, terms]), np.concatenate([self._owners, owners])
        self.__dict__.pop("order", None)

    def embed(self, rows: Sequence[int], vectors: NDArray[Any]) -> None:
        self._vectors[rows], self._columns["embedded"][rows] = vectors, True

    def remove(self, rows: Ints) -> None:
        if len(rows):
            self["alive"][rows], self["embedded"][rows], self._vectors[rows] = False, False, 0
            kept = self["alive"][self._owners]
            self._terms, self._owners = self._terms[kept], self._owners[kept]
            self.__dict__.pop("order", None)

    def _session_of(self, entry: Entry) -> int:
        if entry.kind != "turn" and not (entry.kind == "note" and entry.conversation):
            return 0
        return self._sessions.setdefault((entry.conversation, entry.day), len(self._sessions))

    def _grow(self, size: int) -> None:
        if size > len(self._vectors):
            # Untouched zeros take no memory.
            def larger(array: NDArray[Any]) -> NDArray[Any]:
                grown = np.zeros((2 * size, *array.shape[1:]), array.dtype)
                grown[: self.size] = array[: self.size]
                return grown

            self._vectors = larger(self._vectors)
            self._columns = {name: larger(column) for name, column in self._columns.items()}
        self.size = max(self.size, size)
