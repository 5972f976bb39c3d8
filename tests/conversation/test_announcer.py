"""Literal speech, as the caller hears it, on a virtual clock."""

import asyncio
from types import SimpleNamespace

import pytest
from support.scripted import Caller, scripted_conversation

from indwell.bodies.speech import Speech
from indwell.conversation import events
from indwell.conversation.announcer import say_through
from indwell.errors import BadInput

pytestmark = pytest.mark.looptime
WORDS = "The washing is done."


@pytest.fixture
async def caller():
    caller = Caller(conversation := scripted_conversation())
    yield caller
    await caller.call.close()
    await conversation.aclose()


def say(caller, text=WORDS, **options):
    return asyncio.create_task(caller.conversation.announcer.say(text, **options))


async def test_it_waits_for_the_turn_and_its_answer(caller):
    speaking = asyncio.create_task(caller.say("one two three four five?"))
    await asyncio.sleep(0.6)
    first, second = say(caller), say(caller, "So is the drying.")
    await speaking
    await caller.wait(12)
    assert caller.spoken == "You said one two three four five?The washing is done.So is the drying."
    assert [first.result().state, second.result().state, *caller.outcomes] == ["completed"] * 5


async def test_it_expires_rather_than_cut_in(caller):
    speaking = asyncio.create_task(caller.say("one two three four five six seven eight"))
    await asyncio.sleep(0.6)
    assert (await say(caller, wait_s=1)).state == "expired"
    await speaking
    assert not caller.told(events.ReplyStarted)


@pytest.mark.parametrize("after_s", [None, 0, 0.001, 0.05, 0.5, 5])
async def test_a_racing_cancel_ends_it_once_and_touches_nothing_else(caller, after_s):
    announcer, listening = caller.conversation.announcer, asyncio.create_task(caller.wait(12))
    await asyncio.sleep(0.1)
    if after_s is None:
        announcer.cancel("wash")
    saying, following = say(caller, key="wash"), say(caller, "Next.")
    if after_s is not None:
        await asyncio.sleep(after_s)
        announcer.cancel("wash")
    await listening
    assert (saying.result().state, following.result().state) == (
        "completed" if after_s == 5 else "cancelled",
        "completed",
    )
    assert len(caller.told(events.ReplyStarted)) == len(caller.outcomes)
    assert caller.spoken.endswith("Next.") and (WORDS in caller.spoken) == (after_s == 5)


async def test_an_id_speaks_once(caller):
    await asyncio.gather(say(caller, key="wash"), say(caller, key="wash"))
    await say(caller, key="wash")
    assert caller.spoken == WORDS
    with pytest.raises(BadInput, match="other words"):
        await say(caller, "Something else.", key="wash")


async def test_stop_cancels_all_that_waits(caller):
    await caller.wait(0.1)
    listening, sayings = asyncio.create_task(caller.wait(5)), [say(caller), say(caller, "Next.")]
    await asyncio.sleep(0.4)
    caller.conversation.hush()
    await listening
    assert [each.result().state for each in sayings] == ["cancelled"] * 2
    assert caller.outcomes == ["client_cancelled"]


async def test_the_user_can_speak_over_it(caller):
    await caller.wait(0.1)
    saying = say(caller, "One two three four five six seven eight nine ten eleven.")
    await caller.wait(0.5)
    await caller.say("wait a moment")
    await caller.wait(3)
    assert saying.result().state == "interrupted"


async def test_a_cancel_silences_a_body_that_has_all_of_the_speech_already(caller):
    speech = Speech()
    body = SimpleNamespace(connected=True, speaker=SimpleNamespace(begin=lambda: speech))
    saying = asyncio.create_task(say_through(body, caller.conversation, WORDS))
    await asyncio.sleep(1)
    assert speech.ended
    saying.cancel()
    await asyncio.wait([saying])
    assert speech.cancelled
