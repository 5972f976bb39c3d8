import json
import os
import stat
import subprocess
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pack_folders import FILES, MANIFEST, picture, write_pack, zipped
from support.servers import run_indwell

from indwell.errors import BadInput
from indwell.packs import Library
from indwell.packs.contents import MIB
from indwell.packs.installing import Installer

LINK = zipfile.ZipInfo("link.md")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16


@pytest.fixture
def installer(tmp_path):
    return Installer(Library(tmp_path / "packs"))


@pytest.fixture
def install_zip(installer, tmp_path):
    def install(entries):
        (tmp_path / "sent.zip").write_bytes(zipped(entries))
        return installer.install(str(tmp_path / "sent.zip"))

    return install


@pytest.mark.parametrize("top", ["", "Moss v2/", "moss\\", "a/b/"])
def test_a_zip_installs_only_its_data(install_zip, top):
    extras = {"run.py": "", ".source.json": "{}", "sprites\\neutral.png": picture()}
    outcome = install_zip({top + name: text for name, text in (FILES | extras).items()} | {"__MACOSX/._x": ""})
    assert {path.name for path in outcome.folder.rglob("[!.]*.*")} == {"pack.toml", "moss.md", "neutral.png"}
    assert "run.py" in outcome.notes[0]


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        (lambda: {"../out.md": ""}, "outside its folder"),
        (lambda: {"C:\\out.exe": ""}, "outside its folder"),
        (lambda: {LINK: "moss.md"}, "link"),
        (lambda: {"big.vrm": bytes(40 * MIB)}, "zip bomb"),
        (lambda: {"m.vrm": "not a model"}, "not a VRM"),
        (lambda: {"portrait.png": picture((99, 99))[:45]}, "damaged"),
        (lambda: {"portrait.png": picture((6000, 6000), mode="1")}, "too many pixels"),
        (lambda: {"moss.md/x.md": ""}, "damaged"),
        (lambda: {"pack.toml": "["}, "not valid TOML"),
    ],
)
def test_a_refused_zip_leaves_nothing(install_zip, tmp_path, entries, words):
    with pytest.raises(BadInput, match=words):
        install_zip(FILES | entries())
    assert not list((tmp_path / "packs").iterdir())


@given(place=st.integers(0, 400), byte=st.integers(0, 255))
def test_a_damaged_zip_is_installed_or_refused(tmp_path_factory, place, byte):
    folder, content = tmp_path_factory.mktemp("zip"), bytearray(zipped(FILES))
    content[place % len(content)] = byte
    (folder / "sent.zip").write_bytes(content)
    with suppress(BadInput):
        Installer(Library(folder / "packs")).install(str(folder / "sent.zip"))


def test_an_oversized_rig_or_an_outward_link_in_a_folder(installer, tmp_path):
    source = write_pack(tmp_path / "source")
    with (source / "m.vrm").open("wb") as file:
        file.truncate(65 * MIB)
    with pytest.raises(BadInput, match="larger than 64 MiB"):
        installer.install(str(source))
    (source / "notes.md").symlink_to(tmp_path / "private.md")
    with pytest.raises(BadInput, match="outside its folder"):
        installer.install(str(source))


def test_an_update_from_git_keeps_the_users_edits(installer, tmp_path):
    def commit(persona):
        write_pack(tmp_path / "source", files={"moss.md": persona})
        git = ["git", "-C", tmp_path / "source", "-c", "user.name=A", "-c", "user.email=a@example.invalid"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", persona]):
            subprocess.run([*git, *arguments], check=True, capture_output=True)

    commit("First.")
    folder = installer.install((tmp_path / "source").as_uri(), pack_id="fern").folder
    (folder / "moss.md").write_text("Mine.")
    assert not installer.update(installer.library.get("fern")).changed
    commit("Second.")
    outcome = installer.update(installer.library.get("fern"))
    assert installer.library.get("fern").character("en").persona == "Second."
    assert (outcome.backup / "moss.md").read_text() == "Mine."
    assert "You had edited" in outcome.notes[0]
    with pytest.raises(BadInput, match="Git cannot fetch"):
        installer.install((tmp_path / "nothing").as_uri())
    with pytest.raises(BadInput, match="uses https"):
        installer.install((tmp_path / "source").as_uri(), transports=("https",))


def test_from_one_home_to_a_friends(tmp_path):
    def pack(home, *arguments, fails=False):
        done = run_indwell(tmp_path / home, "pack", *arguments)
        assert (bool(done.returncode), "Traceback" in done.stderr) == (fails, False), done.stderr
        return done.stdout + done.stderr

    pack("mine", "new", 'Dr. "Öl" <b>', "--id", "oil")
    assert "is fine" in pack("mine", "check", "oil")
    pack("mine", "export", "oil", sent := tmp_path / "oil.zip")
    pack("friend", "install", sent)
    listed = json.loads(pack("friend", "list", "--json"))
    assert {"id": "oil", "name": 'Dr. "Öl" <b>', "valid": True, "problems": []} in listed
    assert "--replace" in pack("friend", "install", sent, fails=True)
    assert "pack-backups" in pack("friend", "install", sent, "--replace")
    assert json.loads(pack("friend", "import", sent, "--json"))["id"] == "oil-2"
    (tmp_path / "friend" / "config.toml").write_text('pack = "oil"')
    assert "pack use" in pack("friend", "remove", "oil", fails=True)
    pack("friend", "remove", "oil-2")
    assert "damaged" in pack("mine", "check", write_pack(tmp_path / "a", files={"portrait.png": "x"}))
    assert "\x1b" not in pack("mine", "check", write_pack(tmp_path / "b", MANIFEST + 'de = "/\\u001b"'), fails=True)


@pytest.mark.parametrize("files", [{"big.bin": os.urandom(2 * MIB)}, dict.fromkeys("abcd", os.urandom(MIB // 2))])
def test_a_repository_that_is_too_large_leaves_nothing(installer, tmp_path, monkeypatch, files):
    monkeypatch.setattr("indwell.packs.git.MAX_PACK_BYTES", MIB)
    source = write_pack(tmp_path / "source", files=files)
    git = ["git", "-C", source, "-c", "user.name=A", "-c", "user.email=a@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    with pytest.raises(BadInput, match="holds more than 1 MiB"):
        installer.install(source.as_uri())
    assert not list((tmp_path / "packs").iterdir())


def test_a_new_pack_is_never_hidden_by_its_name(installer):
    assert installer.new("__Moss__").id in [pack.id for pack in installer.library.all()]


@pytest.mark.parametrize(
    ("manifest", "files", "words"),
    [(MANIFEST, {"portrait.png": "x"}, "damaged"), (MANIFEST.replace("moss.md", "self"), {"self": "Hi."}, "Left out")],
)
def test_no_zip_is_written_that_a_friend_could_not_install(tmp_path, manifest, files, words):
    folder = write_pack(tmp_path / "moss", manifest, files)
    assert words in run_indwell(tmp_path / "home", "pack", "export", folder, tmp_path / "moss.zip").stderr
    assert not (tmp_path / "moss.zip").exists()


@pytest.mark.parametrize("command", ["pack check", "pack install", "engine install"])
def test_a_tilde_need_not_name_a_user(tmp_path, command):
    done = run_indwell(tmp_path, *command.split(), "~draft.zip")
    assert done.returncode and "Traceback" not in done.stderr


def test_a_broken_pack_can_be_removed_though_it_is_the_choice(tmp_path):
    write_pack(tmp_path / "packs" / "wren", "[")
    assert run_indwell(tmp_path, "pack", "remove", "wren").returncode == 0
