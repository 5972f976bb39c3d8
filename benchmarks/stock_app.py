"""The stock Reachy Mini conversation app on the simulated daemon: spoken exchanges, and its time to first audio."""

import argparse
import asyncio
import base64
import json
import math
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import harness
import voice_latency
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed
from websockets.sync import client as sync_client
from websockets.sync import server as sync_server

from indwell.audio import from_pcm

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.reachy import Daemon, simulated
from support.recordings import spoken

RATE = 16_000
ERRANDS = [
    "What is your name?",
    "My sister is called Miriam.",
    "Could you please look to your left?",
    "Don't look right.",
    "Turn your head to the right.",
    "Look straight ahead.",
    "What do you see?",
    "Do a little dance.",
]
AFTER_RECONNECTING = ["What is my sister called?"]


class Tap:
    """Stands between the app and Indwell, and notes when each packet of a reply reaches the app."""

    def __init__(self, server: harness.Server, token: str) -> None:
        self.reply = voice_latency.Reply()
        self._upstream = f"{server.realtime_url}?token={token}"
        listener = sync_server.serve(self._relay, "127.0.0.1", 0, compression=None, max_size=None)
        self.url = f"ws://127.0.0.1:{listener.socket.getsockname()[1]}/v1/realtime"
        threading.Thread(target=listener.serve_forever, daemon=True).start()

    def _relay(self, app: sync_server.ServerConnection) -> None:
        def down() -> None:
            with suppress(ConnectionClosed):
                for message in indwell:
                    app.send(message)
                    if (event := json.loads(message))["type"] == "response.output_audio.delta":
                        self.reply.play(from_pcm(base64.b64decode(event["delta"])), time.perf_counter())

        with sync_client.connect(self._upstream, proxy=None) as indwell, suppress(ConnectionClosed):
            threading.Thread(target=down, daemon=True).start()
            for message in app:
                indwell.send(message)


@contextmanager
def stock_app(python: Path, daemon: Daemon, server: harness.Server, tap: Tap, picture: Path) -> Iterator[str]:
    """The address of its microphone and speaker, once it has connected."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"HF_REALTIME_CONNECTION_MODE": "local", "HF_REALTIME_WS_URL": tap.url}
    settings |= {"HOME": str(daemon.log.parent), "HF_HUB_OFFLINE": "1", "REACHY_MINI_TELEMETRY": "0"}
    command = [python, Path(__file__).with_name("stock_app_media.py"), str(daemon.port), str(port), picture]
    with (
        (log := daemon.log.with_name("app.log")).open("wb") as output,
        subprocess.Popen(command, env=settings, cwd=log.parent, stdout=output, stderr=output) as app,
        server.client() as http,
    ):
        try:
            while not http.get("/api/bodies/reachy").json()["connected"]:
                if app.poll() is not None:
                    raise SystemExit(f"The app ended:\n{log.read_text()[-3000:]}")
                time.sleep(0.2)
            time.sleep(8)  # Its greeting.
            yield f"ws://127.0.0.1:{port}"
        finally:
            app.kill()
            for line in log.read_text().splitlines():
                if "Used tool" in line or "ERROR" in line:
                    print(" ", line[line.find("|") :][:160])
            while http.get("/api/bodies/reachy").json()["connected"]:
                time.sleep(0.1)


async def converse(
    url: str, clips: list[Path], server: harness.Server, daemon: Daemon, tap: Tap
) -> list[dict[str, Any]]:
    async def watch_head() -> None:
        while True:
            yaws.append(round(math.degrees((await asyncio.to_thread(daemon.state))["head_pose"]["yaw"])))
            await asyncio.sleep(0.25)

    turns, yaws = [], [0]
    async with connect(url, additional_headers={"Authorization": f"Bearer {harness.TOKEN}"}, max_size=None) as link:
        pcm = {"format": {"type": "audio/pcm", "rate": RATE}}
        await link.send(json.dumps({"type": "session.update", "session": {"audio": {"input": pcm, "output": pcm}}}))
        listening = asyncio.create_task((caller := voice_latency.Caller(link)).listen())
        watching = asyncio.create_task(watch_head())
        with server.client() as http:
            for clip in clips:
                tap.reply, yaws = voice_latency.Reply(), [0]
                # A description comes some seconds after its holding line.
                with patch.object(voice_latency, "QUIET_AFTER_REPLY_S", 15 if "you see" in clip.stem else 2.5):
                    turn = await caller.turn(clip)
                messages = http.get("/api/conversation").json()["messages"]
                asked = max(index for index, message in enumerate(messages) if message["role"] == "user")
                turn |= {"heard": messages[asked]["text"], "said": [each["text"] for each in messages[asked + 1 :]]}
                if tap.reply.first_audible and caller.reply.first_audible:
                    in_app_ms = 1000 * (caller.reply.first_audible - tap.reply.first_audible)
                    turn["socket_ms"] = round(turn["first_ms"] - in_app_ms)
                turns.append(turn | {"yaw": max(yaws, key=abs)})
                print(json.dumps(turns[-1], ensure_ascii=False), flush=True)
        listening.cancel()
        watching.cancel()
    return turns


def recorded(texts: list[str], folder: str) -> list[Path]:
    paths = [Path(folder) / f"{text.strip('?.')}.wav" for text in texts]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(spoken(text).wav())
    return paths


def median_ms(turns: list[dict[str, Any]], key: str = "first_ms") -> float:
    return statistics.median(turn.get(key) or math.inf for turn in turns[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="of the environment in which the app is installed")
    parser.add_argument("clips", type=Path, help="a folder of recordings, one utterance each; the first is a warm-up")
    parser.add_argument("picture", type=Path, help="a JPEG, which its camera shows")
    arguments = parser.parse_args()
    clips = harness.clips_in(arguments.clips)
    with (
        patch.multiple(voice_latency, RATE=RATE, FRAME=RATE // 50),
        tempfile.TemporaryDirectory() as folder,
        simulated() as daemon,
        harness.indwell() as server,
        server.client() as http,
    ):
        errands, recall = recorded(ERRANDS, folder), recorded(AFTER_RECONNECTING, folder)
        http.post("/api/bodies", json={"kind": "reachy-app", "id": "reachy"})
        tap = Tap(server, http.post("/api/bodies/reachy/token").json()["token"])
        bare = asyncio.run(converse(server.realtime_url, clips, server, daemon, tap))
        http.delete("/api/conversation")
        with stock_app(arguments.python, daemon, server, tap, arguments.picture.resolve()) as room:
            through_app = asyncio.run(converse(room, clips + errands, server, daemon, tap))
        http.delete("/api/conversation")
        with stock_app(arguments.python, daemon, server, tap, arguments.picture.resolve()) as room:
            through_app += asyncio.run(converse(room, recall, server, daemon, tap))
    answered = sum(bool(turn["first_ms"] and not turn["cut_in"]) for turn in through_app)
    print(f"{answered} of {len(through_app)} exchanges through the app were answered")
    print(f"first audio p50 of a bare client: {(bare_ms := median_ms(bare)):.0f} ms")
    for place, key in (("socket", "socket_ms"), ("speaker", "first_ms")):
        print(f"at the app's {place}: {(ms := median_ms(through_app[: len(clips)], key)):.0f} ms, {ms / bare_ms:.2f}x")


if __name__ == "__main__":
    main()
