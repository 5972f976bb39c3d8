"""Kill the server at random moments while it moves a robot, and count at the robot what was repeated or lost.

The server is the real one without its models, forked from a process that has already imported it.
"""

import argparse
import asyncio
import itertools
import json
import multiprocessing
import random
import socket
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import httpx

from indwell.bodies.ainekio.emulator import Emulator, Faults
from indwell.cli.running import running
from indwell.home import Home
from indwell.settings import Settings

LONGEST_LIFE_S = 1.3
"""Long enough to take in recovery and some dozens of movements."""
SETTLE_S = 90
FAULTS = {
    "none": {},
    "links": {"drop_link": 0.15, "late_s": 0.05},
    "replies": {"late": 0.3, "late_s": 0.15, "duplicate": 0.3, "reorder": 0.3, "garbage": 0.1},
}
forks = multiprocessing.get_context("forkserver")
forks.set_forkserver_preload(["indwell.cli.running", "indwell.work.store"])


def serve(folder: Path, port: int, robot_port: int) -> None:
    async def run() -> None:
        async with running(Settings(port=port, robot_port=robot_port, tier="tiny"), Home(folder), (), public=True):
            await asyncio.Event().wait()

    asyncio.run(run())


def free_port() -> int:
    """Below the range that the system hands out, so that no outgoing connection takes it while the server is down."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := random.randrange(10_000, 30_000))):
            return port


def step(number: int) -> dict:
    """A movement that says which one it is."""
    return {"name": "plan", "args": {"frames": [[100, [number % 10_000, number // 10_000, *[9000] * 6]]]}}


class Trial:
    """One home, one robot, and a client that sends each request again until it is answered."""

    def __init__(self, folder: Path, seed: int, faults: Faults) -> None:
        self.dice, self.faults, self.folder = random.Random(seed), faults, folder
        self.ports = free_port(), free_port()
        headers = {"Authorization": f"Bearer {Home(folder).token()}"}
        self.http = httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{self.ports[0]}", headers=headers, timeout=SETTLE_S, trust_env=False
        )
        self.numbers: Iterator[int] = itertools.count()
        self.accepted: list[list[tuple[str, int]]] = []
        self.started: Counter[int] = Counter()
        self.finished: set[int] = set()
        self.moving = self.links_lost = 0
        self.asking = True

    async def run(self, kills: int, requests: int) -> Counter[str]:
        process = await self.start()
        body = await self.insist("POST", "/api/bodies", json={"kind": "ainekio", "id": "rex"})
        robot = Emulator(
            body["url"], "rex", body["token"], pace=8, reconnect_s=0.01, faults=self.faults, on_record=self.see
        )
        body_task, client = asyncio.create_task(robot.run()), asyncio.create_task(self.ask())
        try:
            for _ in range(kills):
                if self.dice.random() < 0.85:  # The rest fall during start-up.
                    await self.insist("GET", "/api/bodies")
                    await robot.connected.wait()
                await asyncio.sleep(self.dice.uniform(0, LONGEST_LIFE_S))
                process.kill()
                await asyncio.to_thread(process.join)
                process = await self.start()
            while len(self.accepted) < requests and not client.done():
                await asyncio.sleep(0.05)
            self.asking = False
            await client
            return await self.count() + Counter({"kills": kills})
        finally:
            process.kill()
            body_task.cancel()
            await self.http.aclose()

    async def start(self) -> multiprocessing.Process:
        process = forks.Process(target=serve, args=(self.folder, *self.ports), daemon=True)
        await asyncio.to_thread(process.start)
        return process

    def see(self, record: dict) -> None:
        if record["what"] == "motion_started":
            low, high, *_ = record["message"]["frames"][0][1]
            self.moving = low + 10_000 * high
            self.started[self.moving] += 1
        elif record["what"] == "motion_ended" and record["how"] == "done":
            self.finished.add(self.moving)
        self.links_lost += record["what"] == "disconnected"

    async def insist(self, method: str, path: str, **request):
        async with asyncio.timeout(SETTLE_S):
            while True:
                with suppress(httpx.TransportError):
                    return (await self.http.request(method, path, **request)).raise_for_status().json()
                await asyncio.sleep(0.02)

    async def state(self, action_id: str) -> str:
        """Once it has ended. An accepted id that is not found, or never ends, ends the trial with an error."""
        async with asyncio.timeout(SETTLE_S):
            while (state := (await self.insist("GET", f"/api/actions/{action_id}"))["state"]) in ("queued", "running"):
                await asyncio.sleep(0.015)
        return state

    async def ask(self) -> None:
        while self.asking:
            numbers = list(itertools.islice(self.numbers, self.dice.choice((1, 1, 2, 3))))
            path, asked = "sequences", {"steps": list(map(step, numbers))}
            path, asked = (path, asked) if len(numbers) > 1 else ("actions", step(numbers[0]))
            for _ in range(self.dice.choice((1, 1, 2))):
                answer = await self.insist("POST", f"/api/bodies/rex/{path}", json=asked | {"id": f"n{numbers[0]}"})
            ids = [each["id"] for each in answer] if len(numbers) > 1 else [answer["id"]]
            self.accepted.append(list(zip(ids, numbers, strict=True)))
            if self.dice.random() < 0.7:  # Otherwise the next request queues behind this one.
                await self.state(ids[-1])

    async def count(self) -> Counter[str]:
        counts = Counter({"links lost": self.links_lost, "REPEATED": sum(n > 1 for n in self.started.values())})
        for request in self.accepted:
            broken = False
            for action_id, number in request:
                state = await self.state(action_id)
                counts.update(["actions", state])
                counts["LOST"] += state == "completed" and number not in self.finished
                counts["UNREPORTED"] += state not in ("completed", "unknown") and number in self.started
                counts["WENT ON"] += broken and number in self.started
                counts["unknown and never sent"] += state == "unknown" and number not in self.started
                broken |= state != "completed"
        return counts


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--requests", type=int, default=0, help="go on until there have been this many")
    parser.add_argument("--faults", choices=FAULTS, default="none")
    parser.add_argument("--homes", type=int, default=2, help="run side by side, sharing the kills and requests")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(given.seed, given.seed + given.homes)
        trials = [Trial(Path(folder, str(seed)), seed, Faults(seed, **FAULTS[given.faults])) for seed in seeds]
        shares = given.kills // given.homes, given.requests // given.homes
        counts = sum(await asyncio.gather(*(trial.run(*shares) for trial in trials)), Counter())
    wrong = {name: counts[name] for name in ("REPEATED", "LOST", "UNREPORTED", "WENT ON")}
    print(json.dumps(dict(counts) | wrong))
    raise SystemExit(any(wrong.values()) or not counts["completed"])


if __name__ == "__main__":
    asyncio.run(main())
