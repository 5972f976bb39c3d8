"""The wake word as a caller meets it, on a virtual clock."""

import asyncio
import logging
from functools import partial

import numpy as np
import pytest
from support.bodies import mover_in
from support.scripted import COUGH, Caller, ScriptedModel, scripted_conversation

from indwell.conversation import events
from indwell.errors import BadInput, ModelFailed
from indwell.hearing.wake.service import Wake, WakeWord
from indwell.home import Home
from indwell.settings.wake import WakeSettings

pytestmark = pytest.mark.looptime
WINDOW_S = 3
STORY = "One two three four five six seven eight nine ten eleven twelve thirteen fourteen."
SECRET = "my secret plan."


def detector_of(ears, late_frames=0):
    """Fires after the tone for "Jarvis," has sounded for 0.2 s, and `late_frames` more."""
    tone, frames = np.abs(np.fft.rfft(ears.sound_of("Jarvis,")[:320])).argmax(), 0

    def hear(samples):
        nonlocal frames
        sounding = len(samples) == 320 and samples.std() > 0.1 and np.abs(np.fft.rfft(samples)).argmax() == tone
        frames = frames + 1 if sounding or 10 <= frames < 10 + late_frames else 0
        return frames == 10 + late_frames

    return hear


class Room:
    """A conversation with a wake word, and spies on all that could keep or pass on a word."""

    def __init__(self, mover=None):
        self.model = ScriptedModel({"Story?": STORY})
        self.conversation = scripted_conversation(self.model, mover=mover)
        self.wake = self.conversation.wake = Wake(Home(), WakeSettings(follow_up_s=WINDOW_S))
        self.transcribed, self.watched, self.judged, self.callers = [], [], [], []
        self.conversation.watchers.add(lambda _, event: self.watched.append(event))
        self.conversation.ears.sound_of("Jarvis,")  # The lowest tone, which the detector can tell from the next.
        self.conversation.ears.sound_of(COUGH)
        transcribe, next_pieces = self.conversation.ears.transcribe, self.model.next_pieces

        async def spy_on_ears(*arguments):
            self.transcribed.append(heard := await transcribe(*arguments))
            return heard

        async def spy_on_judge(messages):
            self.judged.append(messages)
            return await next_pieces(messages)

        self.conversation.ears.transcribe, self.model.next_pieces = spy_on_ears, spy_on_judge

    def use(self, kind, phrase="Hey Jarvis", late_frames=0):
        detector = partial(detector_of, self.conversation.ears, late_frames)
        self.wake.word = WakeWord("name") if kind == "name" else WakeWord("hey_jarvis", phrase, detector)
        self.phrase = "Wren," if kind == "name" else "Hey Jarvis,"

    async def caller(self):
        self.callers.append(caller := Caller(self.conversation))
        await caller.wait(0.3)
        return caller

    @property
    def traces(self):
        model = self.model
        return repr([self.conversation.history.entries, self.watched, self.judged, model.prompts, model.prefilled])

    async def close(self):
        for caller in self.callers:
            await caller.call.close()
        await self.conversation.aclose()
        assert len(self.conversation.watchers) == 1


@pytest.fixture
async def room():
    yield (room := Room())
    await room.close()


@pytest.fixture(params=["model", "name"])
async def caller(room, request):
    room.use(request.param)
    return await room.caller()


async def say(caller, text, then_s=2.4):
    await caller.say(text)
    await caller.wait(then_s)


def turns(caller):
    return [event.entry.text for event in caller.told(events.Heard)]


def attention(caller):
    return [event.awake for event in caller.told(events.Attention)]


async def test_what_is_said_before_the_wake_word_leaves_no_trace(room, caller, caplog):
    caplog.set_level(logging.DEBUG)
    await say(caller, SECRET, 1)
    assert [event for _, event in caller.log] == [events.Attention(awake=False)]
    assert bool(room.transcribed) == room.wake.word.by_name
    with pytest.raises(BadInput, match="no audio"):
        await caller.call.listener.commit()
    await say(caller, f"{room.phrase} what time?")
    assert turns(caller) == ["What time?"] and caller.spoken == "You said What time?"
    assert not any(word in room.traces + caplog.text for word in ("secret", "plan.", "Jarvis"))


@pytest.mark.parametrize("late_frames", [0, 14])
async def test_the_rest_of_the_breath_is_kept_and_what_led_up_to_it_is_not(room, late_frames):
    room.use("model", late_frames=late_frames)
    await say(caller := await room.caller(), "my secret Hey Jarvis, what time?")
    assert turns(caller) == ["What time?"] and "secret" not in room.traces


async def test_if_whisper_does_not_find_the_phrase_only_later_sound_counts(room):
    room.use("model", phrase="Okay Nabu", late_frames=11)
    await say(caller := await room.caller(), "my secret Jarvis, what time?")
    assert turns(caller) == ["what time?"] and "secret" not in room.traces


async def test_the_bare_wake_word_is_acknowledged_and_opens_the_window(room, caller):
    await say(caller, room.phrase)
    assert attention(caller) == [False, True] and caller.spoken == "Yes?" and not turns(caller) + caller.history
    await say(caller, "what time?")
    assert turns(caller) == ["what time?"]


