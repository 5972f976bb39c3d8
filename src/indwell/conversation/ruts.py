"""The ruts that small models fall into: reciting their persona, saying their last reply again, and smut."""

from collections.abc import Iterator, Sequence

import regex

from indwell.conversation.history import Entry
from indwell.languages import Language, words_of

RUN_WORDS = 5
OPENING_WORDS = 3
RECENT_REPLIES = 3
_WORD_OR_STOP = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}'’]*|[.?!]")
_STOPS = ".?!"


class Ruts:
    """Sampling penalties cannot prevent these without spoiling everything else, so the model is made to turn off."""

    def __init__(self, persona: str, entries: Sequence[Entry], heard: str, language: Language) -> None:
        replies = [entry.text for entry in entries if entry.role == "assistant"][-RECENT_REPLIES:]
        self._negations = language.negations
        brought_up = not language.coarse_words.isdisjoint(words_of(f"{persona} {heard}"))
        self._coarse = frozenset() if brought_up else language.coarse_words
        self._worn: set[tuple[str, ...]] = set()
        if language.repeat_words.isdisjoint(words_of(heard)):
            self._worn = {run for text in (persona, *replies) for run in self._runs(text)}

    def found_in(self, text: str) -> bool:
        return not (self._worn.isdisjoint(self._runs(text)) and self._coarse.isdisjoint(words_of(text)))

    def _runs(self, text: str) -> Iterator[tuple[str, ...]]:
        sentence: list[str] = []
        for word in _WORD_OR_STOP.findall(text):
            sentence = [] if word in _STOPS else [*sentence, word.lower()]
            # Another word in place of a name, a number or a "not" would change what is said, not how.
            replaceable = word.isalpha() and word.islower() and word not in self._negations
            if replaceable and len(sentence) >= OPENING_WORDS:
                yield tuple(sentence[-RUN_WORDS:])
