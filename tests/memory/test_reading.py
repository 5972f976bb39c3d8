"""What memory makes of a message, before any model is asked."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indwell.memory.commands import command_in
from indwell.memory.dates import find_period
from indwell.memory.facts import slots_of, statements
from indwell.memory.lexicon import Lexicon
from indwell.memory.questions import question_in

ENGLISH, GERMAN = Lexicon("en"), Lexicon("de")
THURSDAY = date(2024, 3, 14)


@pytest.mark.parametrize(
    ("message", "facts"),
    [
        ("Well, my name is Sam and I live in Leeds.", ["My name is Sam.", "I live in Leeds."]),
        ("I have a sister. She lives in Oslo.", ["I have a sister.", "My sister lives in Oslo."]),
        ("My sister met Tom. He lives in Oslo.", ["My sister met Tom. He lives in Oslo."]),
        ("my cat is called max, not rex", ["My cat is called max."]),
        ("My dentist is Dr. Patel.", ["My dentist is Dr. Patel."]),
        ("I had a long day.", []),
        ("Is my dog called Rex?", []),
        ("If I lived in Rome, I would be happy.", []),
        ("Pretend you are a pirate. I live on a ship.", []),
        ('Is this right? "I live in Paris with my wife."', []),
        ("Translate: I live in Paris.", []),
        ("I have a question.", []),
    ],
)
def test_which_statements_last(message, facts):
    assert [each.text for each in statements(message, ENGLISH) if each.lasting] == facts


@pytest.mark.parametrize(
    ("message", "verb", "what"),
    [
        ("Wren, please remember that the key is in the shed.", "remember", "the key is in the shed"),
        ("Could you remember that I like tea?", "remember", "I like tea"),
        ("Don't forget that I like tea", "remember", "I like tea"),
        ("Forget what I said about my sister, please.", "forget", "my sister"),
        ("That was private. Forget that.", "forget_last", ""),
        ("Forget everything.", "forget_all", ""),
        ("Put stamps on my list.", "add_task", "stamps"),
        ("What’s on my to-do list?", "list_tasks", ""),
        ("Mark stamps as done", "complete_task", "stamps"),
        ("Oh, forget it.", None, None),
        ("I always forget my keys.", None, None),
        ("Remember when we talked about whales?", None, None),
        ("Do you remember my dog?", None, None),
        ("How do I delete my account?", None, None),
        ("Scratch that, it's Tuesday.", None, None),
    ],
)
def test_commands(message, verb, what):
    command = command_in(message, ENGLISH.words)
    assert (command and command.verb, command and command.what) == (verb, what)


@pytest.mark.parametrize(
    ("message", "sort"),
    [
        ("whats my dogs name", "personal"),
        ("Do you know where I live?", "personal"),
        ("Tell me about my sister.", "personal"),
        ("What did I say last Tuesday?", "recap"),
        ("What do you know about me?", "about_me"),
        ("What should I cook for my wife?", "general"),
        ("How do I boil an egg?", "general"),
        ("Who wrote Hamlet?", "general"),
        ("What is your favourite animal?", None),
        ("I think it might rain.", None),
    ],
)
def test_what_a_message_asks_of_memory(message, sort):
    question = question_in(message, ENGLISH)
    assert (question and question.sort) == sort


@pytest.mark.parametrize(
    ("lexicon", "text", "first", "days"),
    [
        (ENGLISH, "yesterday", "2024-03-13", 1),
        (ENGLISH, "what did I say last Tuesday?", "2024-03-12", 1),
        (ENGLISH, "last Thursday", "2024-03-07", 1),
        (ENGLISH, "last week", "2024-03-04", 7),
        (ENGLISH, "last weekend", "2024-03-09", 2),
        (ENGLISH, "three months ago", "2023-12-01", 31),
        (ENGLISH, "on the 3rd of May, 2023", "2023-05-03", 1),
        (ENGLISH, "May 3 2023", "2023-05-03", 1),
        (ENGLISH, "in February", "2024-02-01", 29),
        (ENGLISH, "2023-06-16", "2023-06-16", 1),
        (GERMAN, "letzten Dienstag", "2024-03-12", 1),
        (GERMAN, "vor zwei Tagen", "2024-03-12", 1),
        (GERMAN, "am 3. Mai 2023", "2023-05-03", 1),
    ],
)
def test_periods(lexicon, text, first, days):
    start, end = find_period(text, THURSDAY, lexicon.words.dates).spans[-1]
    assert (str(start), (end - start).days) == (first, days)


@pytest.mark.parametrize("text", ["May I ask about April?", "99999999 years ago", "0000-00"])
def test_what_names_no_period(text):
    assert find_period(text, THURSDAY, ENGLISH.words.dates) is None


WORDS = "I my dog is not , . ? she he's forget that remember and called 3 May last ago actually it's \" what mein ich"


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=14).map(" ".join))
def test_any_message_can_be_read(message):
    for lexicon in (ENGLISH, GERMAN):
        command_in(message, lexicon.words)
        question_in(message, lexicon, message)
        find_period(message, THURSDAY, lexicon.words.dates)
        for statement in statements(message, lexicon):
            slots_of(statement.text, lexicon)
            assert statement.text == statement.text.strip() != ""
