"""A language is a folder of data: nothing in the code assumes English."""

from functools import cache
from pathlib import Path

import regex

from indwell.documents import Section, read_toml
from indwell.errors import BadInput

_FOLDER = Path(__file__).parent
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:'\p{L}+)?")


class Phrases(Section):
    """What the engine says in its own words."""

    failed: str
    not_understood: str
    shown_only: str
    hello: str
    """For a character with no greeting of its own."""
    one_moment: str
    """While a client runs its tool."""
    tool_done: str
    tool_failed: str


class Rules(Section):
    """The engine's part of the prompt."""

    speech: str
    identity: str
    """It follows a client's scene."""
    emotion_tags: str
    speak_first: str
    lore: str
    """The user's {message}, together with the {lore} that it calls up."""
    tool_result: str
    """The {output} of a client's tool, called by {name} with {arguments}."""
    fill_tool: str


class Language(Section):
    code: str
    voice: str
    continuation: str
    """Neutral words that stand in for the unwritten rest of a sentence, so that its start sounds like a start."""
    ordinal_dot: bool = False
    """Whether "3." is an ordinal and not the end of a sentence."""
    abbreviations: dict[str, str]
    currencies: dict[str, str]
    """Each sign's name, said after the amount."""
    range_word: str
    unnamed_user: str
    """What a pack's {{user}} becomes when the profile has no name."""
    common_words: frozenset[str]
    """By which a message is known to be in this language."""
    stop_word: str
    """Whisper is told to expect it while a body moves."""
    stage_words: frozenset[str]
    backchannels: frozenset[str]
    """Words that only show that someone is listening."""
    interjections: frozenset[str]
    """Words that interrupt a reply however faintly they were heard."""
    request_words: frozenset[str]
    """Words that open a sentence which asks for something."""
    repeat_words: frozenset[str]
    """Words that ask to hear something again."""
    conjunctions: frozenset[str]
    dangling_words: frozenset[str]
    """Words that no finished sentence ends with."""
    tidied_endings: frozenset[str]
    """What Whisper writes in place of a dangling word."""
    coarse_words: frozenset[str]
    """Words that a small model is steered away from, unless the user or the persona brings them up."""
    phantoms: frozenset[str]
    """What Whisper tends to write for noise."""
    negations: frozenset[str]
    courtesies: frozenset[str]
    """Words that may stand before the verb of a request."""
    emotion_cues: dict[str, frozenset[str]]
    phrases: Phrases
    rules: Rules


@cache
def shipped_languages() -> dict[str, Language]:
    return {path.parent.name: read_toml(path, Language) for path in sorted(_FOLDER.glob("*/language.toml"))}


def load_language(code: str) -> Language:
    languages = shipped_languages()
    if code not in languages:
        raise BadInput(f"Indwell has no language '{code}'. Set language to one of: {', '.join(languages)}.")
    return languages[code]


def words_of(text: str) -> list[str]:
    """The words in lower case, without punctuation."""
    return _WORD.findall(text.lower().replace("’", "'"))
