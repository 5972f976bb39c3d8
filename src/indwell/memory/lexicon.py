"""Reading text in one language: its sentences, its search terms, and what a sentence is about."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import regex
from Stemmer import Stemmer

from indwell.languages import words_of
from indwell.languages.memory_words import Phrasing, load_memory_words

USER = "@user"
VAGUE = frozenset({"#time", "#place", "#number", "#person"})
MAX_SENTENCE_CHARACTERS = 400
"""Longer sentences are searched, but not read for meaning."""
_SENTENCE_END = regex.compile(
    r"(?<=[.?!…]['\"”)]?)(?<!\b(?:\p{Lu}\p{Ll}{0,2}(?<=[rst])|\p{Lu}|Prof|\b\d\d?(?=\. \p{L}+ \d))\.)\s+"
    r"|(?<!\s)\s*\n\s*"  # Tried once for each run of spaces, and not from each space in it.
)
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:'\p{L}+)?")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def plain(text: str) -> str:
    """What two spellings of the same words have in common."""
    return " ".join(words_of(unicodedata.normalize("NFKC", text)))


@dataclass(frozen=True)
class Reading:
    """Terms are stems; "#name" stands for any of a group of synonyms, and "@dog" for someone."""

    words: dict[str, str]
    """Each term as it was written."""
    implied: frozenset[str]
    """The terms, and those that they answer: "#colour" for "blue", "@pet" for "@dog"."""
    traits: frozenset[tuple[str, str]]
    """Whose each trait is, as in ("@dog", "#name")."""
    mentions: tuple[tuple[int, str], ...]
    """Where someone becomes the one who is spoken of."""

    @property
    def terms(self) -> frozenset[str]:
        return frozenset(self.words)

    @property
    def speaks_of_user(self) -> bool:
        return any(being == USER for _, being in self.mentions)

    @property
    def beings(self) -> list[str]:
        return [being for _, being in self.mentions if being != USER]

    def owner_at(self, position: int) -> str:
        return next((being for start, being in reversed(self.mentions) if start <= position), "")


class Lexicon:
    """Not for use from two threads: the stemmer has state."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.words = load_memory_words(code)
        self._stemmer = Stemmer(self.words.stemmer)
        self.read = lru_cache(64)(self._read)

    def stems(self, words: Iterable[str]) -> list[str]:
        """Of the words that carry meaning, without their accents."""
        kept = " ".join(word for word in words if word not in self.words.stop_words)
        stems = " ".join(self._stemmer.stemWords(kept.split()))
        if not stems.isascii():
            stems = _UNSPACED.sub(r" \g<0> ", regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFKD", stems)))
        return stems.split()

    def _read(self, sentence: str, *, without: frozenset[str] = frozenset()) -> Reading:
        words, text = self.words, sentence[:MAX_SENTENCE_CHARACTERS].replace("’", "'")
        found = sorted(_claimed(text, [("@", words.beings), ("#", words.synonyms)]))
        claimed = {position for start, end, _ in found for position in range(start, end)}
        loose = [word for word in _WORD.finditer(text) if word.start() not in claimed]
        terms = {term: text[start:end] for start, end, term in found}
        terms |= {stem: word[0] for word in loose for stem in self.stems({word[0].lower()} - without)}
        mentions = [(start, term) for start, _, term in found if term[0] == "@"]
        # The "my" of "my little sister" speaks of her.
        theirs = {each.start() for start, _ in mentions if (each := words.possessive.search(text[:start].rstrip()))}
        own = {word.start() for word in loose if word[0].lower() in words.first_person}
        mentions += [(start, USER) for start in own - theirs]
        placed = [(start, term) for start, _, term in found]
        placed += [(each.start(), f"#{kind}") for kind, shape in words.kinds.items() for each in shape.finditer(text)]
        bare = Reading(terms, frozenset(), frozenset(), tuple(sorted(mentions)))
        implied = {term for _, term in placed}.union(self.stems(words_of(text)), *map(self.families_of, bare.beings))
        traits = {
            (owner, term)
            for start, term in placed
            if term[0] == "#" and term[1:] in words.traits
            for owner in self.families_of(bare.owner_at(start))
        }
        return replace(bare, implied=frozenset(implied), traits=frozenset(traits))

    def resolved(self, sentence: str, earlier: str) -> str:
        """With its first "he" or "she" spelled out, if the earlier text names just one it can be."""
        pronouns = self.words.pronouns
        word = next((word for word in _WORD.finditer(sentence) if word[0].lower() in pronouns), None)
        if not word or self.read(sentence[: word.start()]).beings:
            return sentence
        pronoun = pronouns[word[0].lower()]
        # As in "He has moved, my brother I mean."
        earlier = (
            sentence
            if set(self.read(sentence).beings) - {f"@{each}" for each in pronoun.never} and "," in sentence
            else earlier
        )
        read = self.read(earlier)
        others_named = self.words.statements.someone_else.search(earlier)
        if len(set(read.beings)) != 1 or read.beings[0][1:] in pronoun.never or others_named:
            return sentence
        being = self.words.beings[read.beings[0][1:]].findall(earlier)[0]
        if not self.words.compounds and (named := regex.search(rf"{regex.escape(being)} \p{{Lu}}\p{{Ll}}+", earlier)):
            being = named[0]  # "My friend Tamsin"
        return sentence[: word.start()] + pronoun.stands_for.format(being=being) + sentence[word.end() :]

    def families_of(self, being: str) -> set[str]:
        return {being} | {f"@{family}" for family, members in self.words.families.items() if being[1:] in members}


def _claimed(text: str, tables: list[tuple[str, dict[str, Phrasing]]]) -> Iterator[tuple[int, int, str]]:
    """No word is claimed twice."""
    taken: set[int] = set()
    for mark, table in tables:
        for name, phrasing in table.items():
            for found in phrasing.finditer(text):
                if taken.isdisjoint(span := range(*found.span())):
                    taken.update(span)
                    yield span.start, span.stop, mark + name


def without_leading(phrasing: Phrasing, text: str) -> str:
    """Less any run of these phrases at its start."""
    while (found := phrasing.match(text)) and text[found.end() : found.end() + 1] in tuple(" ,:.!"):
        text = text[found.end() :].lstrip(" ,:.!-–—")
    return text
