"""What a pack puts into a conversation, and what a switch takes out of it."""

import asyncio

import pytest
from support.scripted import Caller, ScriptedModel, cast_of, scripted_conversation

from indwell.conversation import events
from indwell.conversation.recollection import Recollection
from indwell.conversation.turn import take_turn
from indwell.models.catalogue import Style
from indwell.packs import Library
from indwell.profiles import Person

pytestmark = pytest.mark.looptime
MANIFEST = """
schema_version = 1
character = { id = "moss", name = "Moss" }
files = { en = "en.md", de = "de.md", fr = "fr.md" }
examples = { en = [["Who is there?", "Only {{char}}."]] }
greetings = { en = ["Mind the step, {{user}}."] }
voice = { en = { backend = "piper", voice = "english" }, de = { backend = "piper", voice = "german" } }
emotions = { available = ["neutral", "joy", "smug"] }
lore = [{ keys = ["mill"], text = "The mill burned in 1902." }]
"""
PERSONAS = {"en": "You are Moss.", "de": "Du bist Moss.", "fr": "Tu es Moss, et tu aimes la pluie. Je suis avec toi."}


@pytest.fixture
def moss(tmp_path):
    (folder := tmp_path / "moss").mkdir()
    (folder / "pack.toml").write_text(MANIFEST)
    for code, persona in PERSONAS.items():
        (folder / f"{code}.md").write_text(persona)
    return cast_of(Library(tmp_path).get("moss"))


@pytest.fixture
def model():
    return ScriptedModel()


def text_of(prompt):
    return "\n".join(message.content for message in prompt)


@pytest.mark.parametrize(
    ("turns", "language"),
    [
        (["Wie geht es dir heute?"], "de"),
        (["Guten Morgen"], "de"),
        (["Wie geht es dir heute?", "Pizza?", "OK"], "de"),
        (["Wie geht es dir heute?", "What is the time?"], "en"),
        (["What does Schadenfreude mean?", "I saw Das Boot and Die Hard.", "Danke"], "en"),
        (["Je suis content, et toi?"], "fr"),
        (["La Paz"], "en"),
    ],
)
async def test_persona_and_voice_follow_the_users_language(moss, model, turns, language):
    conversation = scripted_conversation(model, cast=moss)
    for text in turns:
        await take_turn(conversation, text, aloud=True)
    assert model.prompts[-1][0].content.startswith(PERSONAS[language])
    assert conversation.voice.choices[-1] == ({"en": "english", "de": "german"}.get(language), language)
    assert ("Only Moss." in text_of(model.prompts[-1])) == (language == "en")


@pytest.mark.parametrize("small", [False, True])
async def test_a_small_model_reads_only_the_history_that_is_in_the_users_language(moss, small):
    conversation = scripted_conversation(model := ScriptedModel(style=Style(falls_into_ruts=small)), cast=moss)
    for text in ("The kettle is on.", "Wie geht es dir heute?", "Das ist gut."):
        await take_turn(conversation, text, aloud=False)
    assert "Wie geht" in text_of(model.prompts[-1]) and ("kettle" in text_of(model.prompts[-1])) != small


async def test_lore_is_shown_only_when_its_word_comes_up(moss, model):
    conversation = scripted_conversation(model, cast=moss)
    for text in ("A million thanks.", "Do you remember the Mill?", "When was that?", "Nice day."):
        await take_turn(conversation, text, aloud=False)
    assert ["1902" in prompt[-1].content.replace("You said", "") for prompt in model.prompts] == [
        False,
        True,
        True,
        False,
    ]
    assert not any("1902" in entry.text for entry in conversation.history.entries if entry.role == "user")


@pytest.mark.parametrize(
    ("reply", "emotion"), [("[smug] Told you.", "smug"), ("Wonderful!", "joy"), ("[sad] Oh.", "neutral")]
)
async def test_the_packs_emotions_are_the_only_ones(moss, model, reply, emotion):
    model.replies["Well?"] = reply
    assert (await take_turn(scripted_conversation(model, cast=moss), "Well?", aloud=False)).emotion == emotion


async def test_a_switch_ends_the_old_reply_greets_and_leaves_nothing_behind(moss, model):
    model.replies["Tell a story."] = "One two three four five six seven eight nine ten."
    caller = Caller(conversation := scripted_conversation(model))
    await caller.wait(0.5)
    await caller.say("Tell a story.")
    await caller.wait(1.5)
    character = moss.part("en", "").character
    await conversation.resume(Recollection(None, Person(), character, moss.home, model_is_local=True), moss)
    await caller.wait(3)
    assert caller.outcomes == ["client_cancelled", "completed"] and caller.spoken.endswith("Mind the step, my friend.")
    assert caller.times(events.CharacterChanged)[0] <= caller.times(events.ReplyStarted)[1]
    await caller.say("Hello there.")
    await caller.wait(3)
    prompt = model.prompts[-1]
    assert not any(word in text_of(prompt) for word in ("Wren", "story", "One two")) and "Mind the step" in text_of(
        prompt
    )
    assert [message.role for message in prompt[1:]] == ["user", "assistant"] * 2 + ["user"]
    await caller.call.close()


async def test_asked_to_speak_first_it_gives_its_greeting(moss, model):
    conversation = scripted_conversation(model, cast=moss)
    await conversation.start_afresh()
    caller = Caller(conversation, can_pause=False)
    caller.call.respond()
    await asyncio.sleep(3)
    assert caller.history == [caller.spoken] == ["Mind the step, my friend."] and not model.prompts
    await caller.call.close()
