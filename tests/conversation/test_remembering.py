"""Memory as a conversation uses it."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from support.memories import bytes_in, small_models
from support.scripted import Caller, ScriptedModel, scripted_conversation

from indwell.conversation import events
from indwell.conversation.turn import take_turn
from indwell.home import Home
from indwell.memory import editing
from indwell.memory.service import Memory
from indwell.models.arbiter import Arbiter
from indwell.models.catalogue import Style
from indwell.profiles import Person, Profiles, Trust

pytestmark = pytest.mark.models
SMALL = Style(weighs_memories=False)


@pytest.fixture
def profile():
    return Profiles(Home()).get("default")


@pytest.fixture
async def memory(profile):
    memory = Memory(profile, "en", Arbiter(2), *small_models())
    yield memory
    await memory.close()


@pytest.fixture
async def converse(memory):
    async with AsyncExitStack() as stack:

        async def begin(model, **options):
            conversation = scripted_conversation(model, memory=memory, **options)
            stack.push_async_callback(conversation.aclose)
            memory.on_change = conversation.memory_changed
            await conversation.resume(conversation.recollection)
            return conversation

        yield begin


async def say(conversation, *messages):
    return [await take_turn(conversation, message, aloud=False) for message in messages][-1]


def prompt_of(model):
    return "\n".join(message.content for message in model.prompts[-1])


async def test_a_small_model_is_never_asked_a_personal_question(converse):
    conversation = await converse(model := ScriptedModel(style=SMALL))
    assert (await say(conversation, "What is my dog called?")).shown.startswith("I don't know.")
    turn = await say(conversation, "Remember that my dog is called Biscuit.", "What is my dog called?")
    assert (turn.shown, [*turn.used.values()]) == (
        "You told me your dog is called Biscuit.",
        ["My dog is called Biscuit."],
    )
    assert model.prompts == []


async def test_a_capable_model_gets_memories_after_the_message_and_only_when_they_bear_on_it(converse):
    conversation = await converse(model := ScriptedModel())
    await say(conversation, "Remember that my dog is called Biscuit.")
    await conversation.start_afresh()
    await say(conversation, "Why is the sky blue?")
    assert "Biscuit" not in prompt_of(model)
    await say(conversation, "What is my dog called?")
    assert model.prompts[-1][-1].content.startswith("What is my dog called?\n")
    assert "Biscuit" in model.prompts[-1][-1].content


@pytest.mark.parametrize("trusted", [False, True])
async def test_a_model_on_another_machine_sees_memories_only_if_it_is_trusted(converse, memory, trusted):
    await memory.run(editing.add, "My dog is called Biscuit.", pin=True)
    person = Person(name="Sam", trust=Trust(memories_to_other_machines=trusted))
    conversation = await converse(model := ScriptedModel(), person=person, model_is_local=False)
    assert "Biscuit" in (await say(conversation, "What is my dog called?")).shown
    await say(conversation, "Dogs are nice.")
    assert ("Biscuit" in prompt_of(model), "Sam" in prompt_of(model)) == (trusted, trusted)


async def test_forgetting_reaches_the_live_prompt_and_keeps_no_request(converse, profile):
    conversation = await converse(model := ScriptedModel(style=SMALL))
    await say(conversation, "My dog is called Zanzibar.", "Nice day.", "What is my dog called?")
    await say(conversation, "Forget that my dog is called Zanzibar.", "Hello again.")
    assert "Zanzibar" not in prompt_of(model) and "Nice day." in prompt_of(model)
    assert b"zanzibar" not in bytes_in(profile.folder)


async def test_the_conversation_goes_on_after_a_restart_until_a_new_one_begins(converse):
    await say(await converse(ScriptedModel()), "First words.")
    again = await converse(ScriptedModel())
    assert [entry.text for entry in again.history.entries] == ["First words.", "You said First words."]
    await again.start_afresh(story=True)
    last = await converse(ScriptedModel())
    assert (last.history.entries, last.recollection.story) == ([], True)


async def test_assistant_mode_has_a_lighter_prompt(converse):
    for mode, shown in (("companion", True), ("assistant", False)):
        person = Person(mode=mode, preferences=["I prefer metric units."], routines=["I swim on Fridays."])
        await say(await converse(model := ScriptedModel(), person=person), "Hello.")
        assert "metric" in prompt_of(model) and ("Fridays" in prompt_of(model)) == shown


@pytest.mark.looptime
async def test_a_command_that_was_only_drafted_does_nothing(converse, memory):
    await memory.run(editing.add, "My dog is called Biscuit.")
    caller = Caller(await converse(ScriptedModel(style=SMALL)))
    await caller.wait(0.2)
    await caller.say("Forget my dog")
    await caller.wait(0.1)
    await caller.say("sitter rota")
    while not caller.outcomes:
        await caller.wait(0.2)
    await caller.call.close()
    assert len(caller.told(events.Heard)) == 1 and caller.spoken.startswith("I found nothing")
    assert len(await memory.run(editing.listing, ["fact"], 9, 0)) == 1


@pytest.mark.looptime
async def test_only_the_words_that_were_played_are_stored(converse, memory):
    caller = Caller(await converse(ScriptedModel({"Count up": "One two three four five six seven."}, SMALL)))
    await caller.wait(0.2)
    await caller.say("Count up")
    await caller.wait(1.2)
    caller.call.cancel()
    await asyncio.sleep(0)
    await caller.call.close()
    [reply, _] = await memory.run(editing.listing, ["turn"], 9, 0)
    assert reply.interrupted and reply.text == caller.history[-1].strip() and "seven" not in reply.text
