import pytest
from hypothesis import given
from hypothesis import strategies as st

from indwell.conversation import judge
from indwell.conversation.turn_taking import Effect, TurnTaker
from indwell.hearing.activity import HOP_S, Activity
from indwell.hearing.transcript import Transcript
from indwell.languages import load_language

ENGLISH = load_language("en")
STRETCHES = st.lists(st.tuples(st.sampled_from(Activity), st.integers(1, 80)), max_size=25)


@given(STRETCHES, st.sampled_from([0.16, 0.48, 1.4]), st.booleans(), st.booleans())
def test_a_turn_ends_only_after_its_wait_and_always_ends(stretches, wait_s, replying, has_words):
    turns, quiet_s, log = TurnTaker(), 0, []
    turns.replying = replying
    for activity, hops in [*stretches, (Activity.QUIET, 300)]:
        for _ in range(hops):
            quiet_s = 0 if activity is Activity.VOICE else quiet_s + HOP_S
            effects = turns.hop(activity)
            if Effect.TRANSCRIBE in effects:
                effects += turns.heard(has_words=has_words, interrupts=True, final=True)
                effects += turns.judged(wait_s) + turns.reply_ready()
            if Effect.COMMIT in effects:
                assert has_words and quiet_s >= wait_s - 1e-6
            log += effects
    assert not turns.open
    assert log.count(Effect.BEGIN) == log.count(Effect.COMMIT) + log.count(Effect.ABANDON)


@pytest.mark.parametrize(
    ("text", "end_chance", "wait_s"),
    [
        ("What is the time?", 0.6, judge.ASKED_WAIT_S),
        ("Tell me a joke.", 0.3, judge.ASKED_WAIT_S),
        ("What do you think about?", 0.01, judge.UNFINISHED_WAIT_S),
        ("I need some milk and.", 0.5, judge.UNFINISHED_WAIT_S),
        ("My sister is coming on Saturday.", 0.7, judge.STATEMENT_WAIT_S),
        ("I had a long day and I feel tired.", 0.5, judge.ROUNDED_OFF_WAIT_S),
        ("No.", 0.001, judge.STATEMENT_WAIT_S),
    ],
)
def test_the_wait_follows_how_finished_the_words_are(text, end_chance, wait_s):
    assert judge.wait_for_more(Transcript(text), {".": end_chance, " and": 1 - end_chance}, ENGLISH) == wait_s


@pytest.mark.parametrize(
    ("text", "confidence", "wait_s"),
    [
        ("Tell me a story about it.", 0.7, judge.UNFINISHED_WAIT_S),
        ("Tell me a story about it.", 0.99, judge.ASKED_WAIT_S),
        ("Tell me a story about Zanzibar.", 0.2, judge.ASKED_WAIT_S),
    ],
)
def test_a_doubtful_pronoun_may_be_an_article_that_whisper_tidied(text, confidence, wait_s):
    assert judge.wait_for_more(Transcript(text, ending_confidence=confidence), {".": 0.8}, ENGLISH) == wait_s


@pytest.mark.parametrize(
    ("text", "answer_expected", "interrupts"),
    [
        ("Mm-hmm.", False, False),
        ("Yes.", False, False),
        ("Yes.", True, True),
        ("No.", False, True),
        ("the moon is far", False, False),
        ("What about Mars?", False, True),
    ],
)
def test_what_interrupts(text, answer_expected, interrupts):
    heard = Transcript(text)
    assert judge.interrupts(heard, ENGLISH, "The moon is far away.", answer_expected=answer_expected) == interrupts
