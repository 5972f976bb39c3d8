"""The words that a body is asked in and answers in.

Templates are hassil's. In one, `{name}` hears a parameter, `{-name}` hears it as a negative number,
and `{name=value}` sets it without a word.
Templates and patterns meet text in lower case, without apostrophes, with numbers as digits, after `respellings`.
In it, `_body_` stands for a body's name and `_name_` for the character's.
"""

from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from indwell.documents import Section, read_toml
from indwell.languages.memory_words import Phrasing, WordSet


class Entry(Section):
    """The words for one action."""

    doing: str
    doing_once: str = ""
    """Takes the place of `doing` when each number is one."""
    label: str = ""
    ability: str = ""
    """Completes "I can ...", where neither `doing` nor the `label` would."""
    refused: bool = True
    """Whether a body that lacks it says so. Otherwise its words are left to other actions, or to the conversation."""
    templates: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()
    """Templates that are only enough for a proposal."""
    fragments: tuple[str, ...] = ()
    """Templates that lean on a command for the same action: the "right" of "turn left, then right"."""
    noun: str = ""
    """A template of its bare name. It fills the `frames`, and alone it is only enough for a proposal."""
    aliases: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    """Only of an action that brings its own words. The others have theirs in `Examples`."""


class Value(Section):
    said: str
    heard: str
    """A template."""


class Aim(Section):
    """Signed parameters in words. Together they stand in as `{aim}`."""

    signs: dict[str, tuple[str, str]]
    """By parameter, a positive and a negative `{size}`."""
    centre: str
    """When all are zero."""


class Lexicon(Section):
    rules: dict[str, str]
    values: dict[str, dict[str, Value]]
    """By parameter, then by value."""
    same_values: dict[str, str]
    """Parameters that take another's `values`."""
    aim: Aim
    units: dict[str, Phrasing]
    """By parameter, what follows a number that is meant for it."""
    actions: dict[str, Entry]
    """Where two actions match alike, the earlier one wins."""
    unlisted: Entry
    """For an action without words, which stands in as `{name}`."""
    frames: tuple[str, ...]
    """Templates that ask for any action by its noun, which stands in as `{name}`."""
    bare: str
    """The same, for a noun with no verb."""
    impossible: tuple[str, ...]
    """Templates of moves that no shipped action makes."""

    @property
    def all_values(self) -> dict[str, dict[str, Value]]:
        return self.values | {name: self.values[other] for name, other in self.same_values.items()}


Sentences = Annotated[tuple[str, ...], BeforeValidator(lambda text: tuple(map(str.strip, text.split("|"))))]


class MoveExamples(Section):
    words: str
    """Words that bring the move to mind."""
    examples: Sentences


class Examples(Section):
    """Model-labelled sentences, as people say them, with a bar between each two."""

    stemmer: str
    commands: Sentences
    asking: Sentences
    """Requests for any move. One of the `commands` fills each {}."""
    talking: Sentences
    """Talk about any move, filled likewise."""
    others: Sentences
    """Whatever else asks for no move."""
    moves: dict[str, MoveExamples]
    """By the actions that would do, the best first, and then any `{parameter=value}`."""


class Spelling(Section):
    common: WordSet
    """Words that tell this language from the others."""
    numbers: dict[str, int]
    respellings: list[tuple[Phrasing, str]]


class Glue(Section):
    """What may stand around a command."""

    joiner: Phrasing
    """Unless it is also a filler, it leaves a doubt when no command follows."""
    filler: Phrasing
    address: Phrasing
    tag: Phrasing
    """Harmless only at the end of a clause: "Dance, love" and not "Love dance"."""
    aside: Phrasing
    """Harmless only when set apart: "Nice, wave" and not "Nice wave"."""
    summons: Phrasing
    """An aside that is only harmless as the first word."""
    request: Phrasing
    ability: Phrasing
    """Opens a request or a question, depending on `insistence`."""
    suggestion: Phrasing
    """Leaves a doubt."""
    ordinal: Phrasing
    """Only makes sense in a sequence."""
    opening: Phrasing
    """An ordinal that puts its command first, wherever it is said."""
    correction: Phrasing
    repeat: Phrasing
    """Holds a number."""


