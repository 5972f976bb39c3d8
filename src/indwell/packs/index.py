"""Listing packs from a new process, without reading again those that have not changed."""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from indwell.home import write_private
from indwell.packs.appearance import BUNDLED
from indwell.packs.contents import Contents
from indwell.packs.entry import Entry, ranked
from indwell.packs.library import folders_in
from indwell.packs.pack import Pack

INDEX_NAME = "pack-index.json"
Rows = dict[str, tuple[str, str, str | None, list[str]]]
"""Each pack's id, name, fault and warnings, by a digest of all that they depend on."""
_ROWS = TypeAdapter(Rows)


def listed(user_folder: Path) -> list[Entry]:
    """As `Library.all` lists them. The index only saves time, so one that cannot be read or written is no fault."""
    path, known = user_folder.with_name(INDEX_NAME), Rows()
    with suppress(OSError, ValidationError):
        known = _ROWS.validate_json(path.read_bytes())
    rules, rows = _rules_digest(), Rows()

    def entry_for(folder: Path, *, bundled: bool) -> Entry:
        contents = Contents(folder)
        if not (row := known.get(key := _digest(rules, folder.name, contents.signature))):
            pack = Pack(contents)
            row = (pack.id, pack.name, pack.fault, pack.warnings)
        entry = Entry(folder, row[0], row[1], bundled=bundled)
        entry.fault, entry.warnings = row[2:]
        rows[key] = row
        return entry

    own = [entry_for(folder, bundled=False) for folder in folders_in(user_folder)]
    entries = ranked(own, [entry_for(folder, bundled=True) for folder in folders_in(BUNDLED)])
    if rows != known:
        with suppress(OSError, ValueError):
            write_private(path, _ROWS.dump_json(rows))
    return entries


def _rules_digest() -> str:
    """Another version of Indwell may judge the same files differently."""
    files = Contents(Path(__file__).parent).files.values()
    return _digest([file for file in files if not file.name.endswith(".pyc")])


def _digest(*facts: object) -> str:
    return hashlib.blake2b(ascii(facts).encode(), digest_size=16).hexdigest()
