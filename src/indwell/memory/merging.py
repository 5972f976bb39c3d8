"""Taking in records from elsewhere, without bringing back what was forgotten on either side."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import regex

from indwell.errors import BadInput
from indwell.memory.distilling import believe
from indwell.memory.facts import Statement, fingerprint
from indwell.memory.forgetting import forget
from indwell.memory.library import Library
from indwell.memory.records import Record

_KEY = regex.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Merged:
    added: int
    known: int
    forgotten: int
    """Those left out because they were forgotten here."""


def merge(library: Library, records: Sequence[Record], their_forgotten: Collection[str] = ()) -> Merged:
    """Where both sides have a record, the later edit stands."""
    library.store.check_writable()
    store, theirs = library.store, {record.key: record for record in records}
    written_to_vault = [key for record in records if record.kind != "turn" for key in record.sources]
    if not all(map(_KEY.fullmatch, [*theirs, *written_to_vault])):
        raise BadInput("A key is not one of Indwell's. Export the memories again.")
    dead = store.forgotten()
    only_dead_here = dead.difference(their_forgotten)
    if held := store.with_keys(their_forgotten):
        # If nothing is left of a turn that was cut here, their copy holds just what was cut.
        dead |= {turn.key for turn in store.find("kind = 'turn' AND edited_at > 0")}
        forget(library, held, spare=theirs)
    ours = {record.key: record for record in store.with_keys(theirs)}
    new = [
        record
        for key, record in theirs.items()
        if key not in ours and key not in dead and only_dead_here.isdisjoint(record.sources)
    ]
    edited = [replace(theirs[key], file=own.file) for key, own in ours.items() if _is_later_edit(theirs[key], own)]
    # Facts from two machines may contradict each other, so each is weighed against those here.
    weighed = {r.key: r for r in new if r.kind == "fact"} if store.find("kind = 'fact' LIMIT 1") else {}
    alive_here = {fingerprint(record) for record in store.find("file != ''")}
    library.write(
        [*edited, *(record for record in new if record.key not in weighed)], set(their_forgotten) - alive_here
    )
    for fact in weighed.values():
        believe(library, fact, Statement(fact.text, lasting=True))
    if told_on_both := [record for record in new if fingerprint(record) in only_dead_here]:
        forget(library, told_on_both)
    elif edited:
        library.scrub()
    added = len(new) - len(told_on_both)
    return Merged(added, len(ours), len(theirs) - len(ours) - added)


def _is_later_edit(theirs: Record, ours: Record) -> bool:
    return theirs.edited_at > ours.edited_at and (theirs.text, theirs.kind) != (ours.text, ours.kind)
