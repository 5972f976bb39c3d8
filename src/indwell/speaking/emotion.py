"""An emotion for replies that name none. It costs no tokens, so a small model need not be asked for tags."""

from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from indwell.languages import Language, words_of
from indwell.packs.appearance import expression_like

NEGATION_REACH = 3
_CLAUSE_END = regex.compile(r"[,.;:!?…—–\n]")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")


def guess_emotion(heard: str, said: str, available: Sequence[str], language: Language) -> str:
    """The available emotion with most cue words; the reply's count double. Without any, the pack's calm one."""
    votes: Counter[str] = Counter()
    cued = {name: name for name in language.emotion_cues}
    # A pack's "joy" or "grumpy" takes the cues of its nearest kin, and any emotion is a cue for itself.
    cues = {name: language.emotion_cues.get(expression_like(name, cued) or "", frozenset()) for name in available}
    for text, weight in ((said, 2), (heard, 1)):
        for cue in _cues(text, language):
            votes.update({name: weight for name in available if cue == name or cue in cues[name]})
    calm = "neutral" if "neutral" in available else available[0]
    return max(votes, key=votes.__getitem__, default=calm)


def _cues(text: str, language: Language) -> Iterator[str]:
    """A negation cancels the next few words of its own clause ("No, I love it"), and never an emoji."""
    for clause in _CLAUSE_END.split(text):
        words = words_of(clause)
        for index, word in enumerate(words):
            if language.negations.isdisjoint(words[max(0, index - NEGATION_REACH) : index]):
                yield word
    yield from _EMOJI.findall(text)
