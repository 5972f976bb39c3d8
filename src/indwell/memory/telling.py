"""Saying a memory back. A small model would garble it or add to it, so the engine does this itself."""

import json
from collections.abc import Sequence
from datetime import date

import regex

from indwell.languages import words_of
from indwell.languages.memory_words import MemoryWords
from indwell.memory.facts import as_sentence
from indwell.memory.records import Record

Passage = tuple[Record, str]
"""A record, and the part of it that matters."""


def tell(passages: Sequence[Passage], words: MemoryWords) -> str:
    told = [_tell(record, as_sentence(text), words, first=not index) for index, (record, text) in enumerate(passages)]
    return " ".join(told)


def as_notes(passages: Sequence[Passage], words: MemoryWords) -> str:
    """For a model that answers from them."""
    lines = [words.phrases.prompt_recalled]
    for record, text in sorted(passages, key=lambda each: (each[0].kind == "pinned", each[0].moment)):
        origin = {"date": record.time and str(record.time.date()), "from": record.role or record.speaker}
        lines.append(
            json.dumps({key: value for key, value in origin.items() if value} | {"text": text}, ensure_ascii=False)
        )
    return "\n".join(lines)


def turned(text: str, words: MemoryWords) -> str:
    """With "my dog" as "your dog"."""
    if not words.turned:
        return text
    own = rf"\b(?:{'|'.join(sorted(words.turned, key=len, reverse=True))})\b(?!['-])"
    return regex.sub(own, lambda found: _turn(found[0], words), text, flags=regex.IGNORECASE)


def _turn(own: str, words: MemoryWords) -> str:
    return own if len(own) > 1 and own.isupper() else words.turned[own.lower()]  # "US" is a country.


def _tell(record: Record, text: str, words: MemoryWords, *, first: bool) -> str:
    phrases, said = words.phrases, words_of(text)
    if record.role == "assistant":
        return phrases.i_said.format(text=text)
    if record.role != "user":
        return (phrases.said if record.speaker else phrases.noted).format(speaker=record.speaker, text=text)
    turnable = words.turned and not words.stop_words.isdisjoint(said[:1]) and words.second_person.isdisjoint(said)
    if not turnable or text.endswith("?"):
        return phrases.quoted.format(text=text)
    text = turned(text[0].lower() + text[1:], words)
    text = regex.sub(r"(?<=[.!] )\p{Ll}", lambda found: found[0].upper(), text)
    if (day := record.moment.date()) != date.today() and words.relative_times.search(text):
        spoken = phrases.day.format(day=day.day, month=phrases.months.split()[day.month - 1])
        return phrases.told_on.format(day=spoken, text=text)
    return (phrases.told if first else phrases.also).format(text=text)
