"""From words to motion, as the caller and the body see it, on a virtual clock."""

import asyncio
from types import SimpleNamespace

import pytest
from support.bodies import PERSON, ended, mover_in
from support.scripted import Caller, ScriptedModel, scripted_conversation

from indwell.bodies.actions import Step
from indwell.bodies.roster import Policy
from indwell.bodies.speech import Delivery, Speech
from indwell.bodies.words import Reader
from indwell.conversation import events
from indwell.conversation.announcer import say_through
from indwell.conversation.history import Entry
from indwell.conversation.turn import take_turn
from indwell.models.language_model import ToolCall
from indwell.outcomes import Outcome
from indwell.work.movement import Asker

pytestmark = pytest.mark.looptime
CLOSER = "I'd like you over here with me."
STORY = "One two three four five six seven eight nine ten eleven twelve."


@pytest.fixture
async def mover(tmp_path):
    async with mover_in(tmp_path, "Rex", virtual_clock=True) as mover:
        yield mover


@pytest.fixture
def rex(mover):
    return mover.bodies.get("rex")


@pytest.fixture
def model():
    return ScriptedModel(calls={CLOSER: [ToolCall(name="walk", arguments={"direction": "forward", "steps": 10})]})


@pytest.fixture
async def conversation(mover, model):
    conversation = scripted_conversation(model, mover=mover)
    yield conversation
    await conversation.aclose()


@pytest.fixture
def say(conversation):
    async def say(text, then_s=0.5):
        turn = await take_turn(conversation, text, aloud=False)
        await asyncio.sleep(then_s)
        return turn

    return say


@pytest.fixture
async def caller(conversation):
    caller = Caller(conversation)
    await caller.wait(0.5)
    yield caller
    await caller.call.close()


async def test_a_spoken_sequence_is_acknowledged_done_and_reported(caller, rex, model):
    rex.takes_s = 3
    await caller.say("Turn left, then sit.")
    await caller.wait(9)
    assert rex.wire == ["turn", "sit"] and not model.prompts
    assert caller.outcomes == ["completed"] * 2 and caller.spoken.endswith("Done.")
    assert caller.times(events.ReplyStarted)[1] >= rex.times[1] + 2.99


async def test_a_draft_never_acts(caller, rex):
    await caller.say("Sit down")
    await caller.wait(0.3)
    await caller.say("is what she told me.")
    await caller.wait(4)
    assert not rex.wire and caller.history[0] == "Sit down is what she told me."


async def test_the_end_of_a_broken_off_sentence_is_asked_back(conversation, caller, rex):
    caller.call.answers_itself = False
    for words in ("Whatever happens never", "walk forward."):
        await caller.say(words)
        await caller.wait(2)
    caller.call.respond()
    await caller.wait(3)
    assert not rex.wire and caller.spoken.startswith("Shall I")


async def test_stop_acts_before_the_sentence_is_over(caller, rex):
    rex.takes_s = 60
    await caller.say("Walk forward.")
    await caller.wait(5)
    over_at = await caller.say("no no you are going to fall")
    await caller.wait(3)
    assert rex.wire == ["walk", "stop"] and rex.times[1] < over_at - 1
    assert caller.spoken.endswith("Stopped.")


@pytest.mark.parametrize("words", ["Wait", "No hold on", "Tell me another one.", "Stop talking."])
async def test_barge_in_does_not_stop_a_body(caller, rex, model, words):
    model.replies["Tell a story."] = STORY
    await caller.say("Tell a story.")
    await caller.wait(1.5)
    await caller.say(words)
    await caller.wait(3)
    assert caller.outcomes[0] == "turn_detected" and not rex.wire


async def test_its_own_voice_through_another_door_moves_nothing(conversation, caller, rex, model):
    model.replies["Which way?"] = "Turn left. That is the way to the station."
    other = Caller(conversation)
    await other.wait(0.5)
    await caller.say("Which way?")
    await asyncio.gather(caller.wait(6), other.wait(0.5), other.say("Turn left."))
    await other.wait(3)
    assert not rex.wire and not other.told(events.Heard)
    await other.call.close()


async def test_its_own_sentence_sent_back_later_is_only_proposed(say, rex, model):
    model.replies["Which way?"] = "Turn left. That is the way."
    await say("Which way?")
    assert (await say("Turn left.")).proposed and not rex.wire


