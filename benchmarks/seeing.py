"""From "What do you see?" to the holding line and to the answer, and how soon speech is heard during a look."""

import argparse
import asyncio
import base64
import itertools
import json
import time
from collections import defaultdict
from pathlib import Path

import harness
import numpy as np
import psutil
from websockets.asyncio.client import ClientConnection, connect

from indwell import audio
from indwell.languages.seeing_words import load_seeing_words
from indwell.seeing.images import bounded

HOLDING = load_seeing_words("en").phrases.holding
HEADERS = {"Authorization": f"Bearer {harness.TOKEN}"}
RATE = 24_000


async def feed(camera: ClientConnection, pictures: list[bytes]) -> None:
    """Each look gets another picture, so that none is found in the model's cache."""
    upcoming = itertools.cycle(pictures)
    async for message in camera:
        if json.loads(message)["per_second"]:
            await camera.send(next(upcoming))


async def send(socket: ClientConnection, kind: str, **fields: object) -> None:
    await socket.send(json.dumps({"type": kind, **fields}))


async def until(socket: ClientConnection, *kinds: str) -> dict:
    while (event := json.loads(await socket.recv()))["type"] not in kinds:
        pass
    return event


async def ask(socket: ClientConnection) -> float:
    content = [{"type": "input_text", "text": "What do you see?"}]
    await send(socket, "conversation.item.create", item={"type": "message", "role": "user", "content": content})
    await send(socket, "response.create")
    return time.perf_counter()


async def time_look(socket: ClientConnection) -> tuple[float, float, str]:
    asked_at, said, answered_at = await ask(socket), "", float("nan")
    await until(socket, "response.output_audio.delta")
    holding_at = time.perf_counter()
    while "delta" in (event := await until(socket, "response.output_audio_transcript.delta", "response.done")):
        if "I see" in (said := said + event["delta"]) and np.isnan(answered_at):
            answered_at = time.perf_counter()
    [content] = event["response"]["output"][0]["content"]
    return holding_at - asked_at, answered_at - asked_at, content["transcript"].removeprefix(HOLDING).strip()


async def time_hearing(socket: ClientConnection, speech: str, *, looking: bool) -> float:
    """From the commit of a recording to its transcript."""
    if looking:
        await ask(socket)
        await asyncio.sleep(0.6)
    await send(socket, "input_audio_buffer.append", audio=speech)
    await send(socket, "input_audio_buffer.commit")
    began_at = time.perf_counter()
    await until(socket, "conversation.item.input_audio_transcription.completed")
    heard_s = time.perf_counter() - began_at
    await asyncio.sleep(4)
    await send(socket, "input_audio_buffer.clear")
    await until(socket, "input_audio_buffer.cleared")
    return heard_s


def memory_mb(server: harness.Server) -> float:
    leader = psutil.Process(server.process.pid)
    return sum(each.memory_info().rss for each in [leader, *leader.children(recursive=True)]) / 1e6


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="a folder of at least two photographs")
    parser.add_argument("--looks", type=int, default=12)
    parser.add_argument("--speech", type=Path, help="a short recording, to be transcribed during looks")
    given = parser.parse_args()
    pictures, times = [bounded(path.read_bytes()) for path in sorted(given.pictures.iterdir())], defaultdict(list)
    with harness.indwell() as server:
        feed_url = f"{server.url.replace('http', 'ws')}/api/cameras/feed"
        async with (
            connect(feed_url, additional_headers=HEADERS, proxy=None) as camera,
            connect(server.realtime_url, additional_headers=HEADERS, proxy=None, max_size=None) as socket,
        ):
            feeding, before_mb = asyncio.create_task(feed(camera, pictures)), memory_mb(server)
            manual = {"type": "realtime", "audio": {"input": {"turn_detection": None}}}
            await send(socket, "session.update", session=manual)
            for look in range(given.looks):
                holding_s, answer_s, answer = await time_look(socket)
                times["holding line"].append(holding_s)
                times["answer" if look else "answer, with loading"].append(answer_s)
                print(f"{answer_s:5.2f} s  {answer}", flush=True)
            print(f"memory: {before_mb:.0f} MB before, {memory_mb(server):.0f} MB with the vision model")
            if given.speech:
                samples = audio.decode(given.speech.read_bytes()).at(RATE)
                speech = base64.b64encode(audio.to_pcm(samples)).decode()
                for looking in (False, True) * (given.looks // 2):
                    name = "transcript, during a look" if looking else "transcript, idle"
                    times[name].append(await time_hearing(socket, speech, looking=looking))
            feeding.cancel()
    for name, seconds in times.items():
        print(f"{name}: n {len(seconds)}, p50 {np.median(seconds):.2f}, max {max(seconds):.2f} s")


if __name__ == "__main__":
    asyncio.run(main())
