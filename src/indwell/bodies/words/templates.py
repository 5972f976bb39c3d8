"""hassil templates as regular expressions, since every utterance meets hundreds of them before it gets an answer."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import permutations

import hassil

from indwell.bodies.words.utterance import spelled
from indwell.languages.action_words import load_lexicon

Slots = dict[str, str | int]
Choices = Mapping[str, Mapping[str, str]]
"""By parameter, the template of each value."""
_GAP = r" ?+\b"
"""Between words, any of which may be optional."""


def slots_of(pairs: Iterable[tuple[str, str]]) -> Slots:
    slots = Slots()
    for name, value in pairs:
        sign = -1 if name.startswith("-") else 1
        slots[name.removeprefix("-")] = sign * int(value) if value.isdecimal() else value
    return slots


@cache
def _parsed(template: str) -> hassil.Expression:
    return hassil.parse_sentence(template).expression


@cache
def _literal(text: str, language: str) -> str:
    """Only numbers are respelled: a chunk may be part of a word."""
    parts = text.casefold().replace("'", "").replace("-", " ").split(" ")
    numbers = (spelled(part, language) for part in parts)
    return _GAP.join(
        number if number.isdecimal() else re.escape(part) for part, number in zip(parts, numbers, strict=True)
    )


class Templates:
    """Any one of several templates. A parameter without choices hears a number."""

    def __init__(self, templates: Sequence[str], choices: Choices, language: str) -> None:
        self._choices, self._language = choices, language
        self._groups: list[tuple[str, str | None]] = []
        alternatives = "|".join(self._render(_parsed(template)) for template in templates)
        self.pattern = re.compile(rf"\b(?:{alternatives or '(?!)'})\b")

    def slots(self, match: re.Match[str]) -> Slots:
        heard = zip(self._groups, match.groups(), strict=True)
        return slots_of((name, value or text) for (name, value), text in heard if text is not None)

    def _render(self, expression: hassil.Expression) -> str:
        match expression:
            case hassil.TextChunk():
                return _literal(expression.text, self._language)
            case hassil.RuleReference():
                return self._render(_parsed(load_lexicon(self._language).rules[expression.rule_name]))
            case hassil.ListReference():
                return self._slot(expression.list_name)
            case hassil.Alternative():
                return f"(?:{'|'.join(map(self._render, expression.items))})"
            case hassil.Permutation():
                orders = ("".join(map(self._render, order)) for order in permutations(expression.items))
                return f"(?:{'|'.join(orders)})"
            case _:
                assert isinstance(expression, hassil.Group)
                return "".join(map(self._render, expression.items))

    def _slot(self, reference: str) -> str:
        name, _, fixed = reference.partition("=")
        if fixed:
            self._groups.append((name, fixed))
            return "()"
        if name not in self._choices:
            self._groups.append((name, None))
            return r"(\d{1,9})"
        self._groups += [(name, value) for value in self._choices[name]]
        return f"(?:{'|'.join(f'({self._render(_parsed(heard))})' for heard in self._choices[name].values())})"
