"""An emotion for replies that name none. It costs no tokens, so a small model need not be asked for tags."""

from collections import Counter
from collections.abc import Sequence

from indwell.languages import Language, words_of

NEGATION_REACH = 3


def guess_emotion(heard: str, said: str, available: Sequence[str], language: Language) -> str:
    """The available emotion with most cue words; the reply's count double. The pack's first emotion is its calm one."""
    votes: Counter[str] = Counter()
    for text, weight in ((said, 2), (heard, 1)):
        words = words_of(text) + [character for character in text if not character.isascii()]
        for index, word in enumerate(words):
            if language.negations.isdisjoint(words[max(0, index - NEGATION_REACH) : index]):
                votes.update({name: weight for name in available if word in language.emotion_cues.get(name, ())})
    calm = "neutral" if "neutral" in available else available[0]
    return max(votes, key=votes.__getitem__, default=calm)
