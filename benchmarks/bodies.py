"""How fast a stop and an action reach a robot, and whether fifty robots keep their links while someone talks."""

import argparse
import asyncio
import gc
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import harness
import httpx
import numpy as np
import voice_latency

from indwell import audio
from indwell.bodies.ainekio.emulator import Emulator

WALK = {"name": "walk", "args": {"steps": 10}}


class Watched:
    """An emulator whose records can be awaited."""

    def __init__(self, added: dict, **options) -> None:
        self.records: asyncio.Queue[dict] = asyncio.Queue()
        self.robot = Emulator(added["url"], added["id"], added["token"], on_record=self.records.put_nowait, **options)

    def forget(self) -> None:
        while not self.records.empty():
            self.records.get_nowait()

    async def next(self, wanted: Callable[[dict], bool], timeout_s: float = 30) -> float:
        async with asyncio.timeout(timeout_s):
            while not wanted(record := await self.records.get()):
                pass
        return record["at"]


def is_stop(record: dict) -> bool:
    return record["what"] == "received" and record["message"]["t"] == "stop"


def is_motion(record: dict) -> bool:
    return record["what"] == "motion_started"


@asynccontextmanager
async def worn(client: httpx.AsyncClient, robot_id: str, **options) -> AsyncIterator[Watched]:
    watched = Watched((await client.post("/api/bodies", json={"kind": "ainekio", "id": robot_id})).json(), **options)
    running = asyncio.create_task(watched.robot.run())
    await watched.robot.connected.wait()
    try:
        yield watched
    finally:
        running.cancel()
        await client.delete(f"/api/bodies/{robot_id}")


def client_of(server: harness.Server) -> httpx.AsyncClient:
    with server.client() as like:
        return httpx.AsyncClient(base_url=like.base_url, headers=like.headers, timeout=120, trust_env=False)


async def time_requests(server: harness.Server, watched: Watched, count: int) -> dict[str, list[float]]:
    """From just before a request is written to an open connection, to its arrival at the robot."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    times: dict[str, list[float]] = {"action": [], "stop": []}
    for _ in range(count):
        for name, path, arrived in (("action", "/api/bodies/rex/actions", is_motion), ("stop", "/api/stop", is_stop)):
            body = json.dumps(WALK) if name == "action" else ""
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {harness.TOKEN}\r\n"
            request = f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            await asyncio.sleep(0.03)
            sent_at = time.time()
            writer.write(request)
            times[name].append(await watched.next(arrived) - sent_at)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            await reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
    writer.close()
    return times


async def keep_writing(client: httpx.AsyncClient) -> None:
    while True:
        await client.post("/api/turns", json={"text": "Tell me about the history of Rome.", "speak": True})


async def time_spoken_stops(client: httpx.AsyncClient, watched: Watched, clips: list[Path]) -> list[float]:
    """From the last audible sample at the robot's microphone, while it walks."""
    times = []
    for clip in clips:
        samples = audio.decode(clip.read_bytes()).samples
        samples = samples * np.float32(0.6 / np.abs(samples).max())
        ends_s = np.flatnonzero(np.abs(samples) > 0.02)[-1] / audio.HEARING_RATE
        await client.post("/api/bodies/rex/actions", json=WALK)
        await watched.next(is_motion)
        await asyncio.sleep(1)
        began_at, speaking = time.time(), asyncio.create_task(watched.robot.hear(samples))
        try:
            times.append(await watched.next(is_stop, 3) - began_at - ends_s)
            print(f"{clip.name}: {1000 * times[-1]:.0f} ms")
        except TimeoutError:
            print(f"MISSED {clip.name}")
            await client.post("/api/stop")
        await speaking
        await asyncio.sleep(4)
        watched.forget()
    return times


async def crowd(server: harness.Server, client: httpx.AsyncClient, clips: list[Path], count: int) -> None:
    async with AsyncExitStack() as stack:
        robots = [
            await stack.enter_async_context(worn(client, f"unit-{n}", servos=(8, 12)[n % 2])) for n in range(count)
        ]
        began_at = time.time()
        talk = await voice_latency.measure(server.realtime_url, harness.TOKEN, clips)
        lost = sum(record["what"] == "disconnected" for each in robots for record in each.robot.records)
        figures = {key: value for key, value in talk.items() if not isinstance(value, list)}
        print(f"{count} robots for {time.time() - began_at:.0f} s: {lost} links lost; conversation: {figures}")


def report(name: str, times: list[float]) -> None:
    median, p90, p99, most = 1000 * np.percentile(times, [50, 90, 99, 100])
    print(f"{name}: n {len(times)}, p50 {median:.2f}, p90 {p90:.2f}, p99 {p99:.2f}, max {most:.2f} ms", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=500)
    parser.add_argument("--stops", type=Path, help="a folder of recordings of the word stop")
    parser.add_argument("--turns", type=Path, help="a folder of recordings for the conversation among fifty robots")
    given = parser.parse_args()
    gc.freeze()  # This process plays the robot, and its own pauses are not the server's.
    with harness.indwell() as server:
        async with client_of(server) as client:
            async with worn(client, "rex") as watched:
                if given.requests:
                    for name, times in (await time_requests(server, watched, given.requests)).items():
                        report(f"{name}, idle", times)
                    writing = asyncio.create_task(keep_writing(client))
                    for name, times in (await time_requests(server, watched, given.requests)).items():
                        report(f"{name}, during a reply", times)
                    writing.cancel()
                if given.stops:
                    report("spoken stop", await time_spoken_stops(client, watched, harness.clips_in(given.stops)))
            if given.turns:
                await crowd(server, client, harness.clips_in(given.turns), 50)


if __name__ == "__main__":
    asyncio.run(main())
