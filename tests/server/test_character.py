"""Switching, editing and trying characters on the running server."""

import shutil

import pytest
from support.servers import run_indwell

from indwell.packs import BUNDLED

MANIFEST = 'schema_version = 1\ncharacter = { id = "moss", name = "Moss" }\nfiles = { en = "moss.md" }\n'


@pytest.fixture
def packs(scripted):
    (folder := scripted.home / "packs").mkdir(exist_ok=True)
    yield folder
    scripted.http.put("/api/character", json={"id": "wren"}).raise_for_status()
    shutil.rmtree(folder)


@pytest.fixture
def prompt(scripted, llm):
    def prompt(text="Nice day."):
        scripted.http.post("/api/turns", json={"text": text}).raise_for_status()
        return str(llm.requests[-1]["messages"])

    return prompt


def test_a_switch_takes_effect_on_the_next_turn_and_is_kept(scripted, packs, prompt):
    assert "Wren" in prompt("The parcel came.")
    assert run_indwell(scripted.home, "pack", "use", "ballast").returncode == 0
    asked = prompt()
    assert (
        "Ballast" in asked and "[grumpy]" in asked and not any(old in asked for old in ("Wren", "parcel", "[amused]"))
    )
    assert scripted.http.get("/api/character").json()["avatar"]["type"] == "sprites"
    assert "john" in scripted.model("voice")["name"] and '"ballast"' in (scripted.home / "config.toml").read_text()
    assert scripted.http.put("/api/character", json={"id": "nobody"}).status_code == 404
    scripted.http.put("/api/character", json={"id": "wren"})
    assert "parcel" in (asked := prompt()) and "Ballast" not in asked


def test_edits_reload_and_a_broken_one_leaves_the_last_good_pack_in_use(scripted, packs, prompt):
    (folder := packs / "moss").mkdir()
    (folder / "pack.toml").write_text(MANIFEST)
    (folder / "moss.md").write_text("You are Moss, a stone.")
    scripted.http.put("/api/character", json={"id": "moss"}).raise_for_status()
    assert "a stone" in prompt("The parcel came.")
    (folder / "moss.md").write_text("You are Moss, a toadstool.")
    assert "toadstool" in (asked := prompt()) and "parcel" in asked
    (folder / "pack.toml").write_text("[character")
    assert "toadstool" in prompt() and "not in use" in str(scripted.http.get("/api/status").json()["notices"])
    (folder / "pack.toml").write_text(MANIFEST.replace('"Moss"', '"Lichen"'))
    prompt()
    status = scripted.http.get("/api/status").json()
    assert status["character"] == "Lichen" and "not in use" not in str(status["notices"])


def test_the_users_copy_takes_the_place_of_the_bundled_pack_in_use(packs, prompt):
    assert "teapot" not in prompt()
    shutil.copytree(BUNDLED / "wren", packs / "wren")
    (packs / "wren" / "character.en.md").write_text("You are Wren, a teapot.")
    assert "teapot" in prompt()


def test_trying_a_pack_reads_no_memory_and_keeps_nothing(scripted, llm):
    scripted.http.post("/api/turns", json={"text": "The parcel came."})
    before = scripted.http.get("/api/conversation").json()
    greeting = scripted.http.post("/api/packs/ballast/try", json={"speak": True}).json()
    assert greeting["shown"] and greeting["audio"] and greeting["visemes"]
    messages = [{"role": "assistant", "text": greeting["shown"]}, {"role": "user", "text": "Nice day."}]
    assert scripted.http.post("/api/packs/ballast/try", json={"messages": messages}).json()["shown"] == llm.reply
    assert "Ballast" in (asked := str(llm.requests[-1])) and "parcel" not in asked
    assert scripted.http.get("/api/conversation").json() == before
