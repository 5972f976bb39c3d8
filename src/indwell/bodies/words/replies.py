"""Utterances that mean something as a whole, and name no move: a yes, a no, "again", "did you move?"."""

from functools import cache

import regex

from indwell.bodies.words.readings import Again, Answer, Inquiry, Named, Reading
from indwell.bodies.words.utterance import Utterance
from indwell.languages.action_words import load_commands

MAX_REPLY_WORDS = 14


@cache
def _patterns(language: str) -> dict[str, regex.Pattern[str]]:
    replies = load_commands(language).replies
    padding, yes, no = replies.padding.pattern, replies.yes.pattern, replies.no.pattern
    cores = {
        "yes": (padding, yes, f"{yes}|{padding}"),
        "no": (f"{yes}|{padding}", no, f"{no}|{padding}"),
        **{
            kind: (f"{padding}|{yes}", getattr(replies, kind).pattern, padding)
            for kind in ("named", "again", "last", "abilities")
        },
    }
    return {
        kind: regex.compile(f"(?:(?:{before}) ){{0,5}}{core}(?: (?:{after})){{0,5}}")
        for kind, (before, core, after) in cores.items()
    }


def prepare_replies(language: str) -> None:
    _patterns(language)


def reply_in(utterance: Utterance) -> Reading | None:
    if utterance.quotes or utterance.words.count(" ") >= MAX_REPLY_WORDS:
        return None
    language = utterance.language
    kinds = {kind for kind, pattern in _patterns(language).items() if pattern.fullmatch(utterance.words)}
    if "no" in kinds:
        return Answer(False, language)
    if "yes" in kinds:
        return None if load_commands(language).replies.insincere.search(utterance.marked) else Answer(True, language)
    if "named" in kinds and utterance.body:
        return Named(utterance.body, language)
    if "again" in kinds:
        return Again(language)
    if "last" in kinds:
        return Inquiry("last", language)
    return Inquiry("abilities", language) if "abilities" in kinds else None
