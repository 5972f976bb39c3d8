"""Finds where a model says that it moves. Only the engine knows that, so only the engine may say it."""

from functools import cache

import regex

from indwell.languages import load_language
from indwell.languages.action_words import load_speech

_LAST_SENTENCE_END = regex.compile(r"(?r)(?:[.!?…][\"'”’)*]*\s|\n)\s*")


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    claims = load_speech(language).claims
    source = "|".join(claims.patterns)
    for name, part in reversed(claims.parts.items()):
        source = source.replace(f"<{name}>", f"(?:{part})")
    return regex.compile(rf"(?<![\w'’])(?:{source})", regex.IGNORECASE | regex.V0)


class Claims:
    """While a text streams, ask `found_in(text[: undecided(text)])`: "I'll walk" may go on "you through it"."""

    def __init__(self, language: str) -> None:
        self._pattern = _pattern(load_language(language).code)

    def found_in(self, text: str) -> int | None:
        """Where the first sentence starts that claims a move. The text is taken to be complete."""
        if not (claim := self._pattern.search(text + "\n")):
            return None
        before = _LAST_SENTENCE_END.search(text, 0, claim.start())
        return before.end() if before else 0

    def undecided(self, text: str) -> int:
        """From where the text could still become a claim."""
        matches = self._pattern.finditer(text, partial=True)
        return next((match.start() for match in matches if match.partial), len(text))
