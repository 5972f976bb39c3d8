"""A language's words for calling someone."""

from functools import cache
from pathlib import Path

from indwell.documents import Section, read_toml


class WakeWords(Section):
    listening: str
    """The answer to the wake word alone."""
    calls: frozenset[str]
    """Words that may come before a name without adding to the message."""
    openers: frozenset[str]
    """Words that begin a message, so that what comes before them was likely a name."""
    about_before: frozenset[str]
    """Before a name, these show that it is spoken of, not to."""
    about_after: frozenset[str]
    """The same, after a name."""


@cache
def load_wake_words(code: str) -> WakeWords:
    return read_toml(Path(__file__).with_name(code) / "wake.toml", WakeWords)
