"""Whole calls as their client sees them, on a virtual clock."""

import asyncio
import random

import numpy as np
import pytest
from support.scripted import COUGH, WORD_S, Caller, ScriptedModel, scripted_conversation

from indwell.conversation import events
from indwell.conversation.doors import Door
from indwell.conversation.history import Entry
from indwell.conversation.playback import LEAD_S
from indwell.errors import BadInput

pytestmark = pytest.mark.looptime
STORY = "One two three four five six seven eight nine ten eleven twelve."


@pytest.fixture
def model():
    return ScriptedModel({"Tell stories": STORY, "Break down": "Here comes the <fail>", "Show code": "```\nx = 1\n```"})


@pytest.fixture
async def caller(model):
    conversation = scripted_conversation(model)
    caller = Caller(conversation)
    yield caller
    await caller.call.close()
    await conversation.aclose()
    assert model.writing == 0


async def start_story(caller):
    await caller.wait(0.2)
    await caller.say("Tell stories")
    await caller.wait(1.2)


async def test_a_question_is_answered_in_order(caller):
    await caller.wait(0.2)
    ended = await caller.say("How are you?")
    await caller.wait(3)
    order = [events.SpeechStarted, events.SpeechStopped, events.Heard, events.ReplyStarted, events.ReplyAudio]
    firsts = [next(index for index, (_, event) in enumerate(caller.log) if isinstance(event, kind)) for kind in order]
    assert firsts == sorted(firsts)
    assert 0.159 <= caller.times(events.ReplyAudio)[0] - ended <= 0.2
    assert caller.history == ["How are you?", "You said How are you?"]
    assert caller.spoken == "You said How are you?"
    assert caller.outcomes == ["completed"]
    assert caller.told(events.ReplyEmotion) and caller.told(events.ReplyVisemes)


async def test_the_reply_is_drafted_before_the_last_word_ends(caller, model):
    await caller.wait(0.2)
    await caller.say("Tell stories")
    await caller.send(caller.conversation.ears.sound_of("stories"))
    assert model.prompts[-1][-1].content == "Tell stories"
    assert not caller.told(events.ReplyStarted)
    await caller.wait(1)
    assert [prompt[-1].content for prompt in model.prompts].count("Tell stories") == 1


@pytest.mark.parametrize(
    ("first", "pause_s"), [("I wonder if you could", 1.2), ("It is raining", 0.4), ("Is it?", 0.12)]
)
async def test_speech_that_resumes_joins_the_turn_and_the_stale_reply_is_never_heard(caller, first, pause_s):
    await caller.wait(0.2)
    await caller.say(first)
    await caller.wait(pause_s)
    ended = await caller.say("help me?")
    await caller.wait(5)
    assert caller.times(events.ReplyStarted)[0] > ended
    assert caller.history == [f"{first} help me?", f"You said {first} help me?"]


async def test_an_interruption_silences_the_reply_and_history_keeps_what_was_played(caller, model):
    await start_story(caller)
    onset = caller.clock()
    await caller.say("Wait what?")
    await caller.wait(3)
    began, paused = caller.times(events.ReplyAudio)[0], caller.times(events.ReplyPaused)[0]
    assert paused - onset <= 0.12
    assert not [at for at in caller.times(events.ReplyAudio) if paused < at < caller.times(events.ReplyStarted)[1]]
    assert caller.outcomes == ["turn_detected", "completed"]
    played = " ".join(STORY.split()[: int((paused - began) / WORD_S)])
    assert caller.history[1:3] == [played, "Wait what?"]
    assert [message.content for message in model.prompts[-1][-2:]] == [played, "Wait what?"]


@pytest.mark.parametrize("sound", [COUGH, "Mm-hm.", "Yeah."])
async def test_the_reply_goes_on_after_a_sound_that_is_no_interruption(caller, sound):
    await start_story(caller)
    await caller.say(sound)
    await caller.wait(5)
    assert [event.paused for event in caller.told(events.ReplyPaused)] == [True, False]
    assert caller.history == ["Tell stories", STORY]
    assert caller.spoken == STORY
    assert len(caller.told(events.SpeechStarted)) == 1


async def test_noise_makes_no_turn_but_a_lone_no_does(caller):
    await caller.wait(0.2)
    await caller.say(COUGH)
    await caller.wait(2)
    assert not caller.told(events.ReplyStarted) and caller.history == []
    await caller.say("No.")
    await caller.wait(3)
    assert caller.history == ["No.", "You said No."]


