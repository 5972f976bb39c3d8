"""Which older statement a correction takes back, when neither fills a known slot."""

from collections.abc import Sequence

from indwell.memory.facts import Statement, sort_of, without_cues
from indwell.memory.lexicon import VAGUE, Reading
from indwell.memory.library import Library

ALIKE_VALUES = 0.36
"""As "desk" is to "wardrobe", or "espresso" to "matcha"."""


def revised_by(new: Statement, olds: Sequence[str], last_said: str, library: Library) -> str | None:
    """The two must speak of the same thing, and differ in values of the same sort."""
    lexicon, rules = library.lexicon, library.lexicon.words.statements
    now, best = lexicon.read(without_cues(new.text, lexicon)), dict[str, float]()
    leans_on_context = not now.mentions or bool(rules.reference.search(new.text))
    for old in olds:
        before = lexicon.read(old)
        if now.beings and not before.implied.issuperset(now.beings[:1]):
            continue
        if before.beings and not now.beings and not before.speaks_of_user and not leans_on_context:
            continue
        shared = len((now.terms & before.implied | before.terms & now.implied) - VAGUE)
        just_said = old == last_said and (leans_on_context or new.retracts)
        values = {term for term in before.terms if term[0] not in "#@"}
        if rules.ending.search(new.text) and values and values <= now.implied:
            return old
        if (shared or just_said) and (likeness := _likeness_of_values(now, before, library)) >= ALIKE_VALUES:
            best[old] = shared + just_said + likeness
    return max(best, key=best.__getitem__, default=None)


def _likeness_of_values(now: Reading, before: Reading, library: Library) -> float:
    new, old = (
        [word for term, word in one.words.items() if term not in other.implied and term[0] not in "#@"]
        for one, other in ((now, before), (before, now))
    )
    if not new or not old:
        return 0
    new_sorts, old_sorts = ({sort_of(word, library.lexicon) for word in words} - {""} for words in (new, old))
    return 1 if new_sorts & old_sorts else float(library.likeness(new, old).max())
