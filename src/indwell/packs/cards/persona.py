"""A card's descriptions and dialogue as a persona and examples that a small model can follow and has room for."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import regex
from pydantic import Field

from indwell.documents import Section, read_toml
from indwell.languages import shipped_languages, words_of
from indwell.languages.memory_words import load_memory_words
from indwell.packs.cards.card import Card
from indwell.packs.cards.dialogue import DialogueReader, spoken
from indwell.packs.cards.lore import Entry
from indwell.packs.cards.notation import plain_lines
from indwell.packs.cards.report import Report
from indwell.packs.character import MAX_PERSONA_CHARACTERS, Example

DEFAULT_LANGUAGE = "en"

_PASSAGE_CHARACTERS = 500
_ROOM_FOR_OPENING_AND_USER_NAME = 250
_ROOM_FOR_CONSTANT_LORE = 1500
_MAX_KEYS = 8
_MAX_PASSAGES_AS_LORE = 1000
_WEIGHTS = {"description": 4, "personality": 2, "scenario": 1, "samples": 1, "examples": 2}
_CHARACTER = re.compile(r"\{\{char\}\}|<bot>", re.IGNORECASE)
_SCENARIO_LINE = re.compile(r"^Scenario:.*", re.IGNORECASE | re.MULTILINE)
_PROPER_NOUN = regex.compile(r"(?<=[\p{Ll},;] )\p{Lu}\p{L}{2,}")


class _Wording(Section):
    opening: str
    personality: str
    scenario: str
    sample: str
    reader: dict[str, str] = Field(default_factory=dict)


class _Wordings(Section):
    languages: dict[str, _Wording]


@dataclass(frozen=True)
class Persona:
    text: str
    examples: list[Example]
    lore: list[Entry]
    """Passages that found no room, to be recalled when someone names what they are about."""


def detect_language(card: Card) -> str:
    words = words_of(" ".join([card.description, card.personality, card.scenario, *card.greetings[:1]])[:20_000])

    def score(code: str) -> tuple[int, bool]:
        common = load_memory_words(code).stop_words
        return sum(word in common for word in words), code == DEFAULT_LANGUAGE

    return max(shipped_languages(), key=score)


def write_persona(card: Card, language: str, lore: list[Entry], reader: DialogueReader, report: Report) -> Persona:
    wordings = read_toml(Path(__file__).with_name("wording.toml"), _Wordings).languages
    wording = wordings.get(language, wordings[DEFAULT_LANGUAGE])
    description = reader.read(card.description, among_prose=True)
    prose = plain_lines(description.prose.removeprefix(wording.opening))
    retold = partial(_retold, card=card, wording=wording, report=report)
    dialogue = reader.read(card.examples, among_prose=False)
    examples, samples = _speech(description.exchanges + dialogue.exchanges, dialogue.prose, report)
    parts = {
        "description": _passages("", _SCENARIO_LINE.sub(lambda line: retold(line[0]), prose)),
        "personality": _passages(wording.personality, plain_lines(card.personality)),
        "scenario": _passages(wording.scenario, retold(plain_lines(card.scenario))),
        "samples": [f"{wording.sample} {sample}\n" for sample in samples],
        "examples": [said + reply for said, reply in examples],
    }
    constant = sum(len(entry["text"]) + 2 for entry in lore if "constant" in entry)
    kept = _choose(parts, card.nickname or card.name, min(constant, _ROOM_FOR_CONSTANT_LORE))
    del parts["examples"]
    blocks = ["".join(texts[index] for index in sorted(kept[part])).strip() for part, texts in parts.items()]
    surplus = [text.strip() for part, texts in parts.items() for i, text in enumerate(texts) if i not in kept[part]]
    too_long = f"did not fit in the {MAX_PERSONA_CHARACTERS:,} characters that a persona may have."
    as_lore = "What names a person or thing became lore."
    report.set_aside(surplus, f"One passage {too_long} {as_lore}", f"{{}} passages {too_long} {as_lore}")
    more_examples = [_shown(example) for index, example in enumerate(examples) if index not in kept["examples"]]
    report.set_aside(more_examples, f"One example {too_long}", f"{{}} examples {too_long}")
    return Persona(
        text="\n\n".join(filter(None, [wording.opening, *blocks])),
        examples=[examples[index] for index in sorted(kept["examples"])],
        lore=_keyed(surplus[:_MAX_PASSAGES_AS_LORE], card, language),
    )


def _speech(exchanges: list[Example], loose: str, report: Report) -> tuple[list[Example], list[str]]:
    """The examples, and what the character says unasked. `loose` is example text that names no speaker."""
    # A small model copies its examples, and would spend its reply on actions that are never spoken.
    speech = [(spoken(said), spoken(reply)) for said, reply in exchanges]
    acted = [_shown(whole) for whole, said in zip(exchanges, speech, strict=True) if whole != said]
    report.set_aside(
        acted, "One example was cut down to its spoken words.", "{} examples were cut down to their spoken words."
    )
    if speech:
        report.set_aside([loose] if loose else [], "Example text that names no speaker was left out.")
    else:
        speech = [("", line) for line in loose.split("\n") if line]
    return [(said, reply) for said, reply in speech if said], [reply for said, reply in speech if not said]


def _retold(scenario: str, card: Card, wording: _Wording, report: Report) -> str:
    """Beside the character's name, "you" means the user, but after the opening a model takes it for itself."""
    name = rf"(?:{_CHARACTER.pattern}|{re.escape(card.name)})"
    addresses_model = re.search(
        rf"\buser\b|\b(?:are|as|re|is|play|called|named) {name}(?!['’])", scenario, re.IGNORECASE
    )
    if not wording.reader or addresses_model or not re.search(name, scenario, re.IGNORECASE):
        return scenario
    retold = scenario
    for phrase, replacement in wording.reader.items():
        retold = re.sub(rf"\b{phrase}\b".replace("'", "['’]"), replacement, retold, flags=re.IGNORECASE)
    report.set_aside([scenario] if retold != scenario else [], "The scenario now says {{user}} where it said 'you'.")
    return retold


