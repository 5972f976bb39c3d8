"""Changing `pack.toml` while keeping its author's comments, spelling and unknown keys."""

from collections.abc import MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import AoT

from indwell.packs.manifest import LoreEntry
from indwell.packs.reading import key_of, manifest_from, parse_manifest

Json = dict[str, Any]
MERGED_BY_KEY = ("character", "emotions", "avatar")


def rewritten(text: str, changes: Json) -> str:
    """`changes` holds whole tables, except that those with fixed keys need name only the keys that change."""
    before = parse_manifest(text)[0].model_dump(mode="json")
    after = before | {name: before[name] | new if name in MERGED_BY_KEY else new for name, new in changes.items()}
    document = tomlkit.parse(text)
    _merge(document, before, after)
    return tomlkit.dumps(document)


def _merge(table: MutableMapping[str, Any], before: Json, after: Json) -> None:
    """Touches only what differs."""
    spelled = {key_of(key): key for key in reversed(list(table))}
    for key in before | after:
        old, new, written = before.get(key), after.get(key), spelled.get(key, key)
        if old == new:
            continue
        if new is None:
            table.pop(written, None)
        elif isinstance(new, dict) and isinstance(table.get(written), dict):
            _merge(table[written], old or {}, new)
        elif isinstance(new, dict):
            table[written] = _new_table(new, {} if written in table else old or {})
        elif key == "lore" and isinstance(table, tomlkit.TOMLDocument):
            table[written] = _lore(table.get(written), old or [], new)
        else:
            table[written] = _value(new)


def _new_table(values: Json, defaults: Json) -> Any:
    _merge(table := tomlkit.inline_table() if "backend" in values else tomlkit.table(), defaults, values)
    return table


def _value(value: Any) -> Any:
    if isinstance(value, list) and len(str(value)) > 100:
        (array := tomlkit.array()).extend(value)
        return array.multiline(True)
    return value


def _lore(written: Any, before: list[Json], after: list[Json]) -> AoT:
    defaults = LoreEntry(text="-").model_dump(mode="json") | {"text": None}
    tables: list[Any] = []
    unread: list[Any] = []  # The editor was never shown these, so they are not the editor's to drop.
    for table in written if isinstance(written, AoT) else ():
        (tables if manifest_from({"lore": [table.unwrap()]})[0].lore else unread).append(table)
    unchanged = {str(entry): table for entry, table in zip(before, tables, strict=False)}
    reused = [unchanged.pop(str(entry), None) for entry in after]
    entries = tomlkit.aot()
    for position, (entry, table) in enumerate(zip(after, reused, strict=True)):
        if table is None and position < len(tables) and str(before[position]) in unchanged:
            _merge(table := unchanged.pop(str(before[position])), before[position], entry)
        entries.append(table or _new_table(entry, defaults))
    for table in unread:
        entries.append(table)
    return entries
