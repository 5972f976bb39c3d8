"""The tables of a converted card's `pack.toml`, small enough for the loader to read."""

import json
from typing import Any, TypeVar

import tomlkit
from tomlkit.items import Array

from indwell.packs.cards.card import Card, slug
from indwell.packs.cards.lore import Entry
from indwell.packs.cards.persona import Persona
from indwell.packs.cards.pictures import EXPRESSIONS_BY_EMOTION, PORTRAIT, map_emotions
from indwell.packs.cards.report import Report
from indwell.packs.contents import MAX_TEXT_BYTES
from indwell.packs.manifest import SCHEMA_VERSION

_BUILT_IN_FACE_EMOTIONS = [emotion for emotion in EXPRESSIONS_BY_EMOTION if emotion != "angry"]
_MAX_CREDIT_CHARACTERS = 80
_MAX_DESCRIPTION_CHARACTERS = 200
_MAX_NOTES_CHARACTERS = 4000
_GREETING_BYTES = MAX_TEXT_BYTES // 8
_LORE_BYTES = MAX_TEXT_BYTES * 5 // 8

Item = TypeVar("Item")


def persona_file(language: str) -> str:
    return f"character.{language}.md"


def build_manifest(
    card: Card, language: str, persona: Persona, lore: list[Entry], expressions: list[str], report: Report
) -> dict[str, Any]:
    greetings, more_greetings = _within(card.greetings, _GREETING_BYTES)
    report.set_aside(more_greetings, "One greeting did not fit in the pack.", "{} greetings did not fit in the pack.")
    lore, more_lore = _within(lore + persona.lore, _LORE_BYTES)
    report.set_aside(
        [f"{', '.join(e['keys'])}: {e['text']}" for e in more_lore],
        "One lore entry did not fit in the pack.",
        "{} lore entries did not fit in the pack.",
    )
    emotions = map_emotions(expressions)
    tables: dict[str, Any] = {
        "schema_version": SCHEMA_VERSION,
        "character": _identity(card, report),
        "files": {language: persona_file(language)},
        "examples": persona.examples and {language: _one_per_line(persona.examples)},
        "greetings": greetings and {language: _one_per_line(greetings)},
        "emotions": {"available": list(emotions or _BUILT_IN_FACE_EMOTIONS)},
        "avatar": emotions and {"type": "sprites", "portrait": PORTRAIT, "emotions": emotions},
        "lore": lore,
    }
    return {name: table for name, table in tables.items() if table}


def _identity(card: Card, report: Report) -> dict[str, str]:
    notes = _shortened(card.creator_notes, _MAX_NOTES_CHARACTERS)
    report.set_aside([card.creator_notes] if notes != card.creator_notes else [], "The creator's notes were shortened.")
    values = {
        "id": slug(card.name, "character"),
        "name": card.name,
        "nickname": card.nickname,
        "description": _shortened(notes.partition("\n")[0], _MAX_DESCRIPTION_CHARACTERS),
        "author": _shortened(card.author, _MAX_CREDIT_CHARACTERS),
        "version": _shortened(card.version, _MAX_CREDIT_CHARACTERS),
        "licence": _shortened(card.licence, _MAX_CREDIT_CHARACTERS),
        "notes": notes,
    }
    return {key: value for key, value in values.items() if value}


def _one_per_line(items: list[Any]) -> Array:
    array = tomlkit.array()
    array.extend(items)
    return array.multiline(True)


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"


def _within(items: list[Item], room_bytes: int) -> tuple[list[Item], list[Item]]:
    kept: list[Item] = []
    rest: list[Item] = []
    for item in items:
        # Indented JSON is never shorter than the same values as TOML, and is far quicker to write.
        size = len(json.dumps(item, ensure_ascii=False, indent=4).encode()) + 8
        if size <= room_bytes:
            kept.append(item)
            room_bytes -= size
        else:
            rest.append(item)
    return kept, rest
