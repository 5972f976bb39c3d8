"""Roundabout requests, read without a language model: by the words that hint at an action, and by likeness."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from indwell.bodies.actions import Action, Step
from indwell.bodies.words.templates import Slots
from indwell.bodies.words.utterance import Utterance
from indwell.bodies.words.vocabulary import Term, fitted, is_number, parameters_of
from indwell.languages.action_words import load_commands, load_lexicon

Embed = Callable[[Sequence[str]], NDArray[np.float32]]
ALIKE = 0.75
"""How close an example must lie when nothing else speaks for its action."""
RELATED = 0.6
"""How close when the action is hinted at, or something is wished for."""
MARGIN = 0.05
"""By how much an example must beat the counter-examples, or with a hint and a wish may trail them."""
_SETTING = re.compile(r"\s*\{(\w+)=(\w+)\}")
_NUMBER = re.compile(r"\b\d{1,9}\b")


@dataclass(frozen=True)
class _Lead:
    term: Term
    slots: Slots
    strength: float


def numbers_in(words: str, action: Action, language: str) -> Slots:
    """Where the language knows a parameter's unit, only a number with that unit counts."""
    units, unused, slots = load_lexicon(language).units, list(_NUMBER.finditer(words)), Slots()
    for name, parameter in parameters_of(action).items():
        fitting = [number for number in unused if name not in units or units[name].match(words, number.end() + 1)]
        if is_number(parameter) and fitting:
            slots[name] = int(fitting[0][0])
            unused.remove(fitting[0])
    return slots


def hints_at(utterance: Utterance, terms: Sequence[Term]) -> bool:
    return any(term.grammar.aliases.pattern.search(utterance.words) for term in terms if term.action)


def guess_step(utterance: Utterance, text: str, terms: Sequence[Term], embed: Embed | None) -> Step | None:
    cues = load_commands(utterance.language).cues
    if cues.figurative.search(utterance.words):
        return None
    offered = [term for term in terms if term.action]
    hints, wished = _hints(utterance, offered), bool(cues.wish.search(utterance.marked))
    leads = _weighed(text, offered, hints, wished, embed, utterance.language) if embed else hints * wished
    return next(filter(None, (_step(lead, utterance) for lead in leads)), None)


def _hints(utterance: Utterance, terms: Sequence[Term]) -> list[_Lead]:
    """The longest wording first."""
    found = ((term, match) for term in terms for match in term.grammar.aliases.pattern.finditer(utterance.words))
    leads = [_Lead(term, term.grammar.aliases.slots(match), len(match[0])) for term, match in found]
    return sorted(leads, key=lambda lead: -lead.strength)


def _weighed(
    text: str, terms: Sequence[Term], hints: list[_Lead], wished: bool, embed: Embed, language: str
) -> list[_Lead]:
    [vector] = embed([text])
    counter = float((_vectors(load_lexicon(language).counter_examples, embed) @ vector).max())
    nearest = {term: _nearest(term, vector, embed) for term in terms if term.grammar.entry.examples}

    def supported(hint: _Lead) -> bool:
        if hint.term not in nearest:
            return wished
        likeness = nearest[hint.term].strength
        return (wished and likeness > counter - MARGIN) or likeness > max(RELATED, counter + MARGIN)

    best = sorted(nearest.values(), key=lambda lead: -lead.strength)[:1]
    floor = max(RELATED if wished else ALIKE, counter + MARGIN)
    return [*filter(supported, hints), *(lead for lead in best if lead.strength > floor)]


def _nearest(term: Term, vector: NDArray[np.float32], embed: Embed) -> _Lead:
    examples = term.grammar.entry.examples
    likeness = _vectors(examples, embed) @ vector
    settings = _SETTING.findall(examples[int(likeness.argmax())])
    return _Lead(term, {name: int(value) if value.isdecimal() else value for name, value in settings}, likeness.max())


@lru_cache(512)
def _vectors(examples: tuple[str, ...], embed: Embed) -> NDArray[np.float32]:
    return embed([_SETTING.sub("", example) for example in examples])


def _step(lead: _Lead, utterance: Utterance) -> Step | None:
    """What the text says of a parameter outranks what the lead does. A value that the action lacks spoils the lead."""
    action, said = lead.term.action, Slots()
    assert action
    for values in lead.term.grammar.values.values():
        for match in values.pattern.finditer(utterance.words):
            if fitted(action, lead.slots | values.slots(match)) or not lead.slots:
                said = values.slots(match) | said
    fit = fitted(action, lead.slots | said | numbers_in(utterance.words, action, utterance.language))
    return fit[0] if fit else None
