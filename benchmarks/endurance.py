"""Warm start, memory, idle load, and whether a long conversation slows down."""

import argparse
import asyncio
import time
from pathlib import Path

import harness
import psutil
from voice_latency import measure

SPOKEN_TURNS = 10
TURNS = 100
IDLE_S = 20


def tree(server: harness.Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def processor_s(server: harness.Server) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in tree(server))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="recordings, listed with their text in clips.jsonl")
    folder = parser.parse_args().clips
    clips, texts = harness.clips_in(folder)[:SPOKEN_TURNS], list(harness.texts_in(folder).values())
    with harness.indwell():
        pass  # So that the start which is timed is a warm one.
    with harness.indwell() as server:
        print(f"warm start: {server.start_s:.1f} s")
        early = asyncio.run(measure(server.realtime_url, harness.TOKEN, clips))["first_p50_ms"]
        with server.client() as client:
            for turn in range(len(clips), TURNS - len(clips) // 2):
                client.post("/api/turns", json={"text": texts[turn % len(texts)]})
        late = asyncio.run(measure(server.realtime_url, harness.TOKEN, clips))["first_p50_ms"]
        print(f"first audio, same clips: {early} ms around turn 5, {late} ms around turn {TURNS}")
        print(f"memory: {sum(process.memory_info().rss for process in tree(server)) / 1e6:.0f} MB resident")
        before = processor_s(server)
        time.sleep(IDLE_S)
        print(f"idle: {100 * (processor_s(server) - before) / IDLE_S:.1f}% of a core")


if __name__ == "__main__":
    main()
