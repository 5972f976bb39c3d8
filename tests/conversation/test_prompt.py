import asyncio

import pytest
from support.scripted import ScriptedModel, scripted_conversation

from indwell.conversation.service import Conversation
from indwell.conversation.turn import take_turn
from indwell.errors import BadInput
from indwell.models.catalogue import Style

pytestmark = pytest.mark.looptime


async def test_a_long_conversation_is_trimmed_while_idle_and_never_loses_the_persona():
    model = ScriptedModel(style=Style(history_bytes=600))
    conversation = scripted_conversation(model)
    for turn in range(100):
        await take_turn(conversation, f"Message {turn}.", aloud=False)
        await asyncio.sleep(1)
    for read_ahead, prompt in zip(model.prefilled, model.prompts[1:], strict=False):
        assert prompt[0].content.startswith(conversation.character.persona)
        assert prompt[:-1] == read_ahead[:-1], "a turn had to read more than its own words"
        assert sum(len(message.content) for message in prompt[1:]) < 700
    appended = sum(
        later[: len(prompt)] == prompt for prompt, later in zip(model.prompts, model.prompts[1:], strict=False)
    )
    assert appended > 70
    await conversation.aclose()


async def test_turns_from_two_doors_take_the_model_in_turn():
    model = ScriptedModel()
    conversation = scripted_conversation(model)
    turns = await asyncio.gather(*(take_turn(conversation, text, aloud=False) for text in ("One.", "Two.")))
    assert [turn.shown for turn in turns] == ["You said One.", "You said Two."]
    assert [message.content for message in model.prompts[1][-3:]] == ["One.", "You said One.", "Two."]
    await conversation.aclose()


@pytest.mark.parametrize("text", ["", " \n", "x" * 9000])
async def test_a_bad_message_is_refused_and_not_kept(text):
    conversation = scripted_conversation()
    with pytest.raises(BadInput):
        await take_turn(conversation, text, aloud=False)
    assert conversation.history.entries == []


async def test_only_one_of_two_profiles_reads_ahead():
    first = scripted_conversation(model := ScriptedModel())
    second = Conversation(first._cast, first._faculties, first.recollection)
    await asyncio.wait([first.read_ahead("First scene."), second.read_ahead("Second scene.")])
    assert ["Second scene." in messages[0].content for messages in model.prefilled] == [True]
