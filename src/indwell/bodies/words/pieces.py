"""Cuts an utterance into commands, the glue between them, and other talk."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from indwell.bodies.actions import Action
from indwell.bodies.words.templates import Slots, Templates
from indwell.bodies.words.utterance import MARKS, Utterance
from indwell.bodies.words.vocabulary import Term, fitted
from indwell.languages.action_words import load_commands

MAX_PIECE_WORDS = 14
# The cheapest cut wins: as little left unread as can be, then what a body can do, then the least doubt.
_TALK, _LACKING, _DOUBT, _COMMAND, _BRIDGE, _GLUE = 10_000, 1000, 100, 10, 5, 1
_LEANING = 150
"""Comes off a fragment after a command for its own action, so that it beats another action's doubtful reading."""


@dataclass(frozen=True)
class Piece:
    kind: str
    """The name of a pattern in `Glue`, or else command, fragment or talk."""
    text: str
    end: int
    mark: str
    """The punctuation that follows it."""
    cost: int = _GLUE
    action: Action | None = None
    slots: Slots = field(default_factory=dict)
    doubtful: bool = False
    bare: bool = False
    """A noun with no verb."""


_Cut = tuple[int, tuple[Piece, ...]]


class Cutter:
    """Reads one utterance."""

    def __init__(self, utterance: Utterance, terms: Sequence[Term]) -> None:
        commands = load_commands(utterance.language)
        self._terms, self._glue = terms, commands.glue
        self._words: list[str] = []
        self._marks = {0: "."}
        for token in commands.cues.particle.sub("", commands.cues.hedge.sub("", utterance.marked)).split():
            if token in MARKS:
                self._marks[len(self._words)] = self._marks.get(len(self._words), "") + token
            else:
                self._words.append(token)
        self._marks.setdefault(len(self._words), ".")
        self._found: dict[int, list[Piece]] = {}
        self._best: dict[tuple[int, str], _Cut | None] = {}

    def pieces(self) -> tuple[Piece, ...]:
        best = self._cut(0, "")
        return best[1] if best else ()

    def _cut(self, start: int, after: str) -> _Cut | None:
        """`after` names the last action before `start`."""
        if start == len(self._words):
            return 0, ()
        if (start, after) not in self._best:
            self._best[start, after] = min(self._cuts(start, after), key=lambda cut: cut[0], default=None)
        return self._best[start, after]

    def _cuts(self, start: int, after: str) -> Iterator[_Cut]:
        if start not in self._found:
            self._found[start] = list(self._pieces_at(start))
        for piece in self._found[start]:
            if rest := self._cut(piece.end, piece.action.name if piece.action else after):
                leans = piece.kind == "fragment" and piece.action is not None and piece.action.name == after
                yield piece.cost - _LEANING * leans + rest[0], (piece, *rest[1])

    def _pieces_at(self, start: int) -> Iterator[Piece]:
        last = min(start + MAX_PIECE_WORDS, len(self._words))
        spans = {end: " ".join(self._words[start:end]) for end in range(last, start, -1)}
        for term in self._terms:
            grammar = term.grammar
            for templates in (grammar.certain, grammar.doubtful, grammar.bare, grammar.fragments):
                if templates.pattern.match(spans[last]):
                    matches = ((end, templates.pattern.fullmatch(text)) for end, text in spans.items())
                    yield from (self._command(term, templates, match, start, end) for end, match in matches if match)
        for kind, pattern in self._glue:
            if pattern.match(spans[last]):
                for end, text in spans.items():
                    if pattern.fullmatch(text) and self._may_stand(kind, start, end):
                        yield Piece(kind, text, end, self._marks.get(end, ""))
        if start in self._marks:
            end = min(place for place in self._marks if place > start)
            yield Piece("talk", " ".join(self._words[start:end]), end, self._marks[end], _TALK * (end - start))

    def _may_stand(self, kind: str, start: int, end: int) -> bool:
        if kind == "summons":
            return start == 0 and end in self._marks
        if kind == "request":
            return not any(place in self._marks for place in range(start + 1, end))
        if kind == "tag" and start == 0:
            return False
        return (
            kind not in ("aside", "tag")
            or end in self._marks
            or bool(self._glue.joiner.match(" ".join(self._words[end:])))
        )

    def _command(self, term: Term, templates: Templates, match: re.Match[str], start: int, end: int) -> Piece:
        slots, bridged = templates.slots(match), "".join(self._marks.get(place, "") for place in range(start + 1, end))
        doubtful = templates is term.grammar.doubtful or bool(bridged.strip(","))
        fragment, bare = templates is term.grammar.fragments, templates is term.grammar.bare
        action = term.action if term.action and fitted(term.action, slots) else None
        cost = (
            _COMMAND
            + _BRIDGE * len(bridged)
            + _DOUBT * (doubtful + 2 * fragment + 3 * bare)
            + _LACKING * (action is None)
        )
        kind = "fragment" if fragment else "command"
        return Piece(kind, match[0], end, self._marks.get(end, ""), cost, action, slots, doubtful, bare)