async def test_a_pause_after_the_wake_word_is_not_talked_into(room, caller):
    await say(caller, room.phrase, 0.8)
    await say(caller, "what time?")
    assert caller.spoken == "You said what time?"


async def test_the_window_is_counted_from_the_end_of_the_reply_and_noise_does_not_hold_it(room, caller):
    await say(caller, f"{room.phrase} Story?", 6)
    await say(caller, COUGH, 3)
    [ended], slept = caller.times(events.ReplyEnded), caller.times(events.Attention)[-1]
    assert attention(caller) == [False, True, False] and slept - ended == pytest.approx(WINDOW_S, abs=0.1)
    await say(caller, SECRET, 1)
    assert turns(caller) == ["Story?"]


async def test_the_window_does_not_close_in_mid_sentence(room, caller):
    await say(caller, f"{room.phrase} Hi.", 3.6)
    await say(caller, STORY, 1)
    assert turns(caller) == ["Hi.", STORY] and attention(caller) == [False, True]


async def test_the_wake_word_interrupts_a_reply_and_is_still_no_part_of_the_turn(room, caller):
    await say(caller, f"{room.phrase} Story?", 1.6)
    await say(caller, f"{room.phrase} what time?")
    assert turns(caller) == ["Story?", "What time?"] and caller.outcomes[0] == "turn_detected"


async def test_when_it_speaks_first_the_answer_needs_no_wake_word(room, caller):
    caller.call.door.tell("Shall I?")
    await caller.wait(2)
    await say(caller, "Yes.", 1)
    assert turns(caller) == ["Yes."]


async def test_the_window_waits_for_a_body_that_holds_its_reply_back(room, caller):
    caller.call.door.said_all = partial(asyncio.sleep, 20)
    caller.call.door.tell("Shall I?")
    await asyncio.sleep(22)
    await say(caller, "Yes.", 1)
    assert turns(caller) == ["Yes."]


async def test_a_body_that_spoke_outside_a_call_may_be_answered_for_a_while(room, caller):
    caller.call.door.body = "rex"
    room.wake.invite("rex")
    elsewhere = await room.caller()
    await caller.wait(WINDOW_S + 0.1)
    assert attention(caller) == [False, True, False] and attention(elsewhere) == [False]


async def test_a_reply_that_is_only_shown_opens_no_microphone(caller):
    caller.call.respond(aloud=False)
    await caller.wait(1)
    assert caller.outcomes == ["completed"] and attention(caller) == [False]


async def test_its_own_voice_from_another_room_does_not_wake_it(room, caller):
    (await room.caller()).call.door.tell(f"Say {room.phrase} what time?")
    await caller.wait(0.3)
    await say(caller, f"{room.phrase} what time?", 1)
    assert [event for _, event in caller.log] == [events.Attention(awake=False)]


async def test_a_body_that_sends_only_voice_is_heard_out_by_the_model(room):
    room.use("model", late_frames=14)
    await (caller := await room.caller()).say("Hey Jarvis,")
    caller.call.listener.expect_silence()
    await asyncio.sleep(3)
    assert caller.spoken == "Yes?"


async def test_push_to_talk_and_a_microphone_with_its_own_gate_need_none(room, caller):
    caller.call.listener.configure(16_000, automatic=False)
    await say(caller, "Wren, hello.", 0.2)
    await caller.call.listener.commit()
    (robot := await room.caller()).call.listener.gate.exempt = True
    await say(robot, "what time?", 1)
    assert turns(caller) + turns(robot) == ["Wren, hello.", "what time?"]


async def test_switching_applies_to_a_call_under_way(room):
    caller = await room.caller()
    room.wake.use("name")
    await say(caller, SECRET, 1)
    await caller.say("another secret")
    room.wake.use(None)
    await caller.wait(0.6)
    await say(caller, "what time?", 1)
    assert turns(caller) == ["what time?"] and attention(caller) == [False, True]
    assert not caller.call.listener.gate.engaged


def broken():
    raise ModelFailed("It is damaged.")


@pytest.mark.parametrize("word", [WakeWord("gone", fault="It is damaged."), WakeWord("gone", "Hey Jarvis", broken)])
async def test_without_its_model_it_hears_nothing_and_says_why(room, word):
    room.wake.word = word
    (caller := await room.caller()).call.door.tell("Hello.")
    await caller.wait(1)
    await say(caller, "Hey Jarvis, Wren, what time?", 1)
    assert not room.transcribed and [str(each.error) for each in caller.told(events.Fault)] == ["It is damaged."]


@pytest.mark.parametrize("kind", ["model", "name"])
async def test_a_moving_body_stops_without_the_wake_word_and_nothing_else_is_kept(kind, tmp_path):
    async with mover_in(tmp_path, "Rex", virtual_clock=True) as mover:
        (room := Room(mover)).use(kind)
        caller, rex = await room.caller(), mover.bodies.get("rex")
        rex.takes_s = 60
        await say(caller, "Stop.", 1)
        await say(caller, f"{room.phrase} turn left.", 4 + WINDOW_S)
        await say(caller, SECRET, 1)
        assert rex.moving and attention(caller)[-1] is False and mover.bodies.stops == 0
        await say(caller, "Stop.", 0.2)
        assert mover.bodies.stops == 1
        await caller.wait(1)
        assert turns(caller) == ["Turn left."] and "secret" not in room.traces
        await room.close()
