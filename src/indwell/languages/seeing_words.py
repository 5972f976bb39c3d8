"""The words and phrasings that seeing reads and speaks in: each language's `seeing.toml`."""

from functools import cache
from pathlib import Path

from indwell.documents import Section, read_toml
from indwell.languages.memory_words import Phrasing


class Questions(Section):
    cue: Phrasing
    """Every request holds one of these, which spares most messages the rest."""
    before: Phrasing
    after: Phrasing
    """Courtesies, which are taken off a sentence."""
    open: Phrasing
    """Whole sentences that ask for the view in general."""
    who: Phrasing
    """Whole sentences that ask for a name."""
    specific: Phrasing
    """Whole sentences that ask about one thing."""
    figurative: Phrasing
    """Anywhere in a sentence, it shows that no picture is meant."""
    screen: Phrasing


class Phrases(Section):
    holding: str
    no_camera: str
    no_picture: str
    fetching: str
    unclear: str
    only_english: str
    too_dark: str
    i_see: str
    also: str
    someone: str
    several: str
    stranger: str
    no_face: str
    nobody_enrolled: str


class SeeingWords(Section):
    instruction: str
    """For a vision model that can follow one."""
    open_question: str
    known: str
    """Tells such a model who is there, as `{names}`."""
    questions: Questions
    phrases: Phrases


@cache
def load_seeing_words(code: str) -> SeeingWords:
    return read_toml(Path(__file__).parent / code / "seeing.toml", SeeingWords)
