"""Backups, merges, and stores of other versions."""

import io
import sqlite3
import zipfile
from contextlib import closing

import pytest
from support.memories import bytes_in

from indwell.errors import BadInput, Unavailable
from indwell.memory import archive, editing, store

pytestmark = pytest.mark.models


def copy(source, target):
    source.library.sync_vault()
    return archive.restore(target.library, archive.read_archive(archive.write_archive(source.folder))[0])


def everything(shelf):
    return sorted(shelf.library.store.find(), key=lambda record: record.key)


def test_a_backup_restores_whole_and_twice_adds_nothing(shelves):
    old, new = shelves(), shelves()
    old.say("I live in Leeds.", "I moved to Porto.", "Add stamps to my list.", reply="Fine.")
    old.say("My PIN is 4471 and I like tea.", "Forget my PIN.")
    (old.vault / "Diary").mkdir()
    (old.vault / "Diary/Monday.md").write_text("# Monday\n\nA *heron* came.\n")
    copy(old, new)
    assert everything(new) == everything(old)
    assert (new.vault / "Diary/Monday.md").read_text() == "# Monday\n\nA *heron* came.\n"
    assert copy(old, new).added == 0


@pytest.mark.parametrize("forgotten_on", ["this machine", "the other"])
def test_a_merge_never_brings_back_what_either_side_forgot(shelves, forgotten_on):
    here, there = shelves(), shelves()
    here.say("My dog is called Zanzibar. I like tea.", reply="Zanzibar!")
    copy(here, there)
    there.say("I play the oboe.", conversation="other")
    (here if forgotten_on == "this machine" else there).say("Forget my dog's name.")
    copy(there, here)
    assert b"zanzibar" not in bytes_in(here.folder)
    assert here.texts("fact") == ["I like tea.", "I play the oboe."]


def test_nor_when_each_machine_was_told_separately(shelves):
    here, there = shelves(), shelves()
    for shelf in (here, there):
        shelf.say("My dog is called Zanzibar.")
    here.say("Forget my dog's name.")
    copy(there, here)
    assert b"zanzibar" not in bytes_in(here.folder)


def test_nor_when_each_forgot_another_part_of_one_turn(shelves):
    here, there = shelves(), shelves()
    here.say("My dog is called Zanzibar. I live in Porto.")
    copy(here, there)
    here.say("Forget my dog's name.")
    there.say("Forget where I live.")
    copy(there, here)
    assert b"zanzibar" not in bytes_in(here.folder) and b"porto" not in bytes_in(here.folder)


def test_a_damaged_backup_is_not_taken_for_a_damaged_profile(shelf):
    with pytest.raises(BadInput, match="Use another backup"):
        archive.restore(shelf.library, {"memory.db": b"rubbish" * 999})


def test_the_later_edit_and_the_newer_fact_stand(shelves):
    here, there = shelves(), shelves()
    key = editing.add(here.library, "The key is in the shed.").key
    here.say("I live in Leeds.")
    copy(here, there)
    editing.edit(there.library, key, "The key is in the porch.")
    editing.add(there.library, "I moved to Porto.")
    copy(there, here)
    assert here.texts("fact") == ["The key is in the porch.", "I moved to Porto."]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"other.txt": "x"}, "not a backup"),
        ({"indwell-backup.json": '{"version": 2}'}, "newer Indwell"),
        ({"indwell-backup.json": '{"version": 1}', "profile/vault/../../x.md": "x"}, "outside its folder"),
    ],
)
def test_a_file_that_is_no_backup_of_ours_is_refused(files, words):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as zipped:
        for name, text in files.items():
            zipped.writestr(name, text)
    with pytest.raises(BadInput, match=words):
        archive.read_archive(content.getvalue())


def test_a_store_from_a_newer_version_is_read_and_not_touched(shelf):
    shelf.say("My dog is called Biscuit.")
    shelf.library.close()
    with closing(sqlite3.connect(shelf.folder / "memory.db")) as db:
        db.executescript("ALTER TABLE records ADD COLUMN mood; PRAGMA user_version = 99")
    before = bytes_in(shelf.folder)
    shelf.open()
    assert "Biscuit" in shelf.ask("What is my dog called?")
    with pytest.raises(Unavailable, match="newer Indwell"):
        editing.add(shelf.library, "I like tea.")
    assert bytes_in(shelf.folder) == before


def test_an_older_store_is_migrated_after_a_backup_that_forgetting_removes(shelf, monkeypatch):
    shelf.say("My dog is called Biscuit.")
    monkeypatch.setattr(store, "MIGRATIONS", [*store.MIGRATIONS, "ALTER TABLE records ADD COLUMN mood"])
    shelf.reopen()
    assert shelf.library.store.query("SELECT count(*), count(mood) FROM records") == [(2, 0)]
    with closing(sqlite3.connect(shelf.folder / "memory.db.v1.bak")) as db:
        assert db.execute("SELECT count(*), user_version FROM records, pragma_user_version").fetchone() == (2, 1)
    shelf.say("Forget my dog's name.")
    assert b"biscuit" not in bytes_in(shelf.folder)
