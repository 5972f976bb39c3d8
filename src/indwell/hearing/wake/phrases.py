"""Finding a wake phrase or a name in a transcript, however Whisper spelled it. Each gives the rest, or None."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from indwell.languages import Language, words_of
from indwell.languages.wake_words import load_wake_words

SAME = 0.8
"""As alike as "Ren" and "Wren"."""
NEAR = 0.72
"""As alike as "When" and "Wren"."""
FAINT = 0.5
"""Enough to find a phrase that a model has already heard."""
EXTRA_WORD = 0.1
"""What a match loses for taking one more word than the phrase has, which may be the first of the message."""
MAX_WORDS_BEFORE = 6
WORD_BEFORE = 0.03
"""What it loses for each word that it would drop, since the message may mention the name again."""
_TOKEN = regex.compile(r"[^\s,.!?;:…—–]+")


@dataclass(frozen=True)
class _Word:
    letters: str
    start: int
    end: int


def after_phrase(text: str, phrase: str, *, fired: bool) -> str | None:
    """If its model `fired`, the phrase is there somewhere, and whatever came before it is dropped too."""
    words = _words(text)
    starts = range(min(len(words), MAX_WORDS_BEFORE + 1 if fired else 1))
    matches = [
        (likeness - WORD_BEFORE * start, end)
        for start in starts
        for likeness, end in _matches(words, start, phrase)
        if likeness >= (FAINT if fired else SAME)
    ]
    return _from(text, words[max(matches)[1] :]) if matches else None


def without_name(text: str, name: str, language: Language, *, ended: bool) -> str | None:
    """The name must open the text or, once that has `ended`, close it, and be said to the character."""
    words = _words(text)
    # Captain Ballast also answers to "Ballast".
    parts = [part for part in words_of(name) if len(part) > 2 and part not in language.common_words]
    for form in dict.fromkeys([" ".join(words_of(name)), *parts]):
        if (rest := _after_name(text, words, form, language, ended)) is not None:
            return rest
        if ended and (rest := _before_name(text, words, form, language)) is not None:
            return rest
    return None


def _after_name(text: str, words: list[_Word], name: str, language: Language, ended: bool) -> str | None:
    known = load_wake_words(language.code)
    start = next((index for index, word in enumerate(words) if word.letters not in known.calls), len(words))
    likeness, end = max(_matches(words, start, name), default=(0, 0))
    if likeness < NEAR or (not ended and len(words) - end < 2):
        return None
    clear = _is_clear(likeness, words[start], name, language)
    if end == len(words):
        called = clear or (start > 0 and words[start].letters not in language.common_words)
    elif clear:
        called = _set_off(text, words, end) or words[end].letters not in known.about_after
    else:
        called = _set_off(text, words, end) or words[end].letters in known.openers
    return _from(text, words[end:]) if called else None


def _before_name(text: str, words: list[_Word], name: str, language: Language) -> str | None:
    for start in range(max(1, len(words) - len(name.split()) - 1), len(words)):
        likeness, end = max(_matches(words, start, name), default=(0, 0))
        if likeness < NEAR or end < len(words):
            continue
        about = words[start - 1].letters in load_wake_words(language.code).about_before
        clear = _is_clear(likeness, words[start], name, language)
        if _set_off(text, words, start):
            called = clear or words[start].letters not in language.common_words
        else:
            called = clear and not about
        if called:
            return text[: words[start - 1].end] + text[words[-1].end :]
    return None


def _is_clear(likeness: float, word: _Word, name: str, language: Language) -> bool:
    """Otherwise only the shape of the sentence can show that it was the name."""
    return likeness >= SAME and (word.letters in name.split() or word.letters not in language.common_words)


def _words(text: str) -> list[_Word]:
    found = (_Word("".join(words_of(token[0])), *token.span()) for token in _TOKEN.finditer(text))
    return [word for word in found if word.letters]


def _matches(words: list[_Word], start: int, phrase: str) -> Iterator[tuple[float, int]]:
    """How like the phrase each run of words from `start` is, and where it ends."""
    wanted = words_of(phrase)
    for end in range(start + 1, min(len(words), start + len(wanted) + 1) + 1):
        heard = "".join(word.letters for word in words[start:end])
        if not heard.endswith("'s") or "'" in phrase:  # "Wren's voice" calls nobody.
            yield SequenceMatcher(None, heard, "".join(wanted)).ratio() - EXTRA_WORD * (end - start > len(wanted)), end


def _set_off(text: str, words: list[_Word], index: int) -> bool:
    """Whether punctuation comes before this word."""
    return bool(text[words[index - 1].end : words[index].start].strip())


def _from(text: str, words: list[_Word]) -> str:
    rest = text[words[0].start :] if words else ""
    return rest[:1].upper() + rest[1:]
