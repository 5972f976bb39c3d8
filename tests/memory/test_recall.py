import json
from datetime import date, timedelta

import pytest
from support.memories import at

from indwell.memory import editing
from indwell.memory.distilling import summarise

pytestmark = pytest.mark.models
UNKNOWN = "I don't know. I have no memory of that."


def test_a_fact_is_linked_to_its_turn_and_said_back(shelf):
    shelf.say("By the way, my dog is called Biscuit.")
    [turn], [fact] = (shelf.library.store.find("kind = ?", kind) for kind in ("turn", "fact"))
    assert fact.sources == (turn.key,)
    shelf.reopen()
    assert shelf.ask("What's my dog's name?") == "You told me your dog is called Biscuit."


@pytest.mark.parametrize(
    ("told", "question"),
    [
        ("My dog is called Biscuit.", "What is my cat called?"),
        ("My dog is called Biscuit.", "What is my name?"),
        ("My sister lives in Oslo.", "Where do I live?"),
        ("My neighbour has a dog called Fifi.", "What is my dog called?"),
        ("My favourite film is Alien.", "What is my favourite book?"),
    ],
)
def test_a_neighbouring_fact_is_no_answer(shelf, told, question):
    shelf.say(told)
    assert shelf.ask(question) == UNKNOWN


def test_a_question_may_use_other_words(shelf):
    shelf.say("I shop at Aldi.", "I play the oboe.")
    assert "Aldi" in shelf.ask("Which supermarket do I use?")


@pytest.mark.parametrize(
    ("old", "new", "question", "value"),
    [
        ("I live in Lisbon.", "I moved to Porto.", "Where do I live?", "Porto"),
        ("My cat is called Pepper.", "Sorry, I meant Pickle.", "What is my cat called?", "Pickle"),
        ("My flight leaves from Gatwick.", "Actually it leaves from Heathrow.", "Where is my flight from?", "Heathrow"),
        ("I drink coffee.", "I don't drink coffee anymore.", "Do I drink coffee?", "anymore"),
    ],
)
def test_a_newer_fact_supersedes_an_older(shelf, old, new, question, value):
    shelf.say(old, new)
    assert shelf.texts("outdated") == [old]
    assert value in shelf.ask(question)


@pytest.mark.parametrize(
    "both",
    [
        ("I live in Porto.", "My sister lives in Oslo."),
        ("I live in Porto.", "I actually like Porto."),
        ("My name is Sam.", "My boat is called Dolphin."),
        ("My name is Sam.", "I'm German."),
        ("I have a dog called Rex.", "I have a dog called Max."),
        ("My dog is called Rex.", "Actually, my dog loves the beach."),
        ("I like jazz.", "I like opera."),
    ],
)
def test_facts_that_can_both_hold_both_stay(shelf, both):
    shelf.say(*both)
    assert (len(shelf.texts("fact")), shelf.texts("outdated")) == (2, [])


def test_a_newer_fact_answers_only_for_the_part_that_it_replaced(shelf):
    editing.add(shelf.library, "I live in Leeds. My dog is called Rex.")
    shelf.say("I moved to Porto.")
    assert shelf.ask("What is my dog called?") == "You told me your dog is called Rex."
    assert shelf.ask("Where do I live?") == "You told me you moved to Porto."


def test_a_fact_imported_later_but_said_earlier_does_not_win(shelf):
    shelf.say("I live in Porto.")
    shelf.take_in("old.jsonl", '{"speaker": "user", "time": "2019-01-01", "text": "I live in Leeds."}')
    assert shelf.texts("fact") == ["I live in Porto."]


def test_a_pinned_fact_wins_any_conflict(shelf):
    editing.add(shelf.library, "The wifi password is tulip42.", pin=True)
    shelf.say("The wifi password is daisy7.")
    assert shelf.ask("What is the wifi password?") == "You told me the wifi password is tulip42."


def test_only_the_users_own_words_outside_a_story_become_facts(shelf):
    shelf.say("Hello.", reply="My dog is called Max.")
    shelf.say("My dog is called Fang.", story=True)
    shelf.take_in("chat.jsonl", '{"speaker": "Anna", "text": "My dog is called Rolf."}')
    assert shelf.texts("fact") == []
    assert shelf.ask("What is my dog called?") == UNKNOWN
    assert "Rolf" in shelf.ask("What is Anna's dog called?")


