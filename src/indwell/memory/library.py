"""The vault, the store and the index as one. Every change goes through here, in that order. One thread owns it."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from sqlite3 import OperationalError

import numpy as np

from indwell.errors import BadInput, IndwellError
from indwell.memory.facts import fingerprint
from indwell.memory.index import Mask
from indwell.memory.indexer import Embeds, Indexer
from indwell.memory.lexicon import Lexicon
from indwell.memory.ranking import Query, best, read_query, score
from indwell.memory.records import Record
from indwell.memory.store import AMONG, Store
from indwell.memory.vault import FILES, Vault, as_copy
from indwell.models.encoders import Reader, Vectors

VAULT_NAME = "vault"
MAX_PINNED_CHARACTERS = 1000
"""They are part of every prompt."""
FRESH_RECORDS = 32
"""A search first embeds a backlog this small."""


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float
    likeness: float


@dataclass
class Changes:
    """What a live conversation has to know of."""

    texts: dict[str, str] = field(default_factory=dict)
    """By key, for what was rewritten; empty for what is gone."""
    pinned: list[Record] | None = None


class Library:
    def __init__(self, folder: Path, language: str, embedder: Embeds | None, reader: Reader | None = None) -> None:
        self.reader = reader
        self.lexicon = Lexicon(language)
        self.store = Store(folder)
        self.vault = Vault(folder / VAULT_NAME)
        self.changes = Changes()
        self.unreadable: dict[str, IndwellError] = {}
        """Vault files whose last readable state still stands."""
        self.folder = folder
        self._embedder = embedder
        self._indexer: Indexer | None = None
        self._stamps: dict[str, tuple[int, ...]] | None = None
        self._moving = folder / ".moving"
        """While it exists, a line that is in two files may be half moved, and not the user's copy."""
        for scratch in folder.glob(".restoring-*"):  # Left by a crash.
            shutil.rmtree(scratch)

    @property
    def indexer(self) -> Indexer:
        """Loaded at first use, so that a large memory does not delay the start."""
        self._indexer = self._indexer or Indexer(self.folder, self.store, self.lexicon, self._embedder)
        return self._indexer

    def close(self) -> None:
        if self._indexer:
            self._indexer.close()
        self.store.close()

    def get(self, name: str) -> Record:
        """By its key, or by an id that only one record has."""
        found = self.store.with_keys([name]) or self.store.find("id = ? AND id != '' LIMIT 6", name)
        if len(found) > 1:
            keys = ", ".join(record.key for record in found)
            raise BadInput(f"Several memories have that id. Give a key instead: {keys}.", code="ambiguous_id")
        if not found:
            raise BadInput("There is no memory with that id. Search for it again.", code="not_found")
        return found[0]

    def pinned(self) -> list[Record]:
        """As many as fit the prompt; more can be typed into the vault."""
        kept, room = [], MAX_PINNED_CHARACTERS
        for record in self.store.find("kind = 'pinned' ORDER BY row"):
            if (room := room - len(record.text)) >= 0:
                kept.append(record)
        return kept

    def query(self, text: str) -> Query:
        return read_query(text, self.indexer.index, self.lexicon, date.today())

    def search(self, query: Query, count: int, among: Mask, *, favoured: Mask | None = None) -> list[Hit]:
        """Half as many again come from the `favoured`, if any are given."""
        indexer, index = self.indexer, self.indexer.index
        if indexer.backlog <= FRESH_RECORDS:
            indexer.embed_some(FRESH_RECORDS)
        likeness = np.zeros(index.size, np.float32)
        if indexer.embedder:
            likeness = index.vectors @ indexer.embedder.embed([query.text])[0]
        scores = score(index, query, likeness)
        rows = best(scores, among, count) + ([] if favoured is None else best(scores, favoured, count // 2))
        return list(map(Hit, self.store.at(rows), scores[rows].tolist(), likeness[rows].tolist()))

    def likeness(self, texts: Sequence[str], others: Sequence[str]) -> Vectors:
        """The cosine of each with each."""
        if not self._embedder:
            return np.zeros((len(texts), len(others)), np.float32)
        vectors = self._embedder.embed([*texts, *others])
        return vectors[: len(texts)] @ vectors[len(texts) :].T

    def holding_most(self, terms: Iterable[str], count: int, among: Mask) -> list[Record]:
        """Those with the most of the terms, and of them the newest."""
        held = self.indexer.index.count_held(terms)
        rows = np.flatnonzero(among & (held > 0))[::-1]
        return self.store.at(rows[np.argsort(-held[rows], kind="stable")[:count]].tolist())

    def write(self, put: Sequence[Record] = (), forget: Collection[str] = ()) -> list[Record]:
        """Add or replace records, and remove others for good. Returns the records as they are kept."""
        self.store.check_writable()
        put = [_placed(record) for record in put]
        known = {record.key: record for record in self.store.with_keys([*forget, *(record.key for record in put)])}
        additions, removals = defaultdict[str, list[Record]](list), defaultdict[str, set[str]](set)
        for record in put:
            additions[record.file].append(record)
        places = {record.key: record.file for record in put}
        for old in known.values():
            if places.get(old.key) != old.file:
                removals[old.file].add(old.key)
        if any(old.file and places.get(key) not in (None, "", old.file) for key, old in known.items()):
            self._moving.touch(0o600)
        # A line that moves is added first: a crash may then leave it twice, but never nowhere.
        for name in filter(None, [*(additions.keys() - removals.keys()), *removals]):
            if name in self.unreadable:
                raise self.unreadable[name]
            only_adds = not removals.get(name) and all(
                record.key not in known or known[record.key].file != name for record in additions.get(name, [])
            )
            if self._stamps:
                self._stamps.pop(name, None)
            self.vault.change(name, additions.get(name, []), removals.get(name, ()), only_adds=only_adds)
        self._moving.unlink(missing_ok=True)
        self._commit(put, forget)
        if self._stamps is not None:
            touched = filter(None, [*additions, *removals])
            self._stamps |= {name: self.vault.stamp(self.vault.folder / name) for name in touched}
        return put

    def scrub(self) -> None:
        for draft in self.vault.folder.rglob(".*.draft"):  # Left by a crash.
            draft.unlink()
        with suppress(OperationalError):  # With no room for a copy, the zeroing has to do until the next time.
            self.store.scrub()

    def sync_vault(self) -> None:
        """Take up whatever was edited, added or deleted there."""
        if self.store.read_only:
            return
        if not self.vault.folder.exists():
            self._restore_vault()
        if (stamps := self.vault.stamps()) == self._stamps:
            return
        stored = {name for [name] in self.store.query("SELECT DISTINCT file FROM records WHERE file != ''")}
        stale = {name for name in stamps.keys() | stored if stamps.get(name, ()) != (self._stamps or {}).get(name)}
        self.unreadable = {name: error for name, error in self.unreadable.items() if name in stamps.keys() - stale}
        lines: list[Record] = []
        for name in sorted(stale):
            try:
                lines += self.vault.read(name)
            except IndwellError as error:
                self.unreadable[name] = error
        before = {
            old.key: old for old in self.store.find(f"file != '' AND file {AMONG}", stale - self.unreadable.keys())
        }
        elsewhere = {old.key: old for old in self.store.with_keys({line.key for line in lines} - before.keys())}
        known, found = before | elsewhere, _by_key(lines, before, elsewhere)
        if self._moving.exists():
            self._undo_moves(
                [line for line in lines if line.file != found.get(line.key, known.get(line.key, line)).file]
            )
            self.sync_vault()
            return
        read = [_updated(known[key], record) if key in known else record for key, record in found.items()]
        put, gone = [record for record in read if record != known.get(record.key)], before.keys() - found.keys()
        if put or gone:
            self._commit(put, gone)
        if gone or any(record.key in known and record.text != known[record.key].text for record in put):
            self.scrub()
        self._stamps = stamps

    def _undo_moves(self, copies: Sequence[Record]) -> None:
        for name in set(FILES.values()).intersection(copy.file for copy in copies):
            self.vault.change(name, [], {copy.key for copy in copies if copy.file == name}, only_adds=False)
        self._moving.unlink()

    def _restore_vault(self) -> None:
        """Nobody edits by removing the whole folder, so it is written again. It appears only once it is whole."""
        draft = Vault(self.folder / f".{VAULT_NAME}")
        files: dict[str, list[Record]] = {name: [] for name in FILES.values()}
        for record in self.store.find("file != '' ORDER BY row"):
            files.setdefault(record.file, []).append(record)
        draft.folder.mkdir(0o700, exist_ok=True)
        for name, records in files.items():
            draft.change(name, records, (), only_adds=False)
        draft.folder.rename(self.vault.folder)

    def _commit(self, put: Sequence[Record], forget: Collection[str]) -> None:
        indexer = self.indexer
        old = self.store.select(f"key {AMONG}", [*forget, *(record.key for record in put)])
        new = {record.key: record for record in put}
        # Drawing a turn's facts changes nothing that is searched.
        same = {row for row, was in old.items() if was.key in new and replace(was, distilled=True) == new[was.key]}
        indexer.remove(old.keys() - same)
        prints = {fingerprint(was) for was in old.values() if was.key not in new} - {""}
        written = self.store.write(put, [*forget, *prints], map(fingerprint, put))
        indexer.apply(old.keys() - same, {row: record for row, record in written.items() if row not in same})
        for was in old.values():
            if (text := new[was.key].text if was.key in new else "") != was.text:
                self.changes.texts[was.key] = text
        if any(record.kind == "pinned" for record in (*old.values(), *put)):
            self.changes.pinned = self.pinned()


def _placed(record: Record) -> Record:
    file = FILES.get(record.kind, record.file if record.kind == "note" else "")
    if record.file.lower() == file.lower():
        file = record.file
    return replace(record, file=file, text=" ".join(record.text.split())) if file else record


def _by_key(lines: Sequence[Record], before: dict[str, Record], elsewhere: Collection[str]) -> dict[str, Record]:
    """An id stays with its file while that has the line, or a copied file would take the facts along when deleted."""
    homes = dict.fromkeys(elsewhere, "")
    homes |= {line.key: line.file for line in lines if line.key in before and before[line.key].file == line.file}
    for line in sorted(lines, key=lambda line: line.kind == "note"):
        homes.setdefault(line.key, line.file)
    return {each.key: each for each in (line if homes[line.key] == line.file else as_copy(line) for line in lines)}


def _updated(old: Record, read: Record) -> Record:
    """A line does not hold everything that is known of its record."""
    origin = {"time": read.time or old.time, "sources": read.sources or old.sources}
    return old.edited(kind=read.kind, text=read.text, file=read.file, **origin)
