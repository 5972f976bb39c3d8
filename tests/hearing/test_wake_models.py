"""Installing wake models, and the real one at work."""

import json
import struct
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.realtime import realtime
from support.recordings import recording
from support.servers import run_indwell

from indwell.errors import BadInput, Unavailable
from indwell.hearing.wake import sources
from indwell.hearing.wake.detector import write_out
from indwell.hearing.wake.manifest import parse_manifest
from indwell.hearing.wake.service import Wake
from indwell.home import Home
from indwell.settings import load_settings


@pytest.fixture
def jarvis():
    return sources.from_package("hey_jarvis")


def started():
    return Wake(home := Home(), load_settings(home.config).wake)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda content: content[:9000], "damaged"),
        (lambda content: b"<html>Sign in</html>", "damaged"),
        (lambda content: content.replace(struct.pack("<4i", 3, 1, 3, 40), struct.pack("<4i", 3, 3, 1, 40)), "3, 1, 40"),
    ],
)
async def test_a_malformed_model_is_refused_without_harm(jarvis, damage, complaint):
    with pytest.raises(BadInput, match=complaint):
        await started().install(replace(jarvis, content=damage(jarvis.content)))
    with pytest.raises(BadInput, match="not installed"):
        started().use("hey_jarvis")
    assert started().word is None


async def test_either_hash_must_match(jarvis):
    with pytest.raises(BadInput, match=jarvis.sha256):
        await started().install(jarvis, "0" * 64)
    with pytest.raises(BadInput, match=jarvis.sha256):
        await started().install(replace(jarvis, manifest=jarvis.manifest.model_copy(update={"sha256": "0" * 64})))


@pytest.mark.parametrize(
    "change",
    [{"version": 1}, {"type": "open"}, {"wake_word": "!"}, {"wake_word": "Name"}, {"model": ".."}, {"micro": {}}],
)
def test_a_manifest_is_told_what_is_wrong(jarvis, change):
    with pytest.raises(BadInput, match=f"version 2. {next(iter(change))}"):
        parse_manifest(json.dumps(jarvis.manifest.model_dump() | change), "It")


def test_a_manifest_reaches_only_the_files_beside_it(jarvis):
    fields = jarvis.manifest.model_dump() | {"model": "../../other.tflite", "wake_word": "../../Hey"}
    manifest = parse_manifest(json.dumps(fields), "It")
    assert (manifest.model, manifest.id) == ("other.tflite", "hey")


async def test_a_model_damaged_later_fails_closed_until_it_is_installed_again(jarvis):
    started().shelf.put(jarvis)
    started().use("hey_jarvis")
    (Home().folder / "wake" / "hey_jarvis.tflite").write_bytes(jarvis.content[:-1])
    wake = started()
    assert wake.word.detector is None and "hey_jarvis is damaged" in wake.notices[0]
    await wake.install(jarvis)
    assert wake.word.detector and not wake.notices
    with pytest.raises(BadInput, match="--replace"):
        await wake.install(replace(jarvis, content=sources.from_package("alexa").content))
    with pytest.raises(BadInput, match="in use"):
        wake.remove("hey_jarvis")
    wake.shelf.remove("hey_jarvis")
    assert "not installed" in started().notices[0]


async def test_a_download_needs_a_hash(jarvis, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    write_out(jarvis, tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/manifest.json"
        try:
            assert await sources.from_address(url, jarvis.sha256) == jarvis
            with pytest.raises(BadInput, match=f"{jarvis.sha256}.*--sha256"):
                await sources.from_address(url, None)
            with pytest.raises(Unavailable, match="404"):
                await sources.from_address(f"{url}x", jarvis.sha256)
        finally:
            site.shutdown()


@pytest.mark.models
def test_the_real_model_lets_through_only_what_follows_it(server, jarvis, tmp_path):
    sound = recording(1, "The key is under the garden stone.", 1, "Hey Jarvis, what time is it?", 1)
    installed = run_indwell(server.home, "wake", "install", write_out(jarvis, tmp_path).parent)
    assert jarvis.sha256 in installed.stdout, installed.stderr
    try:
        assert server.http.put("/api/wake", json={"word": "Hey_Jarvis"}).json()["phrase"] == "Hey Jarvis"
        assert len(server.http.post("/api/wake/test", content=sound.wav()).json()["wakes_at_s"]) == 1
        with realtime(server) as client:
            client.update(audio={"input": {"turn_detection": {"type": "server_vad", "create_response": False}}})
            client.say(sound)
            heard = client.until("conversation.item.input_audio_transcription.completed").transcript.lower()
            assert heard and "vis" not in heard and "stone" not in heard
            assert client.of("input_audio_buffer.speech_started")[0].audio_start_ms > 3000
    finally:
        server.http.delete("/api/wake").raise_for_status()
        server.http.delete("/api/wake/models/hey_jarvis").raise_for_status()