def _shown(exchange: Example) -> str:
    return "\n".join(f"{who}: {text}" for who, text in zip(("{{user}}", "{{char}}"), exchange, strict=True) if text)


def _passages(label: str, text: str) -> list[str]:
    """Lines, the long ones cut between sentences. Each ends with what joins it to the next."""
    passages: list[str] = []
    for line in re.findall(r"[^\n]+\n*", f"{label} {text}".strip()) if text else ():
        passages.append("")
        for sentence in re.split(r"(?<=[.!?] )|(?<=[。！？])(?!\n)", line):
            for piece in _pieces(sentence):
                if passages[-1] and len(passages[-1] + piece) > _PASSAGE_CHARACTERS:
                    passages.append("")
                passages[-1] += piece
    return passages


def _pieces(sentence: str) -> list[str]:
    return re.findall(rf"(?s).{{1,{_PASSAGE_CHARACTERS}}}(?:\s+|\Z)|.{{1,{_PASSAGE_CHARACTERS}}}", sentence)


def _choose(parts: dict[str, list[str]], name: str, reserved: int) -> dict[str, set[int]]:
    """Which texts of each part fit. Every part has a share of the room, and the short ones pass on what they leave."""

    def cost(text: str) -> int:
        return max(len(text), len(_CHARACTER.sub("x" * len(name), text)))

    costs = {part: [cost(text) for text in texts] for part, texts in parts.items()}
    room = MAX_PERSONA_CHARACTERS - _ROOM_FOR_OPENING_AND_USER_NAME - reserved
    weight = sum(_WEIGHTS.values())
    kept: dict[str, set[int]] = {part: set() for part in parts}
    for part in sorted(parts, key=lambda part: sum(costs[part]) / _WEIGHTS[part]):
        share = room * _WEIGHTS[part] // weight
        weight -= _WEIGHTS[part]
        for index, size in enumerate(costs[part]):
            if size <= share:
                kept[part].add(index)
                share, room = share - size, room - size
            elif part not in ("examples", "samples"):
                break  # Prose with a gap in it would mislead.
    return kept


def _keyed(passages: list[str], card: Card, language: str) -> list[Entry]:
    ordinary = load_memory_words(language).stop_words | set(words_of(f"{card.name} {card.nickname}"))
    entries: list[Entry] = []
    for text in passages:
        if keys := [noun for noun in dict.fromkeys(_PROPER_NOUN.findall(text)) if noun.lower() not in ordinary]:
            entries.append({"keys": keys[:_MAX_KEYS], "text": text})
    return entries