async def test_audio_is_paced_so_that_a_client_that_cannot_pause_falls_silent_soon(caller):
    await start_story(caller)
    await caller.wait(4)
    times, sent_s = caller.times(events.ReplyAudio), 0
    for at, audio in zip(times, caller.told(events.ReplyAudio), strict=True):
        assert -0.001 <= sent_s - (at - times[0]) <= LEAD_S + Door.packet_s
        sent_s += len(audio.samples) / 24_000


async def test_cancel_then_truncate_keeps_the_clients_account(caller, model):
    await start_story(caller)
    caller.call.cancel()
    told = len(caller.told(events.ReplyAudio))
    caller.call.truncate(caller.told(events.ReplyStarted)[0].item_id, 2 * WORD_S)
    await caller.wait(2)
    assert caller.outcomes == ["client_cancelled"]
    assert len(caller.told(events.ReplyAudio)) == told
    assert caller.history == ["Tell stories", "One two"]
    assert model.prefilled[-1][-2].content == "One two"
    with pytest.raises(BadInput, match="no response"):
        caller.call.cancel()


async def test_push_to_talk_waits_for_the_commit(caller):
    caller.call.listener.configure(16_000, automatic=False)
    await caller.say("Is it?")
    await caller.wait(3)
    await caller.say("Really?")
    assert not caller.told(events.Heard)
    await caller.call.listener.commit()
    caller.call.respond()
    await asyncio.sleep(3)
    assert caller.history == ["Is it? Really?", "You said Is it? Really?"]


async def test_a_client_that_stops_sending_is_still_answered(caller):
    await caller.wait(0.2)
    await caller.say("How are you?")
    await asyncio.sleep(5)
    assert caller.outcomes == ["completed"]


@pytest.mark.parametrize("broken", ["model", "ears"])
async def test_a_failed_turn_says_so_aloud_and_the_next_one_works(caller, broken):
    caller.conversation.ears.broken = broken == "ears"
    await caller.wait(0.2)
    await caller.say("Break down")
    await caller.wait(8)
    assert caller.conversation.language.phrases.failed in caller.spoken
    assert caller.told(events.Fault)
    assert not any("Sorry" in text for text in caller.history)
    caller.conversation.ears.broken = False
    await caller.say("Again?")
    await caller.wait(3)
    assert caller.outcomes[-1] == "completed" and caller.history[-1].endswith("Again?")


async def test_a_voice_that_breaks_costs_only_that_reply(caller):
    caller.conversation.voice.breaks_at = "four"
    await start_story(caller)
    await caller.wait(6)
    assert caller.outcomes == ["failed"]
    assert caller.history == ["Tell stories", "One two three"]


async def test_a_reply_with_nothing_to_say_is_announced(caller):
    await caller.wait(0.2)
    await caller.say("Show code")
    await caller.wait(4)
    assert caller.spoken == caller.conversation.language.phrases.shown_only
    assert "x = 1" in caller.history[-1]


async def test_an_all_zero_microphone_is_reported_once(caller):
    await caller.send(np.zeros(8 * 16_000, np.float32))
    assert [fault.error.code for fault in caller.told(events.Fault)] == ["microphone_silent"]


async def test_a_draft_is_not_used_once_another_door_has_spoken(caller, model):
    await caller.wait(0.2)
    await caller.say("It is raining")
    await caller.wait(0.3)
    caller.conversation.history.add(Entry("user", "Typed."))
    caller.conversation.history.add(Entry("assistant", "Answered."))
    await caller.wait(3)
    assert [message.content for message in model.prompts[-1][1:]] == ["Typed.", "Answered.", "It is raining"]


@pytest.mark.parametrize("seed", range(12))
async def test_whatever_happens_each_reply_ends_once_and_nothing_of_it_follows(caller, seed):
    chance = random.Random(seed)
    for _ in range(14):
        try:
            match chance.randrange(9):
                case 0:
                    caller.call.cancel()
                case 1:
                    caller.call.respond()
                case 2:
                    await caller.call.listener.commit()
                case 3:
                    caller.call.listener.clear()
                case _:
                    await caller.say(chance.choice(["Tell stories", "Break down", COUGH, "Yeah.", "No.", "I want to"]))
        except BadInput:
            pass
        await caller.wait(chance.choice([0.02, 0.1, 0.2, 0.5, 1.5]))
    await caller.wait(12)
    replying = False
    for _, event in caller.log:
        if isinstance(event, events.ReplyStarted | events.ReplyEnded):
            assert replying == isinstance(event, events.ReplyEnded)
            replying = not replying
        elif isinstance(event, events.ReplyAudio | events.ReplyText | events.ReplyWords | events.ReplyVisemes):
            assert replying
    assert not replying
    assert [event.paused for event in caller.told(events.ReplyPaused)][-1:] != [True]
