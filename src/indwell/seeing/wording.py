"""What a vision model is asked, and how its answer is made fit to be heard."""

import json
import re
from collections.abc import Iterable

from indwell.languages import words_of
from indwell.languages.seeing_words import Phrases, load_leading, load_seeing_words
from indwell.models.vision import Prompt
from indwell.seeing.questions import Request

MAX_QUESTION_CHARS = 500
MAX_SENTENCES = 3
# Outside quotation marks only a sentence's first letter may be a capital, so the model cannot guess a name.
_GRAMMAR = """root ::= " " {opening} rest (" " ("The" | "He" | "She" | "They" | "It" | "There" | "In") rest){{0,{more}}}
rest ::= ([a-z0-9 ,'%-] | "\\"" [^"\\n]+ "\\"")+ "."
"""
_SENTENCE = re.compile(r"\s*(\S.*?(?:[.!?。][\"”“]?(?=\s)|(?=\n)))", re.DOTALL)
_MARKUP = re.compile(r"[\[\]<>{}*_`#|\x00-\x08\ud800-\udfff]")
"""Writing in a picture must not come out as a tag, nor a question go in as one of the model's own tokens."""


def instructed(question: str, code: str) -> Prompt:
    words = load_seeing_words(code)
    return Prompt(_MARKUP.sub("", question[:MAX_QUESTION_CHARS]).strip() or words.open_question, words.instruction)


def led(question: str, request: Request | None, code: str) -> Prompt:
    """For a small model, which knows only English and has never been asked about "me"."""
    leading = load_leading()
    asked = request.sentence if request else " ".join(words_of(question[:MAX_QUESTION_CHARS]))
    if request and request.wanted != "specific":
        asked = ""
    elif (spoken := request.language if request else code) != "en":
        known = load_seeing_words(spoken).in_english
        asked = next((english for english, phrasing in known.items() if phrasing.search(asked)), "")
    lead = next(each for each in leading.leads if each.when.fullmatch(asked))
    for pattern, replacement in leading.third_person:
        asked = pattern.sub(replacement, asked)
    opening = f"({' | '.join(map(json.dumps, lead.openings))})"
    return Prompt(lead.ask or f"{asked.capitalize()}?", grammar=_GRAMMAR.format(opening=opening, more=lead.more))


class Sentences:
    """Turns what a model writes into a few whole sentences."""

    def __init__(self, rewrites: Iterable[tuple[re.Pattern[str], str]] = ()) -> None:
        self.said: list[str] = []
        self._rewrites = list(rewrites)
        self._text = ""

    @property
    def enough(self) -> bool:
        return len(self.said) >= MAX_SENTENCES

    def feed(self, piece: str) -> list[str]:
        self._text += piece
        before = len(self.said)
        while not self.enough and (found := _SENTENCE.match(self._text)):
            self._text, sentence = self._text[found.end() :], " ".join(_MARKUP.sub("", found[1]).split())
            for pattern, replacement in self._rewrites:
                sentence = pattern.sub(replacement, sentence)
            if any(map(str.isalnum, sentence)) and sentence not in self.said:
                self.said.append(sentence)
        return self.said[before:]

    def finish(self, *, cut_off: bool) -> list[str]:
        """A sentence that was cut off is left out, unless it is all there is: then it ends at a comma."""
        if not cut_off or self._text.endswith((".", "!", "?")):
            return self.feed("\n")
        self._text = "" if self.said else ",".join(self._text.split(",")[:-1][:3])
        return self.feed(".\n")


def rewrites_for(question: str) -> list[tuple[re.Pattern[str], str]]:
    """Of a small model's answer. Someone who asked about themselves is answered as "you"."""
    leading = load_leading()
    return [*leading.tidying, *(leading.second_person if leading.about_me.search(question) else ())]


def roll_call(names: list[str | None], phrases: Phrases) -> str:
    """The answer to "who is this?"."""
    if not any(names):
        return phrases.stranger if names else phrases.no_face
    others = [phrases.someone, phrases.several][names.count(None) > 1] if None in names else None
    return phrases.i_see.format(names=listed([*names, others], phrases))


def listed(names: list[str | None], phrases: Phrases) -> str:
    *first, last = dict.fromkeys(filter(None, names))
    return f"{', '.join(first)} {phrases.also} {last}" if first else last
