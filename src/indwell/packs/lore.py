"""Background that reaches the model only when its keywords come up."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from indwell.packs.manifest import LoreEntry

_SENTENCE_END = re.compile(r"[.!?…][\"'”’»)*]*(?=\s)|[。！？]|(?=\n)")


def cut_at_sentence(text: str, limit: int) -> str:
    """Or at a word, where the last sentence would end before half of the limit."""
    if len(text) <= limit:
        return text
    head = text[: max(0, limit) + 1]
    end = max((match.end() for match in _SENTENCE_END.finditer(head) if match.end() <= limit), default=0)
    if end < limit // 2:
        end = space if (space := head.rfind(" ")) >= limit // 2 else limit
    return head[:end].rstrip()


def _spaced(text: str) -> str:
    """Every word and mark between spaces. In scripts that are written without spaces, each character is a word."""
    unspaced = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
    words = re.findall(rf"[^\W_{unspaced}]+|\S", unicodedata.normalize("NFKC", text).replace("’", "'"))
    return f" {' '.join(words)} "


@dataclass(frozen=True)
class Lorebook:
    entries: tuple[LoreEntry, ...] = ()
    """Most wanted first."""

    @cached_property
    def _by_first_word(self) -> dict[str, list[tuple[int, str]]]:
        index = defaultdict(list)
        for position, entry in enumerate(self.entries):
            for key in map(_spaced, entry.keys):
                for word in key.casefold().split()[:1]:
                    index[word].append((position, key))
        return index

    def triggered_by(self, text: str, budget_characters: int) -> list[str]:
        if not self.entries:
            return []
        exact = _spaced(text)
        loose = exact.casefold()

        def occurs(key: str, entry: LoreEntry) -> bool:
            return key in exact if entry.case_sensitive else key.casefold() in loose

        candidates = (found for word in set(loose.split()) for found in self._by_first_word.get(word, ()))
        chosen: list[str] = []
        for position in sorted({position for position, key in candidates if occurs(key, self.entries[position])}):
            entry = self.entries[position]
            if entry.also and not any(occurs(_spaced(key), entry) for key in entry.also):
                continue
            # The first is cut to fit, or a long entry could never be heard of.
            passage = entry.text if chosen else cut_at_sentence(entry.text, budget_characters)
            if 0 < len(passage) <= budget_characters and passage not in chosen:
                chosen.append(passage)
                budget_characters -= len(passage)
        return chosen