class Cues(Section):
    particle: Phrasing
    """Ignored wherever it stands."""
    hedge: Phrasing
    """Ignored wherever it stands, but it leaves a doubt."""
    insistence: Phrasing
    everyday: Phrasing
    """A command that, on its own, is also everyday speech."""
    veto: Phrasing
    """Negation, reported speech, a condition, another time, or a question about a move."""
    no_veto: Phrasing
    """Polite wording that only looks like a veto."""
    figurative: Phrasing
    wish: Phrasing
    """Shows that something is wanted of the listener."""
    remark: Phrasing
    """Opens a comment on a move, unless there is also a wish."""
    plain: WordSet
    """Words that bring no other subject into a request for a move."""
    someone_else: Phrasing
    """Shows that another listener is meant."""
    servo: Phrasing


class Proposals(Section):
    """The looser rules for a move that is only offered."""

    rewordings: list[tuple[Phrasing, str]]
    """They drop courtesies and what is ruled out, and put moves in the order that they are wanted in."""
    barred: Phrasing
    """The part of the `veto` that leaves no doubt, and talk to someone else."""
    statement: Phrasing
    """Opens a clause about the world."""
    personal: Phrasing
    """Shows that a statement may still be a hint to the listener."""


class Replies(Section):
    """Each is matched against a whole utterance, with any `padding` around it."""

    padding: Phrasing
    yes: Phrasing
    no: Phrasing
    insincere: Phrasing
    """Spoils a yes. It is searched for with the punctuation in place."""
    named: Phrasing
    again: Phrasing
    last: Phrasing
    abilities: Phrasing


class Stops(Section):
    """Searched for with the punctuation in place, and with no respelling."""

    while_moving: Phrasing
    alarm: Phrasing
    """Counts while moving, in a short utterance that is not `calm`."""
    calm: Phrasing
    firm: Phrasing
    """Counts as a clause of its own."""
    soft: Phrasing
    """Counts as a whole utterance, or before a `warning`."""
    padding: Phrasing
    sequel: Phrasing
    """Opens a new clause after a firm stop, where the comma may be missing."""
    warning: Phrasing
    unless: Phrasing


class Commands(Section):
    spelling: Spelling
    glue: Glue
    cues: Cues
    proposals: Proposals
    replies: Replies
    stops: Stops


class BodyPhrases(Section):
    will: str
    will_named: str
    ask: str
    ask_named: str
    which: str
    declined: str
    lapsed: str
    stopped: str
    done: str
    did: str
    under_way: str
    not_done: str
    broke_off: str
    unsure: str
    nothing_yet: str
    not_connected: str
    cannot: str
    cannot_named: str
    servo: str
    abilities: str
    no_claim: str
    rule: str
    choose: str


class Wordings(Section):
    counting: tuple[str, ...]
    """From zero up."""
    then: str
    """Joins `{first}` and `{second}`."""
    conjunctions: dict[str, str]
    more: str
    """Ends a list of abilities that was cut short."""
    nothing: str
    """Stands for an empty list of abilities."""
    unknown_reason: str
    reasons: dict[str, str]


class ClaimPatterns(Section):
    """Regular expressions over the text as it was written. They look ahead nowhere, so they can match in part."""

    parts: dict[str, str]
    """Each stands in as `<name>`, in the patterns and in later parts."""
    patterns: tuple[str, ...]


class Speech(Section):
    phrases: BodyPhrases
    wordings: Wordings
    claims: ClaimPatterns


class Wanted(Section):
    text: str
    action: str
    args: dict[str, str | int] = Field(default_factory=dict)


class Trial(Section):
    """A model-labelled test of whether a model asks for moves that nobody wanted."""

    still: tuple[str, ...]
    moves: tuple[Wanted, ...]


def _file(code: str, name: str) -> Path:
    return Path(__file__).with_name(code) / f"{name}.toml"


@cache
def load_lexicon(code: str) -> Lexicon:
    return read_toml(_file(code, "actions"), Lexicon)


@cache
def load_commands(code: str) -> Commands:
    return read_toml(_file(code, "commands"), Commands)


@cache
def load_examples(code: str) -> Examples:
    return read_toml(_file(code, "examples"), Examples)


@cache
def load_speech(code: str) -> Speech:
    return read_toml(_file(code, "body_speech"), Speech)


def load_trial(code: str) -> Trial:
    return read_toml(_file(code, "false_motion"), Trial)
