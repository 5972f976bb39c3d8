"""What is taken from a card, whichever version it is. Instructions and scripts are never read, only reported."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from indwell.errors import BadInput
from indwell.packs.cards.fields import Fields, Reading
from indwell.packs.manifest import MAX_NAME_CHARACTERS, id_from


@dataclass(frozen=True)
class Asset:
    kind: str
    name: str
    address: str


@dataclass(frozen=True)
class Card:
    name: str
    nickname: str
    author: str
    version: str
    licence: str
    creator_notes: str
    description: str
    personality: str
    scenario: str
    examples: str
    greetings: list[str]
    lore: list[Fields]
    assets: list[Asset]


def read_card(document: Any, file_stem: str, reading: Reading, notes: list[str]) -> Card:
    top = Fields(document[0] if isinstance(document, list) and len(document) == 1 else document, reading)
    # V2 and V3 may repeat the V1 fields at the top, sometimes filled with a plea to upgrade.
    data = top.table("data") if top.raw("data") else top
    name = data.line("name", "char_name") or top.line("name", "char_name")
    first = data.text("first_mes", "char_greeting", "greeting")
    book = data.raw("character_book")
    card = Card(
        name=(name or Fields({"name": file_stem}, reading).line("name") or "Character")[:MAX_NAME_CHARACTERS].strip(),
        nickname=data.line("nickname")[:MAX_NAME_CHARACTERS].strip(),
        author=data.text("creator").partition("\n")[0],
        version=data.line("character_version"),
        licence=data.line("license", "licence") or data.table("extensions").table("risuai").line("license"),
        creator_notes=data.text("creator_notes", "creatorcomment"),
        description=data.text("description", "char_persona", "context"),
        personality=data.text("personality", separator=", "),
        scenario=data.text("scenario", "world_scenario"),
        examples=data.text("mes_example", "example_dialogue"),
        greetings=_greetings([first, *data.texts("alternate_greetings")]),
        lore=data.tables("character_book") if _lists_entries(book) else data.table("character_book").tables("entries"),
        assets=_assets(data, reading),
    )
    has_text = card.description or card.personality or card.scenario or card.examples or card.greetings
    if not has_text and not (name and top.raw("spec")):
        raise BadInput("This file describes no character. Choose a Character Card with a description or a greeting.")
    if not name:
        notes.append(f"The card has no name, so the character is called {card.name}, after the file.")
    if discarded := _instructions(data) or _instructions(top):
        notes.append(f"Discarded, because a card may not instruct the engine or run code: {', '.join(discarded)}.")
    if data.raw("group_only_greetings"):
        notes.append("Greetings for group chats were dropped.")
    return card


def slug(name: str, fallback: str) -> str:
    """Safe and easy to type everywhere. Letters that ASCII cannot spell become a hash, so that such names differ."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    text = id_from("-".join(re.findall(r"[a-z0-9]+", letters))[:32])
    if text and not any(c.isalpha() and not c.isascii() for c in letters):
        return text
    return f"{text or fallback}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"


def _lists_entries(book: Any) -> bool:
    return isinstance(book, list) and Fields(book[0], Reading()).raw("entries") is None


def _greetings(texts: list[str]) -> list[str]:
    # One card site writes a timestamp in place of an empty list.
    return list(dict.fromkeys(text for text in texts if text and not text.isdigit()))


def _assets(data: Fields, reading: Reading) -> list[Asset]:
    # RisuAI's V2 cards list their sprites as pairs of a name and base64.
    pairs = data.table("extensions").table("risuai").raw("emotions")
    older = [
        Fields({"type": "emotion", "name": pair[0], "uri": pair[1] if ":" in pair[1] else f"data:,{pair[1]}"}, reading)
        for pair in (pairs if isinstance(pairs, list) else [])
        if isinstance(pair, list) and len(pair) > 1 and isinstance(pair[1], str)
    ]
    # An address may be a whole picture, which must not count as text.
    return [
        Asset(asset.line("type").lower(), asset.line("name"), address.strip())
        for asset in data.tables("assets") + older
        if isinstance(address := asset.raw("uri"), str)
    ]


def _instructions(data: Fields) -> list[str]:
    extensions = data.table("extensions")
    depth_prompt = extensions.raw("depth_prompt")
    found = {
        "the system prompt": data.raw("system_prompt"),
        "the post-history instructions": data.raw("post_history_instructions"),
        "the depth prompt": isinstance(depth_prompt, str) or extensions.table("depth_prompt").raw("prompt"),
        "scripts": extensions.raw("regex_scripts", "TavernHelper_scripts", "tavern_helper", "scripts")
        or extensions.table("risuai").raw("customScripts", "triggerscript", "virtualscript"),
    }
    return [what for what, value in found.items() if value]
