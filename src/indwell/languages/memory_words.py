"""The words and phrasings that memory reads and speaks in: each language's `memory.toml`."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import regex
from pydantic import BeforeValidator, PlainValidator

from indwell.documents import Section, read_toml


def _compile(choices: str | list[str]) -> "regex.Pattern[str]":
    """A text lists plain words; a list holds regular expressions. Both match whole words, in any letter case."""
    alternatives = "|".join(choices.split() if isinstance(choices, str) else choices)
    return regex.compile(rf"(?<!\w)(?:{alternatives})(?!\w)", regex.IGNORECASE | regex.V0)


if TYPE_CHECKING:
    Phrasing = regex.Pattern[str]
else:
    Phrasing = Annotated[regex.Pattern, PlainValidator(_compile)]
WordSet = Annotated[frozenset[str], BeforeValidator(str.split)]


class Dates(Section):
    months: list[Phrasing]
    weekdays: list[Phrasing]
    numbers: list[Phrasing]
    """From one up."""
    month_first: bool
    """Whether "May 3" is a date as well as "3 May"."""
    before_month: Phrasing
    """What tells a month named alone from a person or a verb."""
    days_ago: list[Phrasing]
    """Today, yesterday, and so on."""
    ago: Phrasing
    """With the groups `count` and `unit`."""
    last: Phrasing
    this: Phrasing
    units: dict[str, Phrasing]


class Commands(Section):
    """Each is matched against a whole message, less its courtesies. `what` is the group that it acts on."""

    courtesy_before: Phrasing
    courtesy_after: Phrasing
    forget_last: Phrasing
    forget_all: Phrasing
    never_mind: Phrasing
    """The one pattern that is matched against the message as it is."""
    forget: Phrasing
    aside: Phrasing
    """What follows the thing to forget, and is not part of it."""
    by_description: Phrasing
    """Names a thing to forget by what it is, and not by what it was."""
    add_task: Phrasing
    list_tasks: Phrasing
    complete_task: Phrasing
    remember_last: Phrasing
    remember: Phrasing


class Statements(Section):
    filler: Phrasing
    joint: Phrasing
    """Where one sentence holds two statements."""
    shared_subject: Phrasing
    """Up to the joint after which its `subject` is left out."""
    continuation: Phrasing
    """Opens a sentence that only makes sense with the one before."""
    someone_else: Phrasing
    """Brings in a person whom a later pronoun could mean."""
    own_name: Phrasing
    addition: Phrasing
    """Says that something comes on top of what was known."""
    replacement: Phrasing
    """A correction that gives only the new value, as the group `what`."""
    lasting: Phrasing
    passing: Phrasing
    unreal: Phrasing
    request: Phrasing
    correction: Phrasing
    retraction: Phrasing
    reference: Phrasing
    """Points back to what was said before."""
    rejection: Phrasing
    """The "not Rex" of "Max, not Rex", with the group `what`."""
    ending: Phrasing
    equation: Phrasing
    """With the groups `subject` and `value`."""
    frame: str
    """The barest sentence that can hold a `{value}`."""
    taste: Phrasing
    slots: dict[str, Phrasing]
    """What someone has one of at a time."""


class Questions(Section):
    opening: Phrasing
    preamble: Phrasing
    """Marks what follows as a question for memory, and says nothing itself."""
    personal: Phrasing
    outsider: Phrasing
    """Opens a sentence about someone who is none of the `beings`."""
    name: Phrasing
    someone_known: Phrasing
    advice: Phrasing
    recap: Phrasing
    own_words: Phrasing
    """Asks what the companion said."""
    just_now: Phrasing
    about_me: Phrasing
    when: Phrasing
    several: Phrasing
    recalling: Phrasing
    open_question: Phrasing
    """Asks for more than a yes or a no."""
    lead_in: str
    """Put before a sentence for the reader, which was trained on paragraphs."""
    about: str
    """Asks for `{what}`."""
    empty_words: WordSet


class Pronoun(Section):
    stands_for: str
    """With `{being}`."""
    never: WordSet


class Phrases(Section):
    told: str
    told_on: str
    quoted: str
    noted: str
    said: str
    i_said: str
    also: str
    unsure: str
    unknown: str
    nothing_then: str
    private: str
    remembered: str
    remember_what: str
    forgotten: str
    nothing_to_forget: str
    too_much_to_forget: str
    forget_on_page: str
    task_added: str
    task_done: str
    tasks: str
    more_tasks: str
    no_tasks: str
    no_such_task: str
    not_kept: str
    not_saved: str
    day: str
    months: str
    my_name: str
    forget_request: str
    """Kept in place of the real request."""
    claims: str
    """Openings that a small model would copy from the engine, and go on to invent the rest of."""
    prompt_known: str
    prompt_recalled: str
    prompt_direct: str


class MemoryWords(Section):
    stemmer: str
    embedder: str
    reader: str | None = None
    compounds: bool = False
    """Whether it writes several nouns as one word."""
    stop_words: WordSet
    first_person: WordSet
    subject: str
    """The speaker, as the subject of a sentence."""
    possessive: Phrasing
    """Ends a text that a being of the speaker's follows."""
    second_person: WordSet
    time_words: WordSet
    relative_times: Phrasing
    """What means another day when it is quoted later."""
    beings: dict[str, Phrasing]
    """Those that a fact can be about besides the user."""
    many: WordSet
    """The beings that people often have several of."""
    pronouns: dict[str, Pronoun]
    families: dict[str, WordSet]
    synonyms: dict[str, Phrasing]
    """Words that mean the same in a question and in its answer. Earlier entries win."""
    kinds: dict[str, Phrasing]
    """Words that answer a question about the kind."""
    traits: WordSet
    """The synonyms and kinds that belong to someone."""
    turned: dict[str, str]
    """The user's words as the companion says them back. Without any, it quotes."""
    dates: Dates
    commands: Commands
    statements: Statements
    questions: Questions
    phrases: Phrases


@cache
def load_memory_words(code: str) -> MemoryWords:
    return read_toml(Path(__file__).with_name(code) / "memory.toml", MemoryWords)
