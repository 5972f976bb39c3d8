"""Requests that no template matches, read without a language model. A guess is only ever enough for a proposal."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from indwell.bodies.actions import Action, Step
from indwell.bodies.words.intuition import MOVE, Embed, Impression, Move, intuition_of, known_words
from indwell.bodies.words.readings import MAX_STEPS
from indwell.bodies.words.softmax import Vectors
from indwell.bodies.words.templates import Slots
from indwell.bodies.words.utterance import Utterance, split_at_marks, unmarked, vetoed
from indwell.bodies.words.vocabulary import Term, fitted, is_number, is_signed, options_of, parameters_of
from indwell.languages.action_words import load_commands, load_examples, load_lexicon

WORTH_A_LOOK = 0.25
"""How likely a request the words alone must make it, before an embedder or a model is asked."""
UNHINTED_LOOK = 0.6
"""The same, where no word hints at a move."""
ASKS = 0.5
"""How likely a request it must be in the end."""
ASKS_BY_NAME = 0.15
"""The same, where it names a move. Twice that will do for one that is `SURELY_DESCRIBED`."""
ASKS_AS_WISH = 0.04
"""The same, where it names a move and is worded as a wish."""
ASKS_DESPITE_VETO = 0.8
"""The same, where it names a move and holds a veto or a figure of speech."""
ASKS_AS_STATEMENT = 0.9
"""The same, where it only says something about the world."""
DESCRIBED = 0.2
"""How likely a move must be when it is not named."""
SURELY_DESCRIBED = 0.5
"""The same, where no word hints at a move, or one was ruled out."""
NAMED = 0.6
"""What naming a move adds to its likelihood. A whole command adds it twice."""
ALIKE = 0.7
"""How close it must lie to an example that an action brings along."""
_NUMBER = re.compile(r"\b\d{1,9}\b")


@dataclass(frozen=True)
class _Candidate:
    term: Term
    slots: Slots
    """What its examples imply."""
    score: float
    span: range = range(0)
    """Where it is named."""
    spelt_out: Slots = field(default_factory=dict)
    """What is set there, which outranks a value from elsewhere in the sentence."""


def numbers_in(words: str, action: Action, language: str) -> Slots:
    """Where the language knows a parameter's unit, only a number with that unit counts."""
    units, unused, slots = load_lexicon(language).units, list(_NUMBER.finditer(words)), Slots()
    for name, parameter in parameters_of(action).items():
        fitting = [number for number in unused if name not in units or units[name].match(words, number.end() + 1)]
        if is_number(parameter) and not is_signed(parameter) and fitting:
            slots[name] = int(fitting[0][0])
            unused.remove(fitting[0])
    return slots


def clauses_of(text: str, language: str) -> list[str]:
    return split_at_marks(load_commands(language).glue.joiner.sub(",", text))


@lru_cache(64)
def _vectors(examples: tuple[str, ...], embed: Embed) -> Vectors:
    return embed(examples)


