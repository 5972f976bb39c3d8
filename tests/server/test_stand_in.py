"""Starting when the chosen pack has gone or is broken."""

import pytest
from support.pack_folders import MANIFEST, write_pack
from support.scripted_llm import ScriptedLLM
from support.servers import run_indwell, serve


@pytest.mark.models
def test_the_bundled_wren_stands_in_until_the_pack_is_back(tmp_path):
    (tmp_path / "config.toml").write_text('pack = "moss"')
    write_pack(tmp_path / "packs" / "wren", "[")
    with ScriptedLLM() as llm, serve(tmp_path, "--llm-url", llm.url) as server:

        def notices():
            return str(server.http.get("/api/status").json()["notices"])

        character = server.http.get("/api/character").json()
        assert character["name"] == "Wren" and "Wren stands in for 'moss'" in notices()
        server.http.get(character["avatar"]["url"]).raise_for_status()
        write_pack(tmp_path / "packs" / "moss", MANIFEST)
        server.http.post("/api/turns", json={"text": "Nice day."}).raise_for_status()
        assert "You are Moss." in str(llm.requests[-1]) and "stands in" not in notices()


def test_nobody_stands_in_for_a_pack_that_an_option_names(tmp_path):
    (tmp_path / "config.toml").write_text('pack = "moss"')
    for command in (["serve", "--no-browser", "--port", "0", "--pack", "moss"], ["ask", "Hi", "--pack", "fern"]):
        done = run_indwell(tmp_path, *command)
        assert done.returncode and done.stderr.startswith("There is no pack")


def test_another_pack_can_be_chosen_when_the_chosen_one_is_broken(tmp_path):
    (tmp_path / "config.toml").write_text('pack = "moss"')
    write_pack(tmp_path / "packs" / "moss", "[")
    done = run_indwell(tmp_path, "pack", "use", "wren")
    assert done.returncode == 0 and "not valid TOML" in done.stderr
    assert "wren" in (tmp_path / "config.toml").read_text()
