"""Kill the server while it writes, again and again, then count what was lost or doubled."""

import argparse
import itertools
import json
import random
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import harness
import httpx


def write_until_killed(client: httpx.Client, numbers: Iterator[int], kept: list[str], forgotten: list[str]) -> None:
    for number in numbers:
        text = f"Parcel {number} went to shelf {number}x."
        match number % 5:
            case 0:
                client.post("/api/memory/import?name=one.jsonl", content=json.dumps({"text": text}))
            case 1:
                client.post("/api/tasks", json={"text": text})
            case 2:
                client.post("/api/turns", json={"text": f"Remember that {text}"})
            case _:
                key = client.post("/api/memory", json={"text": text}).json()["key"]
        if number % 5 == 4:
            client.delete(f"/api/memory/{key}")
        (forgotten if number % 5 == 4 else kept).append(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills, chance, numbers, kept, forgotten = parser.parse_args().kills, random.Random(0), itertools.count(), [], []
    with tempfile.TemporaryDirectory() as home:
        for done in range(kills):
            print(f"{done} of {kills}", end="\r", file=sys.stderr)
            with harness.indwell(Path(home)) as server, server.client() as client, suppress(httpx.TransportError):
                threading.Timer(chance.uniform(0.05, 0.8), server.process.kill).start()
                write_until_killed(client, numbers, kept, forgotten)
        with harness.indwell(Path(home)) as server, server.client() as client:
            records = map(json.loads, client.get("/api/memory/export").iter_lines())
            stored = Counter(record["text"] for record in records if record["kind"] not in ("turn", "summary"))
    counts = {
        "lost": sum(not stored[text] for text in kept),
        "doubled": sum(count > 1 for count in stored.values()),
        "back from forgetting": sum(stored[text] > 0 for text in forgotten),
    }
    print(f"{kills} kills, {len(kept) + len(forgotten)} acknowledged writes: {counts}")
    raise SystemExit(any(counts.values()) or not kept)


if __name__ == "__main__":
    main()
