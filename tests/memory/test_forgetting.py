import json
from datetime import date, timedelta
from unittest.mock import Mock

import pytest
from support.memories import bytes_in

from indwell.memory import editing, forgetting
from indwell.memory.distilling import summarise

pytestmark = pytest.mark.models


def test_no_trace_stays_in_any_file(shelf):
    filler = [json.dumps({"text": f"Filler number {number}. " * 9}) for number in range(300)]
    shelf.take_in("before.jsonl", "\n".join(filler[:150]))
    shelf.say("My dog is called Zanzibar. I live in Porto.", reply="Zanzibar is a fine name.")
    shelf.say("It is raining hard.", "The garden is a swamp.", reply="Does Zanzibar mind?")
    editing.edit(shelf.library, shelf.library.store.find("kind = 'fact'")[0].key, None, pin=True)
    summarise(shelf.library, "c", before=date.today() + timedelta(1))
    shelf.take_in("after.jsonl", "\n".join(filler[150:]))
    assert "Zanzibar" in shelf.texts("summary")[0]

    assert shelf.say("Forget my dog's name.") == "Done. I've forgotten that."

    assert b"zanzibar" not in bytes_in(shelf.folder)
    assert not len(shelf.library.indexer.index.holding("zanzibar"))
    assert shelf.texts("fact") == ["I live in Porto."]
    assert shelf.texts("turn")[:2] == ["I live in Porto.", "It is raining hard."]
    assert len(shelf.texts("note")) == 300


def test_a_turn_takes_its_facts_along(shelf):
    shelf.say("I live in Porto.", "My PIN is 4471 and my bank is Monzo.", "Forget that.")
    assert shelf.texts("fact") == ["I live in Porto."]
    assert b"monzo" not in bytes_in(shelf.folder)


def test_what_a_forgotten_fact_replaced_does_not_return(shelf):
    shelf.say("I live in Leeds.", "I moved to Porto.", "Forget where I live.")
    assert b"leeds" not in bytes_in(shelf.folder) and b"porto" not in bytes_in(shelf.folder)


def test_forgetting_the_old_value_keeps_the_new(shelf):
    shelf.say("I live in Leeds.", "I moved to Porto.", "Forget Leeds.")
    assert (shelf.texts("fact"), shelf.texts("outdated")) == (["I moved to Porto."], [])


def test_a_request_that_matches_nothing_or_much_removes_nothing(shelf):
    shelf.take_in("notes.txt", "\n".join(f"Garden job {number} is done." for number in range(20)))
    shelf.say("My dog is called Rex.", "I live in Porto.")
    assert "nothing has changed" in shelf.say("Forget my cat's name.")
    assert "a lot of memories" in shelf.say("Forget the garden.")
    assert "memory page" in shelf.say("Forget everything.")
    assert (len(shelf.texts("note")), len(shelf.texts("fact"))) == (20, 2)


def test_importing_again_does_not_bring_it_back(shelf):
    content = '{"id": "a", "text": "The safe opens with 9911."}\n{"id": "b", "text": "Bins go out on Monday."}'
    shelf.take_in("notes.jsonl", content)
    forgetting.forget_named(shelf.library, "a", 1)
    assert shelf.take_in("notes.jsonl", content).forgotten == 1
    assert shelf.texts("note") == ["Bins go out on Monday."]


def test_it_can_be_told_again(shelf):
    shelf.say("My dog is called Rex.", "Forget my dog's name.", "My dog is called Rex.")
    assert "Rex" in shelf.ask("What is my dog called?")


def test_an_edit_leaves_nothing_of_the_old_text(shelf):
    editing.edit(shelf.library, editing.add(shelf.library, "The safe opens with quince.").key, "The safe is empty.")
    assert b"quince" not in bytes_in(shelf.folder)


def test_everything(shelf):
    shelf.say("I live in Porto.", "Add quince to my list.")
    (shelf.vault / "Diary.md").write_text("# Monday\n\nA heron came.\n")
    assert shelf.texts("note") == ["A heron came."]
    forgetting.forget_everything(shelf.library)
    assert not any(word in bytes_in(shelf.folder) for word in (b"porto", b"quince", b"heron"))


def test_a_task_takes_along_only_the_request_that_added_it(shelf):
    shelf.say("The milk went off yesterday.", "Add milk to my list.")
    forgetting.forget(shelf.library, editing.tasks(shelf.library))
    assert shelf.texts("turn") == ["The milk went off yesterday."]


def test_a_word_goes_from_every_sentence_of_a_turn(shelf):
    shelf.say("My dog is called Zanzibar. A heron scared Zanzibar near the mill. It is raining.", "Forget Zanzibar.")
    assert b"zanzibar" not in bytes_in(shelf.folder)
    assert shelf.texts("turn")[0] == "It is raining."


@pytest.mark.parametrize("again", ["My dog is called Zanzibar.", "Remember that my dog is called Zanzibar."])
def test_forget_that_reaches_a_fact_that_was_told_before(shelf, again):
    shelf.say("My dog is called Zanzibar.", "I live in Porto.", again, "Forget that.")
    assert b"zanzibar" not in bytes_in(shelf.folder)
    assert shelf.texts("fact") == ["I live in Porto."]


def test_a_note_takes_its_pinned_copy_along(shelf):
    shelf.take_in("notes.txt", "The safe opens with quince.")
    [note] = shelf.library.store.find()
    editing.edit(shelf.library, note.key, None, pin=True)
    forgetting.forget(shelf.library, [note])
    assert b"quince" not in bytes_in(shelf.folder)


def test_a_sentence_that_many_turns_repeat_is_searched_for_once(shelf, monkeypatch):
    shelf.take_in("chat.jsonl", '{"speaker": "Bo", "text": "Hello. The quince is ripe."}\n' * 30)
    monkeypatch.setattr(forgetting, "_containing", search := Mock(wraps=forgetting._containing))
    forgetting.forget_named(shelf.library, "quince", 30)
    assert shelf.texts("turn") == ["Hello."] * 30
    assert search.call_count == 2


def test_a_shared_everyday_word_takes_nothing_else_along(shelf):
    shelf.say("I like tea. The weather is like spring.", reply="Good.")
    shelf.say("Tell me of whales.", reply="They are like cows.", conversation="later")
    forgetting.forget(shelf.library, shelf.library.store.find("kind = 'fact'"))
    assert shelf.texts("turn") == ["The weather is like spring.", "Tell me of whales.", "They are like cows."]
