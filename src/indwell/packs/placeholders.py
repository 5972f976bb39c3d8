"""The placeholders of character cards, such as {{char}} and {{user}}."""

import re
import zlib

_MAX_NESTING = 4
_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}|<(bot|char|user)>", re.IGNORECASE)
_DICE = re.compile(r"(\d{0,2})d(\d{1,6})|(\d{1,6})", re.IGNORECASE)
_MARKUP = str.maketrans("", "", "{}<>")


def fill(text: str, character: str, user: str) -> str:
    """Chance is drawn from the text itself, so that a prompt stays the same from turn to turn and stays cached."""
    if "{{" not in text and "<" not in text:
        return text
    character, user = character.translate(_MARKUP), user.translate(_MARKUP)
    names = {"char": character, "bot": character, "user": user}
    seed = zlib.crc32(text.encode(errors="replace"))

    def value_of(match: re.Match[str]) -> str:
        inside = (match[2] or match[1]).strip()
        found = names.get(inside.lower())
        if found is None:
            found = _computed(inside, zlib.crc32(inside.encode(errors="replace"), seed))
        return match[0] if found is None else found

    for _ in range(_MAX_NESTING):
        text, before = _PLACEHOLDER.sub(value_of, text), text
        if text == before:
            break
    return text.strip()


def _computed(inside: str, chance: int) -> str | None:
    kind, _, argument = inside.partition(":")
    kind = kind.strip().lower()
    if inside.startswith("//") or kind in ("comment", "hidden_key"):
        return ""
    if kind in ("random", "pick"):
        choices = argument[1:].split("::") if argument.startswith(":") else re.split(r"(?<!\\),", argument)
        return choices[chance % len(choices)].replace("\\,", ",").strip()
    if kind == "roll" and (dice := _DICE.fullmatch(argument.strip(": "))):
        count, sides = int(dice[1] or 1), max(1, int(dice[2] or dice[3]))
        return str(count + chance % (count * (sides - 1) + 1))
    return argument[::-1] if kind == "reverse" else None
