"""Each action's words in one language, joined with what its schema allows."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from typing import Any

from indwell.bodies.actions import Action, Step, by_name
from indwell.bodies.words.templates import Slots, Templates
from indwell.errors import BadInput
from indwell.languages.action_words import Entry, load_lexicon

_SYNTAX = re.compile(r"[\W_]+")


def spoken_name(name: object) -> str:
    return _SYNTAX.sub(" ", str(name)).strip()


def entry_for(action: Action, language: str) -> Entry:
    lexicon = load_lexicon(language)
    if wording := action.wording.get(language):
        return Entry(**asdict(wording))
    if entry := lexicon.actions.get(action.name):
        return entry
    name, unlisted = spoken_name(action.name), lexicon.unlisted
    return Entry(
        doing=unlisted.doing.format(name=name),
        templates=tuple(template.format(name=name) for template in unlisted.templates),
        doubtful=tuple(template.format(name=name) for template in unlisted.doubtful),
        aliases=(name,),
    )


def parameters_of(action: Action) -> dict[str, dict[str, Any]]:
    return dict(action.schema.get("properties", {}))


def options_of(parameter: dict[str, Any]) -> list[Any]:
    return [parameter["const"]] if "const" in parameter else list(parameter.get("enum", ()))


def is_number(parameter: dict[str, Any]) -> bool:
    return parameter.get("type") in ("integer", "number")


def is_signed(parameter: dict[str, Any]) -> bool:
    """Only a template can hear such a number, since its sign lies in the words around it."""
    return bool(parameter.get("minimum", 0) < 0)


def fitted(action: Action, slots: Slots) -> tuple[Step, bool] | None:
    """The nearest step that the action allows, and whether it is exactly what was asked for."""
    parameters = parameters_of(action)
    args = {name: _clamped(value, parameters[name]) for name, value in slots.items() if name in parameters}
    # Less than the least is no nearer to what was asked for than not moving at all.
    if any(value == 0 != args.get(name, 0) for name, value in slots.items()):
        return None
    try:
        return Step(action.name, action.checked(args)), args == slots
    except BadInput:
        return None


def _clamped(value: str | int, parameter: dict[str, Any]) -> Any:
    if isinstance(value, str):
        return value
    if not is_number(parameter):
        return str(value)
    return max(parameter.get("minimum", value), min(value, parameter.get("maximum", value)))


@dataclass(frozen=True, eq=False)
class Grammar:
    entry: Entry
    certain: Templates
    doubtful: Templates
    fragments: Templates
    bare: Templates
    aliases: Templates
    values: Templates
    """Any value of any of its parameters."""


@lru_cache(1024)
def _grammar(entry: Entry, options: tuple[tuple[str, str], ...], language: str) -> Grammar:
    """It hears every value that the language has a word for, so that one which the body lacks can be refused."""
    choices = {name: dict(values) for name, values in _listed_values(language).items()}
    for name, value in options:
        choices.setdefault(name, {}).setdefault(value, spoken_name(value))
    lexicon = load_lexicon(language)
    nouns = [frame.format(name=f"({entry.noun})") for frame in (lexicon.bare, *lexicon.frames) if entry.noun]
    groups = ((*entry.templates, *nouns[1:]), entry.doubtful, entry.fragments, nouns[:1], entry.aliases)
    certain, doubtful, fragments, bare, aliases = (Templates(group, choices, language) for group in groups)
    values = Templates([f"{{{name}}}" for name in dict(options)], choices, language)
    return Grammar(entry, certain, doubtful, fragments, bare, aliases, values)


@cache
def _listed_values(language: str) -> dict[str, dict[str, str]]:
    listed = load_lexicon(language).all_values
    return {name: {value: words.heard for value, words in values.items()} for name, values in listed.items()}


@dataclass(frozen=True, eq=False)
class Term:
    action: Action | None
    """None for a move that no body here can make."""
    grammar: Grammar


def vocabulary_of(actions: Sequence[Action], language: str) -> list[Term]:
    lexicon, offered = load_lexicon(language), by_name(actions)
    terms = []
    for name in [*(name for name in offered if name not in lexicon.actions), *lexicon.actions]:
        action = offered.get(name)
        entry = entry_for(action, language) if action else lexicon.actions[name]
        if not (action or entry.refused):
            continue
        options = tuple(
            (parameter, str(option))
            for parameter, schema in (parameters_of(action) if action else {}).items()
            for option in options_of(schema)
        )
        terms.append(Term(action, _grammar(entry, options, language)))
    return [*terms, Term(None, _grammar(Entry(doing="", templates=lexicon.impossible), (), language))]
