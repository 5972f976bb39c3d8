"""The character in each language that it may be spoken to in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from indwell.languages import Language, shipped_languages, words_of
from indwell.packs import Character


@dataclass(frozen=True)
class Part:
    """Persona, voice and engine words that belong together."""

    code: str
    character: Character
    language: Language
    """The engine's own words: those of the home's language, where the pack brings one that Indwell lacks."""


class Cast:
    def __init__(self, character_in: Callable[[str], Character], written_in: Sequence[str], home: Language) -> None:
        self.home = home
        self._character_in = character_in
        self._written_in = written_in
        self._parts: dict[tuple[str, str], Part] = {}

    def part(self, code: str, user: str) -> Part:
        if (code, user) not in self._parts:
            character, language = self._character_in(code), shipped_languages().get(code, self.home)
            if character.language != code:
                character = replace(character, examples=())  # A small model would answer in their language.
            self._parts[code, user] = Part(code, character.addressing(user or language.unnamed_user), language)
        return self._parts[code, user]

    def language_of(self, text: str, current: str) -> str:
        """It takes clear evidence to leave the `current` one: a name or a borrowed word is none."""
        words = words_of(text)
        ours = self._vocabularies.get(current, frozenset())

        def lead(code: str) -> int:
            theirs = self._vocabularies[code]
            votes = sum(word in theirs and word not in ours for word in words)
            against = sum(word in ours and word not in theirs for word in words)
            # A persona's words are a rough guide to its language, so one of them proves nothing.
            enough = len(words) > 1 and 4 * votes >= len(words) and votes >= (1 if code in shipped_languages() else 2)
            return votes - 2 * against if enough else 0

        best = max(self._vocabularies, key=lead)
        return best if lead(best) > 0 else current

    @cached_property
    def _vocabularies(self) -> dict[str, frozenset[str]]:
        known = {code: language.common_words for code, language in shipped_languages().items()}
        for code in set(self._written_in) - known.keys():
            character = self._character_in(code)
            text = " ".join([character.persona, *character.greetings, *map(" ".join, character.examples)])
            known[code] = frozenset(words_of(text)) - set(words_of(character.name))
        return known
