"""Import, search, start-up and forgetting with many memories; and what 10,000 of them cost a voice turn."""

import argparse
import asyncio
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import harness
from voice_latency import measure

SEARCHES = 300
VOICE_MEMORIES = 10_000
FACTS = ["My dog is called Biscuit.", "I live in Porto.", "My sister's birthday is on the third of May."]


def memories(folder: Path, count: int) -> bytes:
    """The folder's turns over and over, as later conversations, with every third one the user's own."""
    turns = [row for path in sorted(folder.glob("*.turns.jsonl")) for row in harness.rows_of(path)]
    lines = (
        {
            "id": number,
            "text": turn["text"],
            "speaker": turn["speaker"] if number % 3 else "user",
            "conversation": number // 20,
            "time": str(datetime(2015, 1, 1) + timedelta(hours=number // 20 * 12)),
        }
        for number, turn in zip(range(count), itertools.cycle(turns))
    )
    return "\n".join(map(json.dumps, lines)).encode()


def timed(work: Callable[..., object], *args: object, **options: object) -> float:
    started = time.perf_counter()
    work(*args, **options)
    return time.perf_counter() - started


def at_scale(folder: Path, count: int) -> None:
    questions = [row["question"] for path in sorted(folder.glob("*.questions.jsonl")) for row in harness.rows_of(path)]
    with tempfile.TemporaryDirectory() as home:
        with harness.indwell(Path(home)) as server, server.client() as client:
            empty_start_s, content = server.start_s, memories(folder, count)
            seconds = timed(client.post, "/api/memory/import?name=many.jsonl", content=content)
            print(f"import: {count / seconds:.0f} a second", flush=True)
        with harness.indwell(Path(home)) as server, server.client() as client:
            first_s = timed(client.get, "/api/memory/search?q=dog")
            print(
                f"start: {server.start_s:.1f} s against {empty_start_s:.1f} s empty; first search {first_s:.2f} s later"
            )
            times = [
                timed(client.get, "/api/memory/search", params={"q": each})
                for each in questions[:: len(questions) // SEARCHES + 1]
            ]
            p50, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"search: p50 {1000 * p50:.0f} ms, p95 {1000 * p95:.0f} ms")
            print(f"add: {1000 * timed(client.post, '/api/memory', json={'text': FACTS[0]}):.0f} ms")
            print(f"ask: {1000 * timed(client.post, '/api/turns', json={'text': 'What is my dog called?'}):.0f} ms")
            print(f"list: {1000 * timed(client.get, '/api/memory'):.0f} ms")
            print(f"forget: {timed(client.post, '/api/memory/forget', json={'text': FACTS[0]}):.2f} s")
            print(f"export: {timed(client.get, '/api/memory/export'):.1f} s")
            print(f"backup: {timed(client.get, '/api/backup'):.1f} s")


def by_voice(folder: Path, ordinary: Path, recalling: Path) -> None:
    for count in (0, VOICE_MEMORIES):
        with harness.indwell() as server, server.client() as client:
            if count:
                client.post("/api/memory/import?name=many.jsonl", content=memories(folder, count))
                for fact in FACTS:
                    client.post("/api/memory", json={"text": fact})
            for clips in (ordinary, recalling) if count else (ordinary,):
                result = asyncio.run(measure(server.realtime_url, harness.TOKEN, harness.clips_in(clips)))
                print(f"{count} memories, {clips.name}: {json.dumps(result)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="conversations and questions, as for recall.py")
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--voice", type=Path, nargs=2, metavar="CLIPS", help="ordinary turns, then personal questions")
    arguments = parser.parse_args()
    if arguments.voice:
        by_voice(arguments.folder, *arguments.voice)
    else:
        at_scale(arguments.folder, arguments.count)


if __name__ == "__main__":
    main()
