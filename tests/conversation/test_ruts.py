import itertools

import pytest

from indwell.conversation.history import Entry
from indwell.conversation.ruts import Ruts
from indwell.languages import load_language, words_of

PERSONA = "You are a warm companion with a gentle sense of humour."
EARLIER = [Entry("user", "Well?"), Entry("assistant", "I'm glad you asked! We do not know. It is Paris.")]


@pytest.mark.parametrize(
    ("heard", "text", "found"),
    [
        ("Okay.", "I'm glad you", True),
        ("Okay.", "I'm glad to", False),
        ("Okay.", "Me? I am a warm companion with a", True),
        ("Okay.", "We do not", False),
        ("Okay.", "It is Paris.", False),
        ("Tell me a joke.", "A naked", True),
        ("What is a naked mole rat?", "A naked", False),
        ("Say that again.", "I'm glad you asked!", False),
    ],
)
def test_what_counts_as_a_rut(heard, text, found):
    assert Ruts(PERSONA, EARLIER, heard, load_language("en")).found_in(text) == found


@pytest.mark.models
def test_the_real_model_does_not_repeat_itself_to_a_dull_listener(server):
    replies = [server.http.post("/api/turns", json={"text": "Okay."}).json()["shown"] for _ in range(6)]
    for earlier, later in itertools.pairwise(replies):
        assert earlier != later or len(words_of(later)) < 5
