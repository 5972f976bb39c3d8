"""Memory and profiles through the real server and the real commands."""

import json
import stat
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from support.memories import bytes_in
from support.recordings import recording
from support.servers import run_indwell, serve

pytestmark = pytest.mark.models


def say(http, text):
    return http.post("/api/turns", json={"text": text}).raise_for_status().json()


def found(http, query):
    return [hit["text"] for hit in http.get("/api/memory/search", params={"q": query}).raise_for_status().json()]


def indwell(home, *arguments):
    result = run_indwell(home, *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_tell_restart_ask_and_forget_with_the_real_model(tmp_path):
    with serve(tmp_path) as server:
        say(server.http, "My dog is called Zanzibar.")
    with serve(tmp_path) as server:
        assert server.http.get("/api/conversation").json()["messages"][0]["text"] == "My dog is called Zanzibar."
        server.http.delete("/api/conversation")
        answer = say(server.http, "What is my dog's name?")
        assert "Zanzibar" in answer["said"] and answer["memories"][0]["text"] == "My dog is called Zanzibar."
        assert say(server.http, "What is my cat's name?")["said"].startswith("I don't know.")
        say(server.http, "Forget my dog's name.")
        assert "Zanzibar" not in server.http.get("/api/conversation").text
        assert b"zanzibar" not in bytes_in(tmp_path)


def test_profiles_guests_and_unplugged_drives(tmp_path):
    home, drive = tmp_path / "home", tmp_path / "drive"
    indwell(home, "profile", "add", "anna", "--name", "Anna", "--folder", drive)
    with serve(home) as server:
        token = indwell(home, "token", "--profile", "anna").strip()
        with httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as anna:
            say(anna, "Remember that my dog is called Zanzibar.")
            assert "Anna" in say(anna, "What is my name?")["said"]
            assert found(server.http, "dog") == [] and b"zanzibar" not in bytes_in(home)
            assert anna.get("/api/status", headers={"Authorization": "Bearer default" + token[4:]}).status_code == 401
            if sys.platform != "win32":
                assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [drive, *drive.rglob("*")])

            indwell(home, "profile", "set", "--mode", "guest", "--profile", "anna")
            assert anna.get("/api/conversation").json()["messages"] == []
            assert "Zanzibar" not in say(anna, "What is my dog called?")["said"]
            assert "guest mode" in say(anna, "Remember that I am a quokka.")["said"]
            say(anna, "My cat is called Quokka.")
            assert "Quokka" in say(anna, "What is my cat called?")["said"]
            closed = [anna.get(path) for path in ("/api/memory", "/api/tasks", "/api/backup", "/api/memory/export")]
            closed.append(anna.patch("/api/profile", json={"mode": "companion"}))
            assert {response.status_code for response in closed} == {403}
            indwell(home, "profile", "set", "--mode", "companion", "--profile", "anna")
            assert "Zanzibar" in say(anna, "What is my dog called?")["said"]
            assert b"quokka" not in bytes_in(tmp_path)

            drive.rename(tmp_path / "unplugged")
            assert "Connect its drive" in anna.post("/api/turns", json={"text": "Hello"}).json()["error"]["message"]
            assert not drive.exists()
            (tmp_path / "unplugged").rename(drive)
            assert "Zanzibar" in found(anna, "dog")[0]
    drive.rename(tmp_path / "unplugged")
    assert "Connect its drive" in run_indwell(home, "memory", "search", "dog", "--profile", "anna").stderr


def test_the_commands_without_a_server(tmp_path):
    home, notes = tmp_path / "home", tmp_path / "notes"
    notes.mkdir()
    (notes / "a.jsonl").write_text('{"id": "D1:3", "speaker": "Anna", "time": "2023-05-08T13:56:00", "text": "I row."}')
    (notes / "b.jsonl").write_text('{"text": "Fine."}\n{"text": ')
    assert "b.jsonl, line 2" in run_indwell(home, "memory", "import", notes).stderr
    (notes / "b.jsonl").rename(notes / "b.wav")
    assert "b.wav: " in run_indwell(home, "memory", "import", notes).stderr
    (notes / "b.wav").unlink()
    assert indwell(home, "memory", "import", notes, "--json")["added"] == 1
    [hit] = indwell(home, "memory", "search", "boats", "--json")
    assert (hit["id"], hit["speaker"], hit["time"], hit["text"]) == ("D1:3", "Anna", "2023-05-08T13:56:00", "I row.")
    indwell(home, "task", "add", "Buy stamps")
    indwell(home, "task", "done", "stamps")
    indwell(home, "profile", "set", "--name", "Sam")
    indwell(home, "backup", tmp_path / "backup.zip")
    indwell(home, "memory", "forget", "D1:3")
    assert indwell(home, "restore", tmp_path / "backup.zip", "--json")["forgotten"] == 1
    indwell(other := tmp_path / "other", "restore", tmp_path / "backup.zip")
    assert [json.loads(line)["kind"] for line in indwell(other, "memory", "export").splitlines()] == ["turn", "done"]
    assert indwell(other, "profile", "list", "--json")[0]["name"] == "Sam"


def test_broken_settings_in_a_merge_do_not_close_the_profile(tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "profile.toml").write_text("name = Sam")
    assert "nothing was restored" in run_indwell(tmp_path / "home", "memory", "merge", other).stderr
    assert indwell(tmp_path / "home", "profile", "list", "--json")[0]["problem"] is None


def test_a_recording_is_imported_with_progress_and_only_once(server):
    sound = recording(1, "The spare bicycle is in the garden shed.", 30, "The ladder is behind the garage.", 1)
    request = {"params": {"name": "memo.wav", "progress": True}, "content": sound.wav()}
    first, again = ([*map(json.loads, server.http.post("/api/memory/import", **request).iter_lines())] for _ in "12")
    assert first[0]["stage"] == "listening" and (first[-1]["added"], again[-1]["added"]) == (2, 0)
    assert "garage" in found(server.http, "Where is the ladder?")[0]


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a way to limit another process's files")
def test_a_full_disk_is_explained_and_harms_nothing(tmp_path):
    with serve(tmp_path) as server:
        server.http.post("/api/memory", json={"text": "My dog is called Biscuit."}).raise_for_status()
        facts = tmp_path / "profiles/default/vault/Facts.md"
        before, process = facts.read_bytes(), psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_FSIZE, (len(before) + 10, psutil.RLIM_INFINITY))
        refusal = server.http.post("/api/memory", json={"text": "My cat is called Mog."})
        assert refusal.status_code == 507 and "is full" in refusal.json()["error"]["message"]
        answer = say(server.http, "What is my dog called?")
        assert "Biscuit" in answer["said"] and "free space" in answer["unsaved"].lower().replace("some ", "")
        assert "did not work" in say(server.http, "Remember that I like tea.")["said"]
        assert facts.read_bytes() == before
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        server.http.post("/api/memory", json={"text": "My cat is called Mog."}).raise_for_status()
        assert sorted(found(server.http, "pets")) == ["My cat is called Mog.", "My dog is called Biscuit."]


def test_kills_lose_and_double_nothing():
    script = Path(__file__).parents[2] / "benchmarks/kills.py"
    result = subprocess.run([sys.executable, script, "--kills", "5"], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
