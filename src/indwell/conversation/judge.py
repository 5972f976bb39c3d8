"""Judgements on what was heard: how long to wait for more, and whether it interrupts."""

import regex

from indwell.hearing.transcript import Transcript
from indwell.languages import Language, words_of
from indwell.models.language_model import END_OF_MESSAGE

ASKED_WAIT_S = 0.16
ROUNDED_OFF_WAIT_S = 0.26
STATEMENT_WAIT_S = 0.48
"""Longer than the breath that people take between two clauses."""
UNJUDGED_WAIT_S = 0.6
UNFINISHED_WAIT_S = 1.4
UNFINISHED = 0.03
CERTAIN = 0.85
CLEARLY_HEARD = 0.45
SURE_OF_ENDING = 0.95
_ENDINGS = (".", "?", "!", "。", "？", "！", END_OF_MESSAGE)
_HUM = regex.compile(r"[ahu]*m*h*m[mhu]*\p{L}?|h[mn]+")


def without_final_mark(text: str) -> str:
    """Whisper ends everything with one, so it is no evidence."""
    return text.rstrip(".,?!…。？！- ")


def may_be_tidied(heard: Transcript, language: Language) -> bool:
    """Whisper likes whole sentences, and writes "a story about it" for "a story about a"."""
    words = words_of(heard.text)
    return len(words) > 2 and words[-1] in language.tidied_endings and heard.ending_confidence < SURE_OF_ENDING


def wait_for_more(heard: Transcript, next_pieces: dict[str, float] | None, language: Language) -> float:
    """Seconds of silence after which the turn is over. `next_pieces` is how the model expects the text to go on."""
    text, words = heard.text, words_of(heard.text)
    if words[-1] in language.dangling_words or text.endswith(("...", "…", ",", "-")) or may_be_tidied(heard, language):
        return UNFINISHED_WAIT_S
    question = text.endswith(("?", "？"))
    if next_pieces is None:
        return STATEMENT_WAIT_S if question else UNJUDGED_WAIT_S
    finished = sum(chance for piece, chance in next_pieces.items() if piece.startswith(_ENDINGS))
    if len(words) == 1:
        return STATEMENT_WAIT_S  # "No" is an answer, though a model expects more to follow.
    if finished < UNFINISHED:
        return UNFINISHED_WAIT_S
    last_sentence = words_of(regex.split(r"[.?!] ", text)[-1]) or words
    if question or last_sentence[0] in language.request_words:
        return ASKED_WAIT_S
    # A lone clause often sets up a second. After the second, the speaker has usually made the point.
    if finished > CERTAIN or not language.conjunctions.isdisjoint(last_sentence[3:-2]):
        return ROUNDED_OFF_WAIT_S
    return STATEMENT_WAIT_S


def interrupts(heard: Transcript, language: Language, recently_said: str, *, answer_expected: bool) -> bool:
    """Whether words spoken over a reply take the turn, and are not a cough, an "mm-hm" or the reply's own echo."""
    words = [word for word in words_of(heard.text) if not _HUM.fullmatch(word)]
    phrase = " ".join(words)
    if not words or (len(words) > 1 and f" {phrase} " in f" {' '.join(words_of(recently_said))} "):
        return False
    if not language.interjections.isdisjoint(words):
        return True
    if phrase in language.backchannels or language.backchannels.issuperset(words):
        return answer_expected
    return len(words) > 2 or heard.confidence >= CLEARLY_HEARD
