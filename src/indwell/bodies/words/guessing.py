"""Roundabout requests, read without a language model: by the words that hint at an action, and by likeness."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from indwell.bodies.actions import Action, Step
from indwell.bodies.words.readings import MAX_STEPS
from indwell.bodies.words.templates import Slots, slots_of
from indwell.bodies.words.utterance import Utterance
from indwell.bodies.words.vocabulary import Term, fitted, is_number, options_of, parameters_of
from indwell.languages.action_words import load_commands, load_lexicon

Embed = Callable[[Sequence[str]], NDArray[np.float32]]
ALIKE = 0.75
"""How close an example must lie when nothing else speaks for its action."""
RELATED = 0.55
"""How close it must lie when something is wished for."""
HINTED = 0.45
"""How close when the action is named as well, with one stray word beside it."""
MARGIN = 0.05
"""By how much an example must beat the counter-examples."""
_SETTING = re.compile(r"\s*\{(\w+)=(\w+)\}")
_NUMBER = re.compile(r"\b\d{1,9}\b")
_CLAUSE_END = re.compile(r"[,.?]")


@dataclass(frozen=True)
class _Likeness:
    """How an utterance compares with the nearest example of one action."""

    score: float
    lead: float
    """Over the nearest counter-example."""
    slots: Slots

    def reaches(self, floor: float, lead: float = MARGIN) -> bool:
        return self.score > floor and self.lead > lead


def numbers_in(words: str, action: Action, language: str) -> Slots:
    """Where the language knows a parameter's unit, only a number with that unit counts."""
    units, unused, slots = load_lexicon(language).units, list(_NUMBER.finditer(words)), Slots()
    for name, parameter in parameters_of(action).items():
        fitting = [number for number in unused if name not in units or units[name].match(words, number.end() + 1)]
        if is_number(parameter) and fitting:
            slots[name] = int(fitting[0][0])
            unused.remove(fitting[0])
    return slots


def clauses_of(text: str, language: str) -> list[str]:
    parts = _CLAUSE_END.split(load_commands(language).glue.joiner.sub(",", text))
    return [part.strip() for part in parts if part.strip()]


def could_ask(utterance: Utterance, terms: Sequence[Term]) -> bool:
    cues, words = load_commands(utterance.language).cues, utterance.words
    bodily = cues.bodily.search(words) and (cues.wish.search(utterance.marked) or not cues.remark.search(words))
    hinted = bodily or any(term.grammar.aliases.pattern.search(words) for term in terms if term.action)
    return bool(hinted) and not cues.figurative.search(words)


def guess_steps(utterance: Utterance, text: str, terms: Sequence[Term], embed: Embed | None) -> tuple[Step, ...]:
    language = utterance.language
    cues, offered = load_commands(language).cues, [term for term in terms if term.action]
    if cues.figurative.search(utterance.words):
        return ()
    likenesses = _likenesses(text, offered, embed, language) if embed else {}
    # A lone word is only an order where everything is: "raise a paw and wave", but not "he knows sit and shake".
    orders = cues.wish.search(utterance.marked) and " " in utterance.words and not cues.remark.search(utterance.words)
    clauses = (clause for clause in clauses_of(utterance.marked, language) if orders or " " in clause)
    hinted = (_hinted_step(clause, offered, likenesses, language) for clause in clauses)
    # Two clauses about one action give a reason and a request, and not two moves.
    if steps := tuple({step.name: step for step in hinted if step}.values()):
        return steps[:MAX_STEPS]
    if not likenesses or len(set(utterance.words.split())) < 2:
        return ()
    term, likeness = max(likenesses.items(), key=lambda pair: pair[1].score)
    wished = cues.wish.search(utterance.marked) and _foreign_words(utterance.words, language) < 2
    if not likeness.reaches(RELATED if wished else ALIKE) or (not wished and cues.remark.search(utterance.words)):
        return ()
    step = _step(term, likeness.slots | _values_in(utterance.words, term), utterance.words, language)
    return (step,) if step else ()


def _hinted_step(clause: str, terms: Sequence[Term], likenesses: dict[Term, _Likeness], language: str) -> Step | None:
    """The more a clause holds besides the hint, the more it takes: "wave a magic wand" is about a wand."""
    cues = load_commands(language).cues
    hints = [(term, match) for term in terms for match in term.grammar.aliases.pattern.finditer(clause)]
    wished = cues.wish.search(clause)
    if not hints or (not wished and cues.remark.search(clause)):
        return None
    term, hint = max(hints, key=lambda pair: len(pair[1][0]))
    rest = term.grammar.values.pattern.sub("", clause.replace(hint[0], ""))
    foreign, likeness = _foreign_words(cues.setting.sub("", rest) if wished else rest, language), likenesses.get(term)
    alike = likeness and (likeness.reaches(HINTED, -MARGIN) if wished and foreign == 1 else likeness.reaches(ALIKE))
    if foreign and not alike:
        return None
    return _step(term, _values_in(clause, term) | term.grammar.aliases.slots(hint), clause, language)


def _foreign_words(words: str, language: str) -> int:
    plain = load_commands(language).cues.plain
    return sum(word.isalpha() and word not in plain for word in words.split())


def _likenesses(text: str, terms: Sequence[Term], embed: Embed, language: str) -> dict[Term, _Likeness]:
    [vector] = embed([text])
    counter = float((_vectors(load_lexicon(language).counter_examples, embed) @ vector).max())
    likenesses = {}
    for term in terms:
        if examples := term.grammar.entry.examples:
            scores = _vectors(examples, embed) @ vector
            score, settings = float(scores.max()), _SETTING.findall(examples[int(scores.argmax())])
            likenesses[term] = _Likeness(score, score - counter, slots_of(settings))
    return likenesses


@lru_cache(512)
def _vectors(examples: tuple[str, ...], embed: Embed) -> NDArray[np.float32]:
    return embed([_SETTING.sub("", example) for example in examples])


def _values_in(words: str, term: Term) -> Slots:
    """The first value that the words name for each parameter, among those that the action has."""
    values, slots = term.grammar.values, Slots()
    parameters = parameters_of(term.action) if term.action else {}
    for match in values.pattern.finditer(words):
        slots = {
            name: value for name, value in values.slots(match).items() if value in options_of(parameters[name])
        } | slots
    return slots


def _step(term: Term, slots: Slots, words: str, language: str) -> Step | None:
    fit = term.action and fitted(term.action, slots | numbers_in(words, term.action, language))
    return fit[0] if fit else None
