"""Whether a correction takes back the fact told just before it, when neither fills a known slot."""

from indwell.memory.facts import Statement, sort_of, without_cues
from indwell.memory.lexicon import VAGUE, Reading
from indwell.memory.library import Library

ALIKE_VALUES = 0.36
"""As "desk" is to "wardrobe", or "espresso" to "matcha"."""
MAX_NEW_TERMS = 4
"""A correction changes little. Ordinary talk is full of "actually" and "instead"."""


def revises(new: Statement, old: str, library: Library) -> bool:
    """The two must speak of the same thing, and differ in values of the same sort."""
    lexicon = library.lexicon
    now, before = lexicon.read(without_cues(new.text, lexicon)), lexicon.read(old)
    leans_on_context = not now.mentions or lexicon.words.statements.reference.search(new.text)
    shared = (now.terms & before.implied | before.terms & now.implied) - VAGUE
    same_subject = before.implied.issuperset(now.beings[:1]) and (
        now.beings or before.speaks_of_user or leans_on_context
    )
    if not same_subject or not (shared or leans_on_context) or len(now.terms - before.implied) > MAX_NEW_TERMS:
        return False
    values, old_values = _values(now, before), _values(before, now)
    sorts, old_sorts = ({sort_of(word, lexicon) for word in words} - {""} for words in (values, old_values))
    return bool(sorts & old_sorts) or bool(library.likeness(values, old_values).max(initial=0) >= ALIKE_VALUES)


def _values(one: Reading, other: Reading) -> list[str]:
    return [word for term, word in one.words.items() if term not in other.implied and term[0] not in "#@"]