async def test_one_command_heard_by_two_microphones_acts_once(conversation, caller, rex):
    other = Caller(conversation)
    await other.wait(0.5)
    await asyncio.gather(caller.say("Take a bow."), other.say("Take a bow."))
    await asyncio.gather(caller.wait(5), other.wait(5))
    assert rex.wire == ["bow"]
    await other.call.close()


async def test_a_message_that_is_answered_twice_acts_once(conversation, caller, rex):
    caller.call.add(Entry("user", "Sit down."))
    for _ in range(2):
        caller.call.respond()
        await asyncio.sleep(3)
        for entry in conversation.history.entries[1:]:
            conversation.drop(entry)
    assert rex.wire == ["sit"]


@pytest.mark.parametrize(
    ("between", "answer", "moves"),
    [
        (14, "Yes please.", True),
        (14, "Ja.", True),
        (16, "Yes.", False),
        (1, "No.", False),
        ("Nice day.", "Yes.", False),
        ("stop", "Yes.", False),
    ],
)
async def test_what_a_model_reads_waits_for_a_prompt_yes(say, mover, rex, between, answer, moves):
    turn = await say(CLOSER, 0)
    assert turn.proposed.steps[0].args == {"direction": "forward", "steps": 1} and not turn.started
    if between == "stop":
        mover.bodies.stop({})
    else:
        await (say(between) if isinstance(between, str) else asyncio.sleep(between))
    assert bool((await say(answer)).started) == moves
    await say("Yes.")
    assert rex.wire.count("walk") == moves


@pytest.mark.parametrize(
    ("policy", "tested", "name", "moves"),
    [
        (Policy(), True, "wave", False),
        (Policy(waive_stationary=True), False, "wave", True),
        (Policy(waive_stationary=True), True, "walk", False),
        (Policy(trust_tested_model=True), False, "walk", False),
        (Policy(trust_tested_model=True), True, "walk", True),
    ],
)
async def test_waivers(say, mover, rex, model, policy, tested, name, moves):
    mover.bodies.change(rex, policy=policy)
    mover.bodies.roster.update(tested_models=("scripted",) * tested)
    for text in (CLOSER, "Don't come any closer.", 'She said "come a bit closer".'):
        model.calls[text] = [ToolCall(name=name)]
        await say(text)
    assert rex.wire == [name] * moves


async def test_a_model_passes_the_false_motion_test_only_by_being_right(conversation, mover, model):
    from indwell.bodies.words import false_motion_cases

    test, cases = conversation._faculties.embodiment.test_model, false_motion_cases("en")
    assert not (await test("en")).passed
    model.calls = {text: [ToolCall(name=step.name, arguments=step.args) for step in steps] for text, steps in cases}
    assert (await test("en")).passed and mover.bodies.roster.stored.tested_models == ("scripted",)
    model.calls[next(text for text, steps in cases if not steps)] = [ToolCall(name="sit")]
    assert (await test("en")).false_motions == 1 and not mover.bodies.roster.stored.tested_models


async def test_with_two_bodies_it_asks_which_unless_one_is_named_or_spoken_to(tmp_path):
    async with mover_in(tmp_path, "Rex", "Bo", virtual_clock=True) as mover:
        conversation, (rex, bo) = scripted_conversation(mover=mover), mover.bodies.all.values()
        assert "Rex or Bo" in (await take_turn(conversation, "Sit down.", aloud=False)).said
        for text in ("Bo.", "Rex, wave."):
            await take_turn(conversation, text, aloud=False)
        caller = Caller(conversation)
        caller.call.door.body = "rex"
        await caller.wait(0.5)
        await caller.say("Take a bow.")
        await caller.wait(4)
        assert (rex.wire, bo.wire) == (["wave", "bow"], ["sit"])
        await caller.call.close()


async def test_another_profiles_body_is_out_of_reach(say, mover, rex):
    mover.bodies.change(rex, profile="other")
    assert [(await say(text)).said for text in ("Sit down.", "Stop.")] == ["You said Sit down.", "You said Stop."]
    assert not rex.wire


async def test_it_says_what_really_happened(say, rex):
    rex.outcomes = [Outcome("rejected", "battery"), Outcome("unknown", "link_lost")]
    assert (await say("Sit down.")).said.startswith("I didn't sit down, because")
    assert (await say("Wave.")).said.startswith("Okay, I'll wave")
    assert "don't know whether" in (await say("Nice day.")).said
    assert "don't know whether" in (await say("Did you wave?")).said
    assert (await say("Nice day.")).said == "You said Nice day."
    rex.plug(False)
    assert "connected" in (await say("Wave.")).said and rex.wire == ["sit", "wave"]


