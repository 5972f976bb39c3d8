import shutil
from contextlib import closing
from unittest.mock import Mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.memories import bytes_in

from indwell.errors import BadInput
from indwell.memory import editing
from indwell.memory.library import Library
from indwell.memory.records import Record, now
from indwell.memory.vault import Vault

pytestmark = pytest.mark.models


def rewrite(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_an_edit_changes_the_answer_although_the_turn_still_says_otherwise(shelf):
    shelf.say("My dog is called Biscuit.")
    rewrite(shelf.vault / "Facts.md", "Biscuit", "Pretzel")
    assert shelf.ask("What is my dog called?") == "You told me your dog is called Pretzel."


def test_a_deleted_line_is_no_longer_known_even_after_a_restart(shelf):
    shelf.say("My dog is called Biscuit.")
    shelf.library.close()
    (shelf.vault / "Facts.md").write_text("")
    shelf.open()
    assert "Biscuit" not in shelf.ask("What is my dog called?")


def test_a_line_can_be_moved_to_the_pinned_file_in_two_saves(shelf):
    shelf.say("My dog is called Biscuit.")
    line = (shelf.vault / "Facts.md").read_text().splitlines()[-1]
    rewrite(shelf.vault / "Facts.md", line, "")
    assert shelf.texts("fact") == []
    (shelf.vault / "Pinned.md").write_text(line)
    assert shelf.texts("pinned") == ["My dog is called Biscuit."]


@pytest.mark.parametrize(
    "content",
    [
        "- [ ] Stamps\n- [x] Milk\n",
        "\ufeff- [ ] Stamps\r\n- [X] Milk",
        "# To do\n\n\n* [ ]  Stamps \n\n1. [x] Milk\n- \n- [ ] \n",
        "---\ntags: home\n---\nStamps\n\n  + [x] Milk\n",
        "--- \ntags: home \n--- \n- [ ] Stamps \n- [x] Milk \n",
    ],
)
def test_a_list_as_people_type_it(shelf, content):
    (shelf.vault / "Tasks.md").write_bytes(content.encode())
    assert (shelf.texts("task"), shelf.texts("done")) == (["Stamps"], ["Milk"])
    editing.add_task(shelf.library, "Bread")
    editing.complete_task(shelf.library, "stamps")
    shelf.reopen()
    assert (shelf.texts("task"), shelf.texts("done")) == (["Bread"], ["Stamps", "Milk"])


def test_the_users_own_lines_stay_as_they_wrote_them(shelf):
    own = "# Family\n\n*   My aunt is   called [[Vera]].\n"
    (shelf.vault / "Facts.md").write_text(own)
    shelf.library.sync_vault()
    shelf.say("I live in Leeds.", "I moved to Porto.")
    assert (shelf.vault / "Facts.md").read_text().startswith(own)


def test_an_unreadable_file_loses_nothing_and_is_not_overwritten(shelf):
    shelf.say("I live in Köln.")
    path = shelf.vault / "Facts.md"
    path.write_bytes(saved := path.read_text().encode("cp1252"))
    assert shelf.texts("fact") == ["I live in Köln."]
    with pytest.raises(BadInput, match="Save it as UTF-8"):
        editing.add(shelf.library, "I like tea.")
    assert path.read_bytes() == saved


@pytest.mark.parametrize("lost", ["index.db", "memory.db", "vault", "damaged index"])
def test_any_one_part_can_be_rebuilt_from_the_others(shelf, lost):
    shelf.say("My dog is called Biscuit.", "Add stamps to my list.")
    shelf.library.close()
    if lost == "damaged index":
        (shelf.folder / "index.db").write_bytes(b"rubbish" * 999)
    else:
        shutil.rmtree(shelf.vault) if lost == "vault" else (shelf.folder / lost).unlink()
    shelf.open()
    assert "Biscuit" in shelf.ask("What is my dog called?")
    assert shelf.texts("task") == ["stamps"]
    assert b"biscuit" in bytes_in(shelf.vault)


@pytest.mark.parametrize("name", ["Facts 1.md", "Old facts.md", "Pinned.md"])
def test_a_copied_file_neither_takes_the_facts_nor_keeps_forgotten_ones(shelf, name):
    shelf.say("My dog is called Zanzibar.", "I live in Porto.")
    shutil.copy(shelf.vault / "Facts.md", shelf.vault / name)
    assert len(shelf.texts("fact")) == 2
    shelf.reopen()
    shelf.say("Forget my dog's name.")
    assert b"zanzibar" not in bytes_in(shelf.folder)
    (shelf.vault / name).unlink()
    assert shelf.texts("fact") == ["I live in Porto."]


@pytest.mark.parametrize("restart", [True, False])
def test_a_move_that_stops_halfway_is_undone(shelf, monkeypatch, restart):
    editing.add(shelf.library, "I live in Leeds.")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr("indwell.memory.vault.write_private", Mock(side_effect=OSError("full")))
        editing.add(shelf.library, "I moved to Porto.")
    assert "Leeds" in (shelf.vault / "Outdated.md").read_text()
    if restart:
        shelf.reopen()
    assert (shelf.texts("fact"), shelf.texts("outdated")) == (["I live in Leeds."], [])
    assert "Leeds" not in (shelf.vault / "Outdated.md").read_text()


def test_forgetting_takes_one_row_of_a_table(shelf):
    kept = "| Who | Phone |\n|---|:-:|\n| Vera | 111 |\n"
    (shelf.vault / "Phones.md").write_text(f"{kept}| Zanzibar | 222 |\n")
    shelf.library.sync_vault()
    shelf.say("Forget Zanzibar.")
    assert (shelf.vault / "Phones.md").read_text() == kept


def test_an_edit_taken_up_by_a_command_without_the_embedder_reaches_the_index(shelf):
    shelf.say("My dog is called Biscuit.")
    shelf.library.close()
    rewrite(shelf.vault / "Facts.md", "Biscuit", "Pretzel")
    with closing(Library(shelf.folder, "en", None)) as library:
        library.sync_vault()
    shelf.open()
    assert len(shelf.library.indexer.index.holding("pretzel")) == 1


def test_an_impossible_time_is_left_out(shelf):
    (shelf.vault / "Facts.md").write_text("- I like tea. %%0001-01-01T00:00:00+05:00%%\n")
    assert shelf.texts("fact") == ["I like tea."]


MARKUP = ["%%", "%", "^", " ^0123456789abcdef", "[x] ", "\\", "# ", "- ", "<b>", "![](a)", "---", "```", "1. ", "a"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(MARKUP) | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=3)))
def test_any_text_comes_back_from_the_vault_as_it_went_in(tmp_path, pieces):
    text = " ".join("".join(pieces).split()) or "a"
    (tmp_path / "Tasks.md").unlink(missing_ok=True)
    task = Record("task", text, role="user", time=now(), sources=("ab" * 8,), file="Tasks.md")
    Vault(tmp_path).change("Tasks.md", [task], (), only_adds=True)
    assert Vault(tmp_path).read("Tasks.md") == [task]


def test_the_same_words_typed_twice_are_two_tasks(shelf):
    (shelf.vault / "Tasks.md").write_text("- [ ] Milk\n- [x] Milk\n")
    assert (shelf.texts("task"), shelf.texts("done")) == (["Milk"], ["Milk"])
