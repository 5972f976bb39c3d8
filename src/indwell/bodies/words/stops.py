"""Whether a transcript, finished or not, tells a body to stop."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import groupby

import regex

from indwell.bodies.words.utterance import CHARACTER, tokens_of, unmarked
from indwell.languages import shipped_languages
from indwell.languages.action_words import load_commands

MAX_STILL_CHARACTERS = 300
MAX_ALARM_WORDS = 6
_MISHEARD_NAME = 0.8


@dataclass(frozen=True)
class _StillStops:
    firm: regex.Pattern[str]
    soft: regex.Pattern[str]


@cache
def _still_stops(language: str) -> _StillStops:
    stops = load_commands(language).stops
    firm, soft, padding = stops.firm.pattern, stops.soft.pattern, stops.padding.pattern
    around = f"(?:{firm}|{soft}|{padding})"
    return _StillStops(
        regex.compile(
            rf"(?:^|[,.?] )(?:{around} ){{0,5}}{firm}(?: {around}){{0,5}}(?:$| [,.?]| {stops.sequel.pattern})"
        ),
        regex.compile(
            rf"^(?:(?:{padding}|[,.]) ){{0,8}}{soft}(?: (?:{soft}|{padding}|[,.]))*+(?:$| {stops.warning.pattern})"
        ),
    )


def prepare_stops(language: str) -> None:
    """So that the first stop is as quick as any."""
    _still_stops(language)


@lru_cache(256)
def _spoken(name: str) -> str:
    return " ".join(tokens_of(name))


def stop_in(
    text: str, *, moving: bool, over_reply: bool = False, names: Collection[str] = (), likeliest: str = ""
) -> str | None:
    """The code of the language that it says stop in: the `likeliest`, if languages share the word.

    A needless stop costs a moving body little, so any stop word or cry counts. A standing body goes limp, so the
    utterance must mean it; and over a reply, "wait" is meant for the voice.
    """
    languages = sorted(shipped_languages(), key=lambda code: code != likeliest)
    if moving:
        marked = " ".join(tokens_of(text))
        found = (code for code in languages if _alarmed(marked, code))
        return next(found, None) or stop_in(text, moving=False, names=names, likeliest=likeliest)
    unrepeated = (token for token, _ in groupby(tokens_of(text[:MAX_STILL_CHARACTERS])))
    spoken = sorted(filter(None, map(_spoken, names)), key=len, reverse=True)
    marked = f" {' '.join(unrepeated)} "
    for name in [*spoken, *(word for word in marked.split()[:1] if _is_misheard(word, spoken))]:
        marked = marked.replace(f" {name} ", f" {CHARACTER} ")
    language = next((code for code in languages if _means_stop(marked.strip(), code, over_reply)), None)
    # Languages share stop words, so what excuses one in any of them excuses it in all.
    excuses = (load_commands(code).stops.unless.search(marked.strip()) for code in shipped_languages())
    return None if language and any(excuses) else language


def _is_misheard(word: str, names: list[str]) -> bool:
    """A stop word that sounds like a name stays a stop word."""
    alike = get_close_matches(word, names, 1, _MISHEARD_NAME)
    return bool(alike) and not any(_alarmed(word, code) for code in shipped_languages())


def _alarmed(marked: str, language: str) -> bool:
    stops = load_commands(language).stops
    if stops.while_moving.search(marked):
        return True
    if len(set(unmarked(marked).split())) > MAX_ALARM_WORDS or not stops.alarm.search(marked):
        return False
    return not any(load_commands(code).stops.calm.search(marked) for code in shipped_languages())


def _means_stop(marked: str, language: str, over_reply: bool) -> bool:
    patterns = _still_stops(language)
    firm = load_commands(language).stops.firm.search(marked) and patterns.firm.search(marked)
    return bool(firm or (not over_reply and patterns.soft.match(marked)))