def test_history_belongs_to_its_character_and_facts_are_shared(shelf):
    shelf.say("I live in Porto.", "Yesterday a heron stood on the roof.", character="otto")
    assert "Porto" in shelf.ask("Where do I live?", "wren")
    assert "heron" in shelf.ask("What did I say today?", "otto")
    assert "heron" not in shelf.ask("What did I say today?", "wren")


def test_a_day_can_be_asked_about_and_is_summarised_once(shelf):
    day = date.today() - timedelta(3)
    shelf.say("The boiler broke down.", "A plumber came round.", "It cost a fortune.", time=at(day))
    shelf.say("The garden looks lovely.")
    answer = shelf.ask(f"What did I say last {day:%A}?")
    assert "boiler" in answer and "garden" not in answer
    for _ in range(2):
        summarise(shelf.library, "c", before=date.today())
    assert shelf.texts("summary") == [f"{day}: “The boiler broke down.” “A plumber came round.” “It cost a fortune.”"]


def test_a_general_question_is_left_to_the_model_unless_memory_answers_it(shelf):
    shelf.say("I visited the capital of France.", "Remember that the boiler man is Gus.")
    assert shelf.ask("What is the capital of France?") == ""
    assert "Gus" in shelf.ask("Who is the boiler man?")


def test_search_uses_meaning_speaker_and_date(shelf):
    rows = [
        ("a", "Anna", "2023-05-08", "I adopted a greyhound."),
        ("b", "Ben", "2023-06-08", "I adopted a greyhound."),
        ("c", "Ben", "2023-09-08", "I adopted a greyhound."),
        ("d", "Anna", "2023-07-08", "The tax return is finished."),
    ]
    keys = ("id", "speaker", "time", "text")
    shelf.take_in("talk.jsonl", "\n".join(json.dumps(dict(zip(keys, row, strict=True))) for row in rows))
    assert shelf.search("Which dog does Anna have?")[0].id == "a"
    assert shelf.search("What did Ben adopt in June 2023?")[0].id == "b"
    assert len(shelf.search("""it's "(AND* OR""")) == 4


def test_german(shelves):
    shelf = shelves("de")
    shelf.say("Mein Hund heißt Krümel.", "Ich wohne in Köln.", "Ich bin nach Bonn gezogen.", "Ich spiele Geige.")
    assert shelf.ask("Wie heißt mein Hund?") == "Du hast gesagt: „Mein Hund heißt Krümel.“"
    assert "Bonn" in shelf.ask("Wo wohne ich?")
    assert shelf.ask("Wie heißt meine Katze?").startswith("Das weiß ich nicht.")
    assert shelf.search("Which musical instrument?")[0].text == "Ich spiele Geige."
    shelf.say("Vergiss bitte, wie mein Hund heißt.")
    assert "Krümel" not in shelf.ask("Wie heißt mein Hund?")


def test_tasks_in_conversation(shelf):
    shelf.say("Add stamps to my list.", "Remind me to call my mum.", "Add stamps to my list.")
    assert shelf.say("What's on my list?") == "On your list: stamps; call your mum."
    assert shelf.say("Tick off calling mum.") == "Ticked off: call your mum."
    assert (shelf.texts("task"), shelf.texts("done")) == (["stamps"], ["call my mum"])


def test_ordinary_talk_full_of_cue_words_outdates_nothing(shelf):
    shelf.say(
        "I love hiking in the mountains.",
        "Sorry, I was making tea.",
        "I play the clarinet.",
        "Actually it was a lovely day, and I just took the kids to the park instead of staying in, all afternoon.",
    )
    assert shelf.texts("outdated") == []


def test_forgetting_where_i_work_spares_other_talk_of_work(shelf):
    shelf.say("I usually work at night.", "I work for Deloitte.", "Forget where I work.")
    assert shelf.texts("turn")[0] == "I usually work at night." and "Deloitte" not in str(shelf.texts("turn"))
