"""The real process, on the devices of a real sound server."""

import asyncio
import io
import json
import subprocess
import threading
from contextlib import contextmanager, suppress
from queue import Queue
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from PIL import Image
from support.recordings import recording
from support.servers import TOKEN, eventually
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from indwell.cli.local_audio import keep_listening
from indwell.home import Home
from indwell.settings import Settings

DEVICES = ("--microphone", "monitor of air", "--speaker", "desk")


@contextmanager
def stand_in(refuse=lambda connection, request: None):
    """A server that takes all audio, and hands each connection to the test."""
    connections = {"/v1/realtime": Queue(), "/api/cameras/feed": Queue()}

    def handle(socket):
        socket.received = Queue()
        connections[socket.request.path.partition("?")[0]].put(socket)
        with suppress(ConnectionClosed):
            for message in socket:
                socket.received.put(message)
                if isinstance(message, str) and "session.update" in message:
                    socket.send('{"type": "session.updated"}')

    with serve(handle, "127.0.0.1", 0, process_request=refuse) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}", *connections.values()


@pytest.fixture
def files(tmp_path):
    soundfile.write(tmp_path / "in.wav", np.zeros(160), 16_000)
    return "--microphone", f"file:{tmp_path / 'in.wav'}", "--speaker", f"file:{tmp_path / 'out.wav'}"


@pytest.mark.models
def test_a_spoken_turn_is_answered_on_the_chosen_speaker(server, sound, start_relay, tmp_path):
    def answered():
        """A busy machine can garble the question, so it is asked until it is understood."""
        subprocess.run(["paplay", "-d", "Air", tmp_path / "question.wav"], check=True, timeout=120)
        with suppress(AssertionError):
            return eventually(lambda: any((tmp_path / "answer").read_bytes()), 60)

    (tmp_path / "question.wav").write_bytes(recording(0.5, "Hello there, how are you today?", 1).wav())
    start_relay(server.url, *DEVICES).until("Connected")
    with (tmp_path / "answer").open("wb") as answer:
        listening = subprocess.Popen(["parec", "-d", "Desk.monitor", "--latency-msec=50"], stdout=answer)
    try:
        eventually(answered, 300)
    finally:
        listening.kill()
        listening.wait()
    assert server.http.get("/api/conversation").json()["messages"][0]["role"] == "user"


async def test_local_devices_report_their_faults_heal_and_never_move(sound, tmp_path, capsys):
    async def until(condition):
        await asyncio.to_thread(eventually, condition)

    def reported(words):
        return any(words in fault for fault in list(companion.door_faults.values()))

    audio = {"enabled": True, "microphone": "monitor of air", "speaker": "desk", "body": "desk-unit"}
    companion = SimpleNamespace(settings=Settings(audio=audio), home=Home(tmp_path), door_faults={})
    with stand_in() as (url, calls, _):
        listening = asyncio.create_task(keep_listening(companion, url, TOKEN))
        try:
            await until(lambda: reported("gives only zeros"))
            request = calls.get_nowait().request
            assert (request.headers["Authorization"], request.path[-14:]) == (f"Bearer {TOKEN}", "body=desk-unit")
            assert sound.playing_on() == {"Desk"}
            sound.unplug("Desk")
            assert "Laptop" not in sound.playing_on()
            await until(lambda: reported("'Desk' is gone"))
            assert not sound.playing_on()
            sound.plug("Desk")
            await until(lambda: not reported("is gone") and sound.playing_on() == {"Desk"})
        finally:
            listening.cancel()
            await asyncio.wait([listening])
    await until(lambda: not sound.playing_on())
    assert capsys.readouterr().err.count("gives only zeros") == 1


def test_a_server_that_is_away_is_reported_once_and_a_revoked_token_ends_the_relay(start_relay, files, tmp_path):
    statuses = [None, 503, None, 401]

    def refuse(connection, request):
        return connection.respond(status, "") if (status := statuses.pop(0)) else None

    with stand_in(refuse) as (url, calls, _):
        relay = start_relay(url, *files)
        for times in (1, 2):
            relay.until("Connected", times)
            assert relay.said("does not answer") == times - 1
            call = calls.get(timeout=60)
            eventually(lambda call=call: call.received.qsize() > 2)
            call.close()
        relay.until("does not know this token")
        assert relay.process.wait(60) == 1
    written = (tmp_path / "out.wav").read_bytes()
    assert soundfile.info(tmp_path / "out.wav").samplerate == 16_000
    start_relay(url, *files).until("exists already")
    assert (tmp_path / "out.wav").read_bytes() == written


def test_the_token_follows_no_redirect(start_relay, files):
    paths = []

    def refuse(connection, request):
        paths.append(request.path)
        response = connection.respond(302, "")
        response.headers["Location"] = "/elsewhere"
        return response

    with stand_in(refuse) as (url, _, _):
        start_relay(url, *files).until("HTTP 302")
    assert paths == ["/v1/realtime?extensions=indwell"]


def test_frames_flow_only_on_request_and_a_camera_fault_heals(start_relay, files, tmp_path):
    def until(wanted):
        while not wanted(message := feed.received.get(timeout=60)):
            pass
        return message

    Image.new("RGB", (8, 8)).save(jpeg := io.BytesIO(), "JPEG")
    (picture := tmp_path / "view.jpg").write_bytes(jpeg.getvalue())
    with stand_in() as (url, calls, feeds):
        relay = start_relay(url, *files, "--camera", f"file:{picture}", "--camera-name", "porch")
        feed, call = feeds.get(timeout=120), calls.get(timeout=60)
        eventually(lambda: call.received.qsize() > 10)
        assert feed.request.path.endswith("?name=porch")
        assert feed.received.empty()
        feed.send('{"per_second": 10}')
        assert feed.received.get(timeout=60) == jpeg.getvalue()
        picture.rename(tmp_path / "away")
        assert "view.jpg" in json.loads(until(lambda message: isinstance(message, str)))["fault"]
        (tmp_path / "away").rename(picture)
        assert until(lambda message: isinstance(message, bytes)) == jpeg.getvalue()
        relay.process.terminate()
        assert relay.process.wait(60) == 0
