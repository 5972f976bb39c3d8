"""Whether a message asks the companion to look, and for what."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from indwell.languages import shipped_languages, words_of
from indwell.languages.seeing_words import Questions, load_seeing_words

Wanted = Literal["who", "specific", "open"]

MAX_CHARS = 400
"""A longer message is a text to talk about, whatever it quotes."""
MAX_JOINTS = 4
_SENTENCE = re.compile(r"[^.!?;\n]+[.!?]?")
_NAME = r"(?!I\b)[^\W\d][\w-]*(?: \w+)?"
_CALLED = re.compile(rf"^(?P<before>{_NAME}),|,\s*(?P<after>[A-Z][\w-]*)\W*$")


@dataclass(frozen=True)
class Request:
    language: str
    wanted: Wanted
    sentence: str
    """The one that asks, less its courtesies."""


def asks_to_see(text: str) -> str | None:
    """The code of the language in which it does."""
    return request.language if (request := request_in(text)) else None


def request_in(text: str) -> Request | None:
    """Of several, the last that asks for more than a look: "Look at this. What colour is it?"."""
    if len(text) > MAX_CHARS:
        return None
    found: list[Request] = []
    for code in shipped_languages():
        questions = load_seeing_words(code).questions
        if questions.cue.search(text) or "_" in _by_kind(questions, " ".join(words_of(text))):
            found += filter(None, (_request(code, questions, each.strip()) for each in _SENTENCE.findall(text)))
    return max(reversed(found), key=lambda request: request.wanted != "open", default=None)


def asks_for_name(text: str) -> bool:
    """Of a question that came with its picture, and so can be worded in any way."""
    return any(load_seeing_words(code).questions.name.search(text) for code in shipped_languages())


def suggests_name(text: str) -> bool:
    """As in "Is this Ada?", but also in "Is this Paris?"."""
    return any(load_seeing_words(code).questions.suggested_name.search(text) for code in shipped_languages())


def mentions_screen(text: str) -> bool:
    return any(load_seeing_words(code).questions.screen.search(text) for code in shipped_languages())


def _request(code: str, questions: Questions, sentence: str) -> Request | None:
    if questions.figurative.search(" ".join(words_of(sentence))):
        return None
    for reading in dict.fromkeys(_readings(questions, sentence)):
        bare_ones = _ever_barer(questions, " ".join(words_of(reading)))
        for bare in bare_ones:
            wanted: Wanted
            for wanted in ("who", "open", "specific"):
                if getattr(questions, wanted).fullmatch(bare):
                    return Request(code, wanted, bare)
        for bare in bare_ones:
            if questions.about_kinds.fullmatch(_by_kind(questions, bare)):
                return Request(code, "specific", bare)
    return None


def _readings(questions: Questions, sentence: str) -> Iterator[str]:
    """The whole, and then each clause at either end whose remainder only shows something."""
    yield sentence
    yield _CALLED.sub("", sentence)  # The companion may be called by any name, which only a comma marks as one.
    if questions.supposing.search(sentence):
        return
    joints = sorted(each.span() for each in (*re.finditer("[,:—–]", sentence), *questions.joint.finditer(sentence)))
    for start, end in joints[:MAX_JOINTS]:
        first, last = sentence[:start], sentence[end:]
        if questions.showing.search(first):
            yield last
        if questions.showing.search(last):
            yield first


def _by_kind(questions: Questions, words: str) -> str:
    kinds = (
        next((f"_{kind}" for kind, known in questions.kinds.items() if word in known), word) for word in words.split()
    )
    return " ".join(kind for kind in kinds if kind != "_skipped")


def _ever_barer(questions: Questions, words: str) -> list[str]:
    """The barest first. A word that looks like a courtesy may turn out to belong to the question."""
    readings = [words]
    while opening := questions.before.match(words):
        readings.append(words := words[opening.end() :].strip())
    while endings := [each for each in questions.after.finditer(words, overlapped=True) if each.end() == len(words)]:
        readings.append(words := words[: endings[0].start()].strip())
    return readings[::-1]
