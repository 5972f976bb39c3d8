"""Typed or transcribed text in the one spelling that templates and patterns are written for."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from indwell.languages.action_words import load_commands

BODY, CHARACTER = "_body_", "_name_"
MARKS = frozenset(",.?")
_APOSTROPHE = re.compile(r"['’‘`´ʼ]")
_QUOTATION = re.compile(r"""["“”„«»‹›*\[\](){}<>]|(?<!\w)['‘‚`].*['’‘`](?!\w)""", re.DOTALL)
# A fraction, a range or a negative number stays one token, which no count matches.
_TOKEN = re.compile(r"\d+(?:[.,/:–-]\d+)+|(?<!\w)[-.]\d+|[^\W\d_]+|\d+|[,.?°]")
_PUNCTUATION = str.maketrans({"!": ".", ";": ".", "\n": ".", "…": ",", ":": ",", "—": ","})
_LEAD_IN_WORDS = 2
_ALIKE_NAME = 0.5
_CALL = re.compile(r"([^\W\d_]+) ,")
_MARK = re.compile(r"[,.?]")
_SPACED_DASH = re.compile(r"\s[-–]+\s")


def tokens_of(text: str) -> list[str]:
    """Words in lower case and without apostrophes, and the `MARKS` between them."""
    folded = unicodedata.normalize("NFC", text).casefold().translate(_PUNCTUATION)
    return _TOKEN.findall(_SPACED_DASH.sub(",", _APOSTROPHE.sub("", folded)))


def spelled(text: str, language: str) -> str:
    spelling = load_commands(language).spelling
    tokens = (token.lstrip("0") or "0" if token.isdecimal() else token for token in tokens_of(text))
    result = " ".join(str(spelling.numbers.get(token, token)) for token in tokens)
    for pattern, replacement in spelling.respellings:
        result = pattern.sub(replacement, result)
    return result


def unmarked(text: str) -> str:
    return " ".join(token for token in text.split() if token not in MARKS)


def split_at_marks(text: str) -> list[str]:
    return [clause for clause in map(str.strip, _MARK.split(text)) if clause]


@dataclass(frozen=True)
class Utterance:
    marked: str
    """With its punctuation, and with placeholders for names."""
    words: str
    bodies: frozenset[str]
    quotes: bool
    language: str
    called: str
    """The first word, if a comma sets it apart and it is not one of the names, however badly heard."""

    @property
    def body(self) -> str | None:
        return next(iter(self.bodies)) if len(self.bodies) == 1 else None


class Listener:
    """Spells text for one language, and finds the names in it."""

    def __init__(self, language: str, bodies: Mapping[str, str], character: str) -> None:
        self._language = language
        self._bodies: dict[str, set[str]] = {}
        for body, name in bodies.items():
            for spoken in (body, name):
                self._bodies.setdefault(self._name(spoken), set()).add(body)
        names = {*self._bodies, self._name(character), *self._name(character).split()[:1]} - {""}
        longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        self._spoken_names = names
        self._names = re.compile(rf"\b(?:{longest_first or '(?!)'})\b")

    def hear(self, text: str, *, names: bool = True) -> Utterance:
        marked, bodies = spelled(text, self._language), set[str]()
        if names:
            bodies = {body for name in self._names.findall(marked) for body in self._bodies.get(name, ())}
            marked = self._names.sub(lambda name: BODY if name[0] in self._bodies else CHARACTER, marked)
        call, quotes = _CALL.match(marked), bool(_QUOTATION.search(text))
        called = call[1] if call and not get_close_matches(call[1], self._spoken_names, 1, _ALIKE_NAME) else ""
        return Utterance(marked, unmarked(marked), frozenset(bodies), quotes, self._language, called)

    def _name(self, name: str) -> str:
        return unmarked(spelled(name, self._language))


def vetoed(utterance: Utterance) -> bool:
    cues = load_commands(utterance.language).cues
    return utterance.quotes or bool(cues.veto.search(cues.no_veto.sub("_", utterance.marked)))


def is_aside(utterance: Utterance) -> bool:
    """Whether it may be a comment, a question, a figure of speech, or meant for someone else."""
    words = load_commands(utterance.language)
    cues, glue, marked = words.cues, words.glue, utterance.marked
    if cues.someone_else.search(marked) or cues.figurative.search(utterance.words):
        return True
    if glue.ability.search(marked) and not cues.insistence.search(marked):
        return True
    clauses = split_at_marks(glue.address.sub("", glue.filler.sub("", marked)))
    # Whatever comes before the wish may report it.
    wish = cues.wish.search(clauses[0]) if clauses else None
    if not wish or len(clauses[0][: wish.start()].split()) > _LEAD_IN_WORDS:
        return True
    # A strange word before the wish, or on its own, may be somebody's name.
    suspects = [*clauses[0][: wish.start()].split(), *(clause for clause in clauses[1:] if " " not in clause)]
    return not cues.plain.issuperset(suspects)