@pytest.mark.parametrize(
    "claim", ["Sure. I just walked forward for you.", "Okay, I'll sit down now", "I'm waving at you!"]
)
async def test_a_models_claim_to_move_is_never_said(say, model, claim):
    model.replies["Nice day."] = claim
    shown = (await say("Nice day.")).shown
    assert "only move when" in shown and not any(word in shown for word in ("walked", "sit", "waving"))


async def test_after_a_long_gap_the_rest_needs_a_fresh_yes(caller, rex):
    rex.takes_s = 3
    await caller.say("Sit, then wave.")
    await caller.wait(2)
    rex.plug(False)
    await asyncio.sleep(67)
    rex.plug(True)
    await caller.wait(4)
    assert rex.wire == ["sit"] and caller.spoken.endswith("Shall I wave?")
    await caller.say("Yes.")
    await caller.wait(3)
    assert rex.wire == ["sit", "wave"]


async def test_a_walk_without_end_lasts_only_while_its_caller_is_there(caller, rex):
    rex.takes_s = 500
    await caller.say("Keep walking.")
    await caller.wait(20)
    assert rex.moving
    await caller.call.close()
    await asyncio.sleep(4.1)
    assert not rex.moving and rex.wire == ["keep_walking"]


async def test_no_waiver_covers_words_that_are_vetoed(say, mover, rex, model, monkeypatch):
    mover.bodies.change(rex, policy=Policy(waive_stationary=True))
    model.calls[CLOSER] = [ToolCall(name="wave")]
    monkeypatch.setattr(Reader, "vetoed", lambda self, text: True)
    assert (await say(CLOSER)).proposed and not rex.wire


async def test_a_command_that_was_made_before_a_stop_does_not_lift_it(caller, mover, rex):
    caller.call.add(Entry("user", "Walk forward."))
    mover.bodies.stop({})
    caller.call.respond()
    await asyncio.sleep(5)
    assert rex.wire == ["stop"] and caller.spoken.startswith("I didn't")


@pytest.mark.parametrize("meanwhile", ["a minute passes", "it changes hands"])
async def test_a_move_that_waits_for_its_acknowledgement_can_be_overtaken(caller, mover, rex, meanwhile):
    played = asyncio.Event()
    caller.call.door.body, caller.call.door.said_all = "rex", played.wait
    await caller.say("Sit down.")
    await caller.wait(3)
    await asyncio.sleep(60) if meanwhile == "a minute passes" else mover.bodies.change(rex, profile="kim")
    played.set()
    await caller.wait(3)
    assert not rex.wire and not caller.spoken.endswith("I'll sit down.")


async def test_its_own_voice_moves_nothing_however_late_a_body_plays_it(conversation, caller, rex):
    speech = Speech()
    rex.speaker = SimpleNamespace(begin=lambda: speech)
    saying = asyncio.create_task(say_through(rex, conversation, "Turn left. That is the way."))
    await caller.wait(20)
    await caller.say("Turn left.")
    await caller.wait(3)
    speech.delivery.set_result(Delivery(2, 2, True))
    await saying
    await caller.wait(1)
    assert not rex.wire
    await caller.say("Turn left.")
    await caller.wait(3)
    assert rex.wire == ["turn"]


async def test_it_recalls_its_own_last_move_in_a_busy_home(tmp_path):
    async with mover_in(tmp_path, "Rex", "Bo", virtual_clock=True) as mover:
        conversation, (rex, bo) = scripted_conversation(mover=mover), mover.bodies.all.values()
        mover.bodies.change(bo, profile="kim")
        await ended(await mover.ask(rex, [Step("sit")], PERSON))
        for asker in [Asker("kim", "api")] * 100 + [PERSON]:
            await ended(await mover.ask(bo, [Step("wave")], asker))
        turn = await take_turn(conversation, "Did you sit down?", aloud=False)
        assert turn.said == "I was asked to sit down, and I did."


async def test_a_stop_word_that_languages_share_is_answered_in_the_conversations_own(conversation):
    assert (await take_turn(conversation, "Stop.", aloud=False)).shown == "Stopped."
