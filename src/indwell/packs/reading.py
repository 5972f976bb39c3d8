"""Reading `pack.toml` leniently: a bad field is dropped with a sentence, and the rest is kept."""

import tomllib
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from indwell.documents import culprit
from indwell.errors import BadInput
from indwell.packs.manifest import MANIFEST_NAME, SCHEMA_VERSION, Manifest

MAX_REPORTED = 20
_MAX_DEPTH = 5
_SHORTHANDS = {"files": "en", "greetings": "en", "examples": "en", "emotions": "available", "avatar": "type"}
Place = tuple[str | int, ...]


@lru_cache(maxsize=256)
def key_of(written: str) -> str:
    key = written.strip().lower()
    return {"schema-version": "schema_version", "case-sensitive": "case_sensitive", "license": "licence"}.get(key, key)


def parse_manifest(text: str) -> tuple[Manifest, list[str]]:
    """The manifest and its warnings. Raises only if it is not TOML, or is meant for a newer Indwell."""
    try:
        written = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{MANIFEST_NAME} is not valid TOML: {error}.{culprit(text, str(error))}") from error
    return manifest_from(written)


def manifest_from(written: dict[str, Any]) -> tuple[Manifest, list[str]]:
    warnings: list[str] = []
    table = _tidied(written, warnings, _MAX_DEPTH)
    _check_version(table.get("schema_version"), warnings)
    for name, key in _SHORTHANDS.items():
        if isinstance(table.get(name), str | list):
            table[name] = {key: table[name]}
    if isinstance(table.get("lore"), dict):
        table["lore"] = [table["lore"]]
    while True:
        try:
            return Manifest.model_validate(table), _abridged(warnings)
        except ValidationError as error:
            warnings += _drop_faults(table, error)


def _tidied(value: Any, warnings: list[str], depth: int) -> Any:
    if not depth or not isinstance(value, (list, dict)):
        return value
    if isinstance(value, list):
        return [_tidied(item, warnings, depth - 1) for item in value if not isinstance(item, str) or item.strip()]
    table: dict[str, Any] = {}
    for written, item in value.items():
        if (key := key_of(written)) in table:
            warnings.append(f"'{written}' is given twice in different spellings. Keep one.")
        else:
            table[key] = _tidied(item, warnings, depth - 1)
    return table


def _check_version(version: Any, warnings: list[str]) -> None:
    if version is None:
        warnings.append(f"schema_version is missing. Start {MANIFEST_NAME} with schema_version = {SCHEMA_VERSION}.")
    elif (major := str(version).strip().partition(".")[0][:9]).isdecimal() and int(major) > SCHEMA_VERSION:
        raise BadInput(f"Its schema_version is {major}, and this Indwell reads {SCHEMA_VERSION}. Update Indwell.")


def _drop_faults(table: dict[str, Any], error: ValidationError) -> list[str]:
    """Each fault takes the smallest part of the table that holds it."""
    faults: dict[Place, tuple[Any, str]] = {}
    for fault in error.errors(include_url=False):
        holder, place = _holder_of(table, fault["loc"])
        faults.setdefault(place, (holder, _sentence(fault)))
    # From the end, so that the positions in a list stay true.
    for place in sorted(faults, key=lambda place: place[-1] if isinstance(place[-1], int) else 0, reverse=True):
        del faults[place][0][place[-1]]
    return [sentence for _, sentence in faults.values()]


def _holder_of(table: dict[str, Any], location: Place) -> tuple[Any, Place]:
    holder: Any = table
    place = location[:1]
    for step in location[1:]:
        inner = holder[place[-1]]
        if isinstance(inner, dict):
            present = step in inner
        else:
            present = isinstance(inner, list) and isinstance(step, int) and step < len(inner)
        if not present:
            break
        holder, place = inner, (*place, step)
    return holder, place


def _sentence(fault: Any) -> str:
    steps = [str(step + 1 if isinstance(step, int) else step) for step in fault["loc"] if step != "[key]"]
    place = ".".join(steps)[:80]
    if fault["type"] == "extra_forbidden":
        return f"{place} is not a key that Indwell knows, so it is ignored. Check its spelling."
    if fault["type"] == "missing":
        return f"{place} is missing, so that entry is ignored. Add it."
    reasons = {
        "string_pattern_mismatch": "it may hold only letters, digits and dashes",
        "string_too_short": "it is empty",
        "tuple_type": "it should be a list",
        "model_type": "it should be a table",
        "dict_type": "it should be a table",
    }
    return f"{place} is ignored: {reasons.get(fault['type']) or fault['msg'].replace('Input', 'it', 1)}."


def _abridged(warnings: list[str]) -> list[str]:
    more = len(warnings) - MAX_REPORTED
    return warnings[:MAX_REPORTED] + [f"{MANIFEST_NAME} has {more} more faults."] * (more > 0)
