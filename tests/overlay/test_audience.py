"""What a face-only address is told."""

import pytest

from indwell.conversation import events
from indwell.conversation.doors import Door
from indwell.conversation.history import Entry
from indwell.errors import ModelFailed
from indwell.server.face_api import Audience

PAGE, ROBOT = Door(""), Door("robot")
STARTED, WORD, ENDED = events.ReplyStarted("a", True), events.ReplyWords("Hello"), events.ReplyEnded("completed")


def told(*happenings):
    passed = []
    audience = Audience(passed.append)
    for happening in happenings:
        audience.watch(*(happening if isinstance(happening, tuple) else (PAGE, happening)))
    return passed


@pytest.mark.parametrize(
    "private",
    [
        events.HeardSoFar("u", "my secret"),
        events.Heard(Entry("user", "my secret"), "en", 1),
        events.SpeechStarted("u", 0),
        events.ReplyMemories({"key": "my secret"}),
        events.ReplyText("shown, and never said"),
        events.Fault(ModelFailed("a private address")),
    ],
)
def test_only_what_is_audible_is_passed_on(private):
    assert told(private, STARTED, private, WORD, ENDED, private) == [STARTED, WORD, ENDED]


def test_a_failure_keeps_its_reason_to_itself():
    assert told(STARTED, events.ReplyEnded("failed", ModelFailed("a private address")))[1].failure is None


def test_a_written_reply_is_not_shown():
    assert told(STARTED, ENDED, events.ReplyStarted("b", False), WORD, ENDED) == [STARTED, ENDED]


def test_the_newest_door_takes_over():
    other = events.ReplyStarted("b", True)
    passed = told(STARTED, (ROBOT, other), WORD, ENDED, (ROBOT, events.ReplyWords("Beep")))
    assert passed == [STARTED, events.ReplyEnded("client_cancelled"), events.Hushed(), other, events.ReplyWords("Beep")]


def test_a_reply_that_was_sent_whole_can_still_be_cut_short():
    assert told(STARTED, ENDED, events.ReplyKept(Entry("assistant", "He", "a")))[-1] == events.Hushed()
