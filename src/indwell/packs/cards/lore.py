"""Lorebook entries as a pack's lore. A card's regular expressions are never run."""

import re
from collections import Counter
from typing import Any

from indwell.packs.cards.dialogue import DialogueReader, spoken
from indwell.packs.cards.fields import Fields
from indwell.packs.cards.notation import plain_lines
from indwell.packs.cards.report import Report, counted

Entry = dict[str, Any]

_DIRECTIVE = re.compile(r"^[ \t]*@@+(\w*).*\n?", re.MULTILINE)
_SLASHED = re.compile(r"/(.+)/[a-z]*")
_GROUPED = re.compile(r"\((?:\?:)?([^()]*)\)")
_LITERAL = re.compile(r"([\w '’.-]+?)(s\?)?")
_NEGATED_LOGIC = (1, 2)
_SHORT_ANSWER_WORDS = 8
_OUTCOMES = {
    "disabled": (
        "Disabled in the card, one lore entry was dropped.",
        "Disabled in the card, {} lore entries were dropped.",
    ),
    "directives": ("One lore entry lost its @@ directives.", "{} lore entries lost their @@ directives."),
    "patterns": (
        "One lore entry lost a key, because regular expressions are never run.",
        "{} lore entries lost a key, because regular expressions are never run.",
    ),
    "negated": (
        "One lore entry lost its 'unless' keys, which packs do not have.",
        "{} lore entries lost their 'unless' keys, which packs do not have.",
    ),
}


def convert_lore(book: list[Fields], reader: DialogueReader, report: Report) -> list[Entry]:
    counts: Counter[str] = Counter()
    entries: list[Entry] = []
    unreachable: list[str] = []
    for source in book:
        content = source.text("content")
        directives = _DIRECTIVE.findall(content)
        if not source.flag("enabled", default=True) or source.flag("disable") or "dont_activate" in directives:
            counts["disabled"] += 1
        elif text := _informative(_DIRECTIVE.sub("", content), reader):
            counts["directives"] += bool(directives)
            if triggers := _triggers(source, source.flag("constant") or "activate" in directives, counts):
                entries.append({**triggers, "text": text})
            else:
                unreachable.append(text)
    report.notes += [counted(counts[name], *sentences) for name, sentences in _OUTCOMES.items() if counts[name]]
    report.set_aside(unreachable, "One lore entry has no usable key.", "{} lore entries have no usable key.")
    return entries


def _triggers(source: Fields, constant: bool, counts: Counter[str]) -> Entry | None:
    extensions = source.table("extensions")
    keys = _keys(source, "keys", "key")
    also = _keys(source, "secondary_keys", "keysecondary") if source.flag("selective") else []
    if also and (source.number("selectiveLogic") or extensions.number("selectiveLogic")) in _NEGATED_LOGIC:
        counts["negated"] += 1
        also = []
    counts["patterns"] += [] in keys + also
    if not constant and (not any(keys) or (also and not any(also))):
        return None
    entry: Entry = {"keys": _distinct(keys)}
    options = {
        "also": _distinct(also),
        "constant": constant,
        "case_sensitive": source.flag("case_sensitive") or extensions.flag("case_sensitive"),
    }
    entry |= {name: value for name, value in options.items() if value}
    if (order := source.number("insertion_order", "order")) is not None:
        entry["order"] = order
    return entry


def _distinct(keys: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(word for words in keys for word in words))


def _keys(source: Fields, *names: str) -> list[list[str]]:
    """For each key, the words that it stands for: none if it is a pattern that cannot be spelled out."""
    keys: list[list[str]] = []
    for key in source.texts(*names):
        if slashed := _SLASHED.fullmatch(key):
            keys.append(_alternatives(slashed[1]))
        # SillyTavern sets use_regex on every entry, so it alone does not make a key a pattern.
        elif source.flag("use_regex") and re.search(r"[|\\\[(*^$]|s\?$|\.\+|\{\d", key):
            keys.append(_alternatives(key))
        else:
            keys += [[word.strip()] for word in re.split(r"[,，\n]", key) if word.strip()]
    return keys


def _alternatives(pattern: str) -> list[str]:
    pattern = re.sub(r"\(\?i\)|\\b|^\^|\$$", "", pattern)
    if group := _GROUPED.fullmatch(pattern):
        pattern = group[1]
    words: list[str] = []
    for choice in pattern.split("|"):
        literal = _LITERAL.fullmatch(re.sub(r"\\s[+*]?", " ", choice).replace("\\.", ".").strip())
        if not literal:
            return []
        words += [literal[1], f"{literal[1]}s"] if literal[2] else [literal[1]]
    return words


def _informative(content: str, reader: DialogueReader) -> str:
    script = reader.read(content, among_prose=False)
    lines = [plain_lines(script.prose)]
    for said, reply in script.exchanges:
        answer = spoken(reply)
        # "In Kiel." says nothing without its question.
        lines.append(f"{spoken(said)} {answer}".strip() if len(answer.split()) < _SHORT_ANSWER_WORDS else answer)
    return "\n".join(lines).strip()
