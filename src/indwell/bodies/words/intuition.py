"""What a language's examples teach: whether words ask the listener to move, and which move they describe."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import cycle, pairwise

import numpy as np
from Stemmer import Stemmer

from indwell.bodies.words.softmax import Softmax, Vectors
from indwell.bodies.words.templates import slots_of
from indwell.bodies.words.utterance import BODY, CHARACTER, spelled, split_at_marks, tokens_of, unmarked
from indwell.languages.action_words import load_commands, load_examples

Embed = Callable[[Sequence[str]], Vectors]
MOVE = "_move_"
"""Stands for the word of an action that has no examples."""
_HINT, _OTHER, _COUNT = "_hint_", "_other_", "2"
_SETTING = re.compile(r"\s*\{(\w+)=(\w+)\}")
_NO_VECTOR = np.zeros(0, np.float32)
_ASKS_PENALTY, _WHICH_PENALTY = 2.0, 0.15
_ASKS_SCALE, _WHICH_SCALE = 3, 4
"""How much the embedding counts against the words."""
_PREFIX = 4
_MAX_CLAUSES = 2
_FILLINGS = 3
_DOUBT = 0.2


@dataclass(frozen=True)
class Move:
    names: tuple[str, ...]
    """Actions that would do, the best first."""
    settings: tuple[tuple[str, str | int], ...] = ()

    @classmethod
    def parse(cls, heading: str) -> "Move":
        return cls(tuple(_SETTING.sub("", heading).split()), tuple(slots_of(_SETTING.findall(heading)).items()))


_NO_MOVE = Move(())


@dataclass(frozen=True)
class Impression:
    asks: float
    moves: dict[Move, float]


@dataclass(frozen=True)
class _Lesson:
    texts: tuple[str, ...]
    """They differ only in the command, and share the embedding of the first."""
    asks: bool
    move: Move | None
    """None where any move could stand."""


@lru_cache(4096)
def _stem(word: str, language: str) -> str:
    return str(Stemmer(load_examples(language).stemmer, 0).stemWord(word))  # A shared one is not safe in threads.


@cache
def _hint_words(language: str) -> list[tuple[str, Move]]:
    headings = load_examples(language).moves
    return [(word, Move.parse(heading)) for heading, move in headings.items() for word in move.words.split()]


@cache
def _moves_by_stem(language: str) -> dict[str, set[Move]]:
    moves: dict[str, set[Move]] = {MOVE: {_NO_MOVE}}
    for word, move in _hint_words(language):
        moves.setdefault(_stem(word.casefold(), language), set()).add(move)
    return moves


@lru_cache(4096)
def _hinted(word: str, language: str) -> frozenset[Move]:
    """The moves that a word brings to mind, or else that an end of it does, as in a compound or a pet form."""
    stem, moves = _stem(word, language), _moves_by_stem(language)
    ends = (end for size in range(len(stem) - 1, _PREFIX - 1, -1) for end in (stem[:size], stem[-size - 1 :]))
    return frozenset(next((moves[key] for key in (word, stem, *ends) if key in moves), ()))


@cache
def known_words(language: str) -> frozenset[str]:
    return frozenset(token for each in _lessons(language) for token in tokens_of(each.texts[0]) if token.isalpha())


@cache
def _lessons(language: str) -> list[_Lesson]:
    examples = load_examples(language)
    commands = cycle(examples.commands)
    lessons = [_Lesson((text,), False, _NO_MOVE) for text in examples.others]
    for frames, asks in ((examples.asking, True), (examples.talking, False)):
        for frame in frames:
            texts = dict.fromkeys(frame.format(next(commands)) for _ in range(_FILLINGS))
            lessons.append(_Lesson(tuple(texts), asks, None))
    for heading, move in examples.moves.items():
        lessons += [_Lesson((text,), True, Move.parse(heading)) for text in move.examples]
    return lessons


def _shape(marked: str, language: str) -> set[str]:
    """Features for whether it asks. With the rarer words masked, what is learnt of one move holds for all."""
    cues = load_commands(language).cues
    words = [_COUNT if word.isdecimal() else word for word in unmarked(marked).split() if word not in (BODY, CHARACTER)]
    stems = [_stem(word, language) for word in words]
    hinting = [bool(_hinted(word, language)) for word in words]
    masks = [
        _HINT if hint else word if word in cues.plain else _OTHER for word, hint in zip(words, hinting, strict=True)
    ]
    text = " ".join(words)
    found = {
        "wish": cues.wish.search(marked),
        "remark": cues.remark.match(text),
        "figurative": cues.figurative.search(text),
        "veto": cues.veto.search(cues.no_veto.sub("_", marked)),
        "statement": load_commands(language).proposals.statement.match(text),
        "hint": any(hinting),
    }
    flags = [f"{name}={bool(value)}" for name, value in found.items()]
    pairs = (f"{first} {second}" for row in (words, masks) for first, second in pairwise(["^", *row, "$"]))
    return {
        *stems,
        *pairs,
        *flags,
        f"{flags[0]} {flags[1]}",
        f"{flags[0]} {flags[-1]}",
        f"hints={min(sum(hinting), 3)}",
    }


def _content(marked: str, language: str) -> set[str]:
    """Features for which move. The ends of words serve compounds and pet forms."""
    words = [word for word in marked.split() if word.isalpha()]
    ends = (end for word in words if len(word) >= _PREFIX for end in (f"{word[:_PREFIX]}-", f"-{word[-_PREFIX - 1 :]}"))
    return {
        *(_stem(word, language) for word in words),
        *ends,
        *(str(move) for word in words for move in _hinted(word, language)),
    }


def _embedded(texts: Sequence[str], embed: Embed | None) -> Vectors:
    return embed(texts) if embed else np.zeros((len(texts), 0), np.float32)


class Intuition:
    def __init__(self, language: str, embed: Embed | None) -> None:
        self._language, self._embed = language, embed
        lessons = _lessons(language)
        vectors = _embedded([lesson.texts[0] for lesson in lessons], embed)
        rows = [(row, text, lesson.asks) for row, lesson in enumerate(lessons) for text in lesson.texts]
        self._asks = Softmax(
            [_shape(spelled(text, language), language) for _, text, _ in rows],
            vectors[[row for row, _, _ in rows]] * _ASKS_SCALE,
            [asks for _, _, asks in rows],
            _ASKS_PENALTY,
        )
        moves = {row: (lesson.texts[0], lesson.move) for row, lesson in enumerate(lessons) if lesson.move}
        words = _hint_words(language)
        texts, labels = zip(*moves.values(), *words, strict=True)
        vectors = np.concatenate([vectors[list(moves)], _embedded([word for word, _ in words], embed)])
        contents = [_content(spelled(text, language), language) for text in texts]
        self._which: Softmax[Move] = Softmax(contents, vectors * _WHICH_SCALE, labels, _WHICH_PENALTY)

    def asks(self, marked: str, vector: Vectors = _NO_VECTOR) -> float:
        """A reason or a remark beside a request must not hide it, so a clause with a hint is also judged alone."""
        clauses = [clause for clause in split_at_marks(marked) if " " in clause and self.hints_at(clause)]
        parts = dict.fromkeys([marked.rstrip(" ."), *clauses[-_MAX_CLAUSES:]])
        return max(self._asks.odds(_shape(part, self._language), vector * _ASKS_SCALE)[True] for part in parts)

    def hints_at(self, marked: str) -> bool:
        return any(_hinted(word, self._language) for word in marked.split())

    def impression(self, marked: str, text: str) -> Impression:
        [vector] = _embedded([text], self._embed)
        moves = self._which.odds(_content(marked, self._language), vector * _WHICH_SCALE)
        # Whether it asks at all is judged apart, so the doubt of that counts only in part here.
        total = 1 - moves.pop(_NO_MOVE) * (1 - _DOUBT)
        return Impression(self.asks(marked, vector), {move: odds / total for move, odds in moves.items()})


@lru_cache(8)
def intuition_of(language: str, embed: Embed | None) -> Intuition:
    return Intuition(language, embed)
