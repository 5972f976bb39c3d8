"""The words and phrasings that seeing reads and speaks in: each language's `seeing.toml`."""

import re
from functools import cache
from pathlib import Path

from pydantic import Field

from indwell.documents import Section, read_toml
from indwell.languages.memory_words import Phrasing, WordSet


class Questions(Section):
    cue: Phrasing
    """Every request holds one of these or of the `kinds`, which spares most messages the rest."""
    before: Phrasing
    after: Phrasing
    """Courtesies, which are taken off a sentence."""
    open: Phrasing
    """Whole sentences that ask for the view in general."""
    who: Phrasing
    """Whole sentences that ask for a name."""
    specific: Phrasing
    """Whole sentences that ask about one thing."""
    kinds: dict[str, WordSet]
    """Words for what can be seen. Those under `skipped` only qualify another."""
    about_kinds: Phrasing
    """Whole sentences that ask about one thing, which is written as its kind: "is my _worn clean"."""
    joint: Phrasing
    """Like a comma, it parts a sentence into clauses."""
    showing: Phrasing
    """A clause with one of these leads up to a request, or follows it, without changing its sense."""
    supposing: Phrasing
    """Anywhere in a sentence, it shows that a clause is quoted, imagined or refused."""
    figurative: Phrasing
    """Anywhere in a sentence, it shows that no picture is meant."""
    screen: Phrasing
    name: Phrasing
    """Anywhere in a question about a picture, it asks who someone is."""
    suggested_name: Phrasing
    """Anywhere in such a question, it may offer a name to agree to."""


class Phrases(Section):
    holding: str
    no_camera: str
    no_picture: str
    fetching: str
    still_fetching: str
    unclear: str
    recognised: str
    only_english: str
    too_dark: str
    i_see: str
    also: str
    someone: str
    several: str
    stranger: str
    no_face: str
    nobody_enrolled: str
    not_recognising: str


class SeeingWords(Section):
    instruction: str
    """For a vision model that can follow one."""
    open_question: str
    in_english: dict[str, Phrasing] = Field(default_factory=dict)
    """Questions for a model that knows only English, each with what it stands for."""
    questions: Questions
    phrases: Phrases


Rewrites = list[tuple[re.Pattern[str], str]]


class Lead(Section):
    when: re.Pattern[str]
    ask: str = ""
    """Empty for the question as it was asked."""
    openings: list[str]
    """The answer begins with one of these."""
    more: int = 0
    """How many sentences may follow the first."""


class Leading(Section, str_strip_whitespace=False):
    """How a small vision model is asked, and its answer tidied. Such models know only English."""

    about_me: re.Pattern[str]
    third_person: Rewrites
    second_person: Rewrites
    tidying: Rewrites
    leads: list[Lead]


@cache
def load_leading() -> Leading:
    return read_toml(Path(__file__).parent / "en" / "leading.toml", Leading)


@cache
def load_seeing_words(code: str) -> SeeingWords:
    return read_toml(Path(__file__).parent / code / "seeing.toml", SeeingWords)
