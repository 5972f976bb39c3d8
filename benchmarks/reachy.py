"""How evenly targets reach a Reachy Mini's daemon, and whether it can take them all, with everything going on at once.

The daemon is the real one, simulated. Replies and their speech come from the tiny tier. The face is made up inside the
server, so no face detector is running.
"""

import argparse
import asyncio
import gc
import itertools
import json
import math
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import harness
import httpx
import numpy as np
import psutil
from bodies import client_of, report
from websockets.asyncio.client import connect

from indwell import cli
from indwell.bodies.body import Bearing
from indwell.bodies.reachy.mix import MAX_STEP
from indwell.bodies.reachy.moves import EMOTIONS
from indwell.bodies.reachy.robot import Reachy
from indwell.bodies.service import KINDS
from indwell.tasks import together

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.reachy import Daemon, Tap, simulated, unreachable

TOPICS = ("the history of Rome", "how bees live", "the moon", "baking bread", "volcanoes", "the first trains")
REPLY_S = 5
"""A reply is cut off after this, when it would be written and only being played."""


class Watching(Reachy):
    """Sees a face that wanders about, five times a second."""

    async def run(self) -> None:
        await together(super().run(), self._watch())

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(0.2)
            now = asyncio.get_running_loop().time()
            if pose := self.report()["pose"]:
                self.gaze(
                    Bearing((pose["yaw"] - 60 * math.sin(now / 2)) / 55, (25 * math.sin(now) - pose["pitch"]) / 55, now)
                )


async def do(client: httpx.AsyncClient, name: str, **args: str) -> str:
    asked = (await client.post("/api/bodies/mini/actions", json={"name": name, "args": args})).raise_for_status().json()
    while (state := (await client.get(f"/api/actions/{asked['id']}")).json()["state"]) in ("queued", "running"):
        await asyncio.sleep(0.1)
    return state


async def keep_feeling(client: httpx.AsyncClient, states: list[str]) -> None:
    for emotion in itertools.cycle(EMOTIONS):
        states.append(await do(client, "emotion", emotion=emotion))


async def keep_talking(server: harness.Server, chunks: list[float]) -> None:
    headers = {"Authorization": f"Bearer {harness.TOKEN}"}
    for topic in itertools.cycle(TOPICS):
        async with connect(server.realtime_url, additional_headers=headers, proxy=None, max_size=None) as socket:
            content = [{"type": "input_text", "text": f"Tell me all about {topic}."}]
            item = {"type": "message", "role": "user", "content": content}
            await socket.send(json.dumps({"type": "conversation.item.create", "item": item}))
            await socket.send(json.dumps({"type": "response.create"}))
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as cut:
                    while (kind := json.loads(await socket.recv())["type"]) != "response.done":
                        if kind == "response.output_audio.delta":
                            chunks.append(time.monotonic())
                            cut.reschedule(cut.when() or asyncio.get_running_loop().time() + REPLY_S)


async def gaps_during(name: str, seconds: float, server: harness.Server, tap: Tap) -> None:
    process, since = psutil.Process(server.process.pid), len(tap.messages)
    process.cpu_percent(), psutil.cpu_percent()
    await asyncio.sleep(seconds)
    report(f"tick gap, {name}", np.diff([at for at, _ in tap.messages[since:]]).tolist())
    print(f"  the server used {process.cpu_percent():.1f}% of a core; all cores were {psutil.cpu_percent():.0f}% busy")


async def measure(server: harness.Server, daemon: Daemon, tap: Tap, seconds: float) -> None:
    async with client_of(server) as client:
        (await client.post("/api/bodies", json={"kind": "reachy", "id": "mini", "url": tap.url})).raise_for_status()
        while not tap.messages:
            await asyncio.sleep(0.1)
        await do(client, "ignore_face")
        await gaps_during("breathing", min(seconds, 10), server, tap)
        await do(client, "follow_face")
        states, chunks, logged = [], [], len(daemon.log.read_text())
        busy = [asyncio.create_task(work) for work in (keep_feeling(client, states), keep_talking(server, chunks))]
        while not (chunks or busy[1].done()):
            await asyncio.sleep(0.1)
        await gaps_during("gaze, emotion and speech during replies", seconds, server, tap)
        [body] = (await client.get("/api/bodies")).json()
        print(f"  p99 of the last minute, as the writer saw it: {body['state']['tick_p99_ms']} ms")
        for task in busy:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
    targets = tap.targets()
    complaints = [line for line in daemon.log.read_text()[logged:].splitlines() if " - INFO - " not in line]
    print(f"{states.count('completed')} of {len(states)} emotions completed; {len(chunks)} chunks of speech")
    print(
        f"{len(targets)} targets: {sum(not pose.in_range for pose in targets)} out of range,",
        f"{sum(a.distance(b, MAX_STEP) > 1.001 for a, b in itertools.pairwise(targets))} too fast,",
        f"{len(unreachable(daemon.python, targets))} unreachable; {len(complaints)} complaints in the daemon's log",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--physics", action="store_true", help="simulate with MuJoCo")
    given = parser.parse_args()
    command = [sys.executable, __file__, "serve", "--no-browser", "--tier", "tiny", "--robot-port", "0"]
    with (
        tempfile.TemporaryDirectory() as home,
        simulated(physics=given.physics) as daemon,
        Tap(daemon) as tap,
        harness.server(command, "/healthz", {"INDWELL_HOME": home, "INDWELL_TOKEN": harness.TOKEN}) as server,
    ):
        # This process times the arrivals, and its own pauses are not the server's.
        gc.freeze()
        sys.setswitchinterval(0.001)
        asyncio.run(measure(server, daemon, tap, given.seconds))


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        KINDS["reachy"] = Watching
        cli.main()
    else:
        main()