class Guesser:
    """For the actions on offer, in one language."""

    def __init__(self, terms: Sequence[Term], language: str) -> None:
        self._language, self._words = language, load_commands(language)
        self._terms = {term.action.name: term for term in terms if term.action}
        taught = {name for heading in load_examples(language).moves for name in Move.parse(heading).names}
        self._untaught = [term for name, term in self._terms.items() if name not in taught]
        self._by_words = intuition_of(language, None)

    def dismisses(self, utterance: Utterance) -> bool:
        return not self._wanted(utterance)

    def _calls_another(self, utterance: Utterance) -> bool:
        """A strange word on its own before a wish is most likely somebody's name."""
        called, cues = utterance.called, self._words.cues
        if not called or called in known_words(self._language) or self._by_words.hints_at(called):
            return False
        harmless = any(pattern.fullmatch(called) for pattern in (cues.particle, *dict(self._words.glue).values()))
        return not harmless and bool(cues.wish.search(utterance.marked))

    def could_ask(self, utterance: Utterance) -> bool:
        wanted = self._masked(self._wanted(utterance))
        asks = self._by_words.asks(wanted) if wanted else 0
        if asks < ASKS_AS_STATEMENT and self._only_states(wanted):
            return False
        if asks > (WORTH_A_LOOK if self._by_words.hints_at(wanted) else UNHINTED_LOOK) and self._may_describe(wanted):
            return True
        aliases = (term.grammar.aliases.pattern for term in self._terms.values())
        needed = self._needed_by_name(utterance, wanted) if asks > ASKS_AS_WISH else 1
        return asks > needed and any(pattern.search(wanted) for pattern in aliases)

    def steps(self, utterance: Utterance, text: str, embed: Embed | None) -> tuple[Step, ...]:
        if not (wanted := self._wanted(utterance)):
            return ()
        # What was ruled out must not colour the embedding, which otherwise does best on the text as it came.
        text = text if wanted == utterance.marked else unmarked(wanted)
        impression = intuition_of(self._language, embed).impression(self._masked(wanted), text)
        described = [*self._described(impression), *self._alike(text, embed)]
        best = self._best(self._without_remarks(wanted), described)
        if not best or not self._convinces(best, impression.asks, utterance, wanted):
            return ()
        return self.sequence(utterance) or self._steps(best, unmarked(wanted))

    def sequence(self, utterance: Utterance) -> tuple[Step, ...]:
        """Several moves, each named in a part of its own."""
        steps: list[Step] = []
        parts = self._words.glue.joiner.sub("|", self._wanted(utterance)).split("|")
        for part in (part.strip() for part in parts if len(parts) > 1 and unmarked(part)):
            impression = self._by_words.impression(self._masked(part), part)
            best = self._best(unmarked(part), list(self._described(impression)))
            if best and self._is_part(best, impression.asks, unmarked(part)):
                # Two parts about one move say it twice, and do not ask for it twice.
                steps += [step for step in self._steps(best, unmarked(part)) if step not in steps]
        return tuple(steps[:MAX_STEPS]) if len(steps) > 1 else ()

    def _is_part(self, best: _Candidate, asks: float, words: str) -> bool:
        if not best.span:
            return " " in words and best.score > SURELY_DESCRIBED and asks > ASKS_DESPITE_VETO
        rest = words[: best.span.start] + words[best.span.stop :]
        return asks > ASKS or self._words.cues.plain.issuperset(rest.split())

    def _convinces(self, best: _Candidate, asks: float, utterance: Utterance, wanted: str) -> bool:
        if best.span:
            return asks > self._needed_by_name(utterance, wanted)
        floor = DESCRIBED if self._by_words.hints_at(wanted) and not vetoed(utterance) else SURELY_DESCRIBED
        needed = 2 * ASKS_BY_NAME if best.score > SURELY_DESCRIBED else ASKS
        return self._may_describe(wanted) and best.score > floor and asks > needed

    def _only_states(self, wanted: str) -> bool:
        proposals = self._words.proposals
        if self._words.cues.wish.search(wanted) or proposals.personal.search(wanted):
            return False
        clauses = split_at_marks(wanted)
        return all(map(proposals.statement.match, [*filter(self._by_words.hints_at, clauses)] or clauses))

    def _may_describe(self, wanted: str) -> bool:
        """A lone word that names no move is a greeting or a cry."""
        words = unmarked(wanted)
        return len(set(words.split())) > 1 and not self._words.cues.figurative.search(words)

    def _needed_by_name(self, utterance: Utterance, wanted: str) -> float:
        cues = self._words.cues
        if vetoed(replace(utterance, marked=wanted)) or cues.figurative.search(unmarked(wanted)):
            return ASKS_DESPITE_VETO
        if cues.wish.search(wanted):
            return ASKS_AS_WISH
        return ASKS if cues.remark.match(wanted) else ASKS_BY_NAME

    def _wanted(self, utterance: Utterance) -> str:
        """Without what it rules out, and in the order that it asks for. Empty if it is not meant for this body now."""
        if self._calls_another(utterance):
            return ""
        proposals, marked = self._words.proposals, utterance.marked
        for pattern, replacement in proposals.rewordings:
            marked = pattern.sub(replacement, marked)
        barred = proposals.barred.search(self._words.cues.no_veto.sub("_", marked))
        return "" if barred or not unmarked(marked) else " ".join(marked.split())

    def _without_remarks(self, marked: str) -> str:
        """Beside a wish, a remark gives the reason: "she just walked in, greet her" asks for no walk."""
        cues, clauses = self._words.cues, split_at_marks(marked)
        kept = [clause for clause in clauses if cues.wish.search(clause) or not cues.remark.match(clause)]
        return " ".join(kept if cues.wish.search(marked) else clauses)

    def _masked(self, marked: str) -> str:
        for term in self._untaught:
            marked = term.grammar.aliases.pattern.sub(MOVE, marked)
        return marked

    def _described(self, impression: Impression) -> Iterator[_Candidate]:
        for move, odds in impression.moves.items():
            if name := next((name for name in move.names if name in self._terms), None):
                yield _Candidate(self._terms[name], dict(move.settings), odds)

    def _alike(self, text: str, embed: Embed | None) -> Iterator[_Candidate]:
        if embed and (terms := [term for term in self._terms.values() if term.grammar.entry.examples]):
            [vector] = embed([text])
            for term in terms:
                if (score := float((_vectors(term.grammar.entry.examples, embed) @ vector).max())) > ALIKE:
                    yield _Candidate(term, {}, score)

    def _named(self, words: str) -> Iterator[_Candidate]:
        for term in self._terms.values():
            grammar = term.grammar
            for templates in (grammar.certain, grammar.doubtful, grammar.aliases):
                for match in templates.pattern.finditer(words):
                    whole = templates is not grammar.aliases and " " in match[0].strip()
                    if templates is grammar.doubtful and not whole:
                        continue
                    score = NAMED * (1 + (whole or term in self._untaught))
                    yield _Candidate(term, {}, score, range(*match.span()), templates.slots(match))

    def _best(self, words: str, described: list[_Candidate]) -> _Candidate | None:
        named, candidates = list(self._named(words)), list(described)
        for each in named:
            # The "walk" of "walk like a crab" names nothing of its own.
            if not any(set(each.span) < set(other.span) for other in named):
                same = (other for other in described if other.term is each.term)
                like = max(same, key=lambda other: other.score, default=replace(each, score=0))
                candidates.append(replace(each, slots=like.slots, score=each.score + like.score))
        return max(candidates, key=lambda candidate: candidate.score, default=None)

    def _steps(self, candidate: _Candidate, words: str) -> tuple[Step, ...]:
        action, values = candidate.term.action, candidate.term.grammar.values
        assert action
        parameters, said = parameters_of(action), Slots()
        for match in values.pattern.finditer(words):
            slots = values.slots(match)
            said |= {name: value for name, value in slots.items() if value in options_of(parameters[name])}
        fit = fitted(action, candidate.slots | said | candidate.spelt_out | numbers_in(words, action, self._language))
        return (fit[0],) if fit else ()
