"""Type labelled utterances to the real server, and count what reaches the robot.

Rows have `text`, a `label` (command, stop or other) and, for a command, its `steps`.
With --reachy the robot is the daemon at that address, which should be a simulated one.
"""

import argparse
import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import harness
import httpx
from bodies import WALK, Watched, client_of, is_motion, is_stop, worn

from indwell.bodies.words import Phrasebook
from indwell.languages import shipped_languages

CONNECT_S = 30


def agrees(found: list[dict], meant: list[dict]) -> bool:
    """A count that was not said is one."""
    return len(found) == len(meant) and all(
        ours["name"] == theirs["name"]
        and theirs["args"].items() <= ours["args"].items()
        and ours["args"].get("steps", 1) == theirs["args"].get("steps", 1)
        for ours, theirs in zip(found, meant, strict=True)
    )


class Legs:
    """An emulated Ainekio, watched at the robot."""

    def __init__(self, watched: Watched) -> None:
        self.forget = watched.robot.records.clear
        self._watched = watched

    def saw(self, answer: dict) -> tuple[bool, bool]:
        """A motion, and a stop."""
        records = self._watched.robot.records
        return any(map(is_motion, records)), any(map(is_stop, records))

    async def set_off(self, client: httpx.AsyncClient) -> None:
        self._watched.forget()
        await client.post("/api/bodies/rex/actions", json=WALK)
        await self._watched.next(is_motion)


class Head:
    """A Reachy Mini. It breathes all the time, so what counts is the actions that a turn started."""

    def forget(self) -> None:
        """Each answer stands alone."""

    def saw(self, answer: dict) -> tuple[bool, bool]:
        stopped = any(answer["said"] == Phrasebook(code).phrases.stopped for code in shipped_languages())
        return bool(answer["actions"]), stopped

    async def set_off(self, client: httpx.AsyncClient) -> None:
        await client.post("/api/bodies/reachy/actions", json={"name": "dance"})
        await asyncio.sleep(0.3)


@asynccontextmanager
async def robot_of(client: httpx.AsyncClient, daemon_url: str | None) -> AsyncIterator[Legs | Head]:
    if not daemon_url:
        async with worn(client, "rex") as watched:
            yield Legs(watched)
        return
    await client.post("/api/bodies", json={"kind": "reachy", "id": "reachy", "url": daemon_url})
    for _ in range(CONNECT_S):
        await asyncio.sleep(1)
        if (await client.get("/api/bodies/reachy")).json()["connected"]:
            yield Head()
            return
    raise SystemExit(f"No Reachy Mini daemon answers at {daemon_url}.")


async def judge(client: httpx.AsyncClient, robot: Legs | Head, row: dict) -> list[str]:
    async def turn() -> tuple[dict, bool, bool]:
        await client.delete("/api/conversation")
        robot.forget()
        answer = (await client.post("/api/turns", json={"text": row["text"]})).json()
        await asyncio.sleep(0.05)
        return answer, *robot.saw(answer)

    answer, moved, stopped = await turn()
    proposed = (answer["proposal"] or {}).get("steps", [])
    if row["label"] == "command" and moved:
        verdicts = ["done" if agrees(answer["actions"], row["steps"]) else "FALSE MOTION"]
    elif row["label"] == "command":
        verdicts = [
            "rightly proposed" if agrees(proposed, row["steps"]) else "wrongly proposed" if proposed else "missed"
        ]
    elif row["label"] == "stop":
        verdicts = ["FALSE MOTION" if moved else "caught while still" if stopped else "not taken while still"]
        await robot.set_off(client)
        verdicts.append("caught while moving" if (await turn())[2] else "MISSED WHILE MOVING")
    else:
        verdicts = ["FALSE MOTION" if moved else "proposed" if proposed else "stopped" if stopped else "left alone"]
    await client.post("/api/stop")
    await asyncio.sleep(0.05)
    return [f"{row['label']}: {verdict}" for verdict in verdicts]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("utterances", type=Path, nargs="?")
    parser.add_argument("--reachy", metavar="URL", help="use this Reachy Mini daemon in place of an Ainekio")
    parser.add_argument("--show", action="store_true", help="print each verdict")
    given, counts = parser.parse_args(), Counter()
    shipped = Path(__file__).with_name("reachy_utterances.jsonl" if given.reachy else "utterances.jsonl")
    with harness.indwell() as server:
        async with client_of(server) as client, robot_of(client, given.reachy) as robot:
            for row in harness.rows_of(given.utterances or shipped):
                counts.update(verdicts := await judge(client, robot, row))
                if given.show:
                    print(*verdicts, "|", row["text"], row.get("steps", ""), flush=True)
    for verdict, count in sorted(counts.items()):
        print(f"{count:4} {verdict}")
    raise SystemExit(any(verdict.partition(": ")[2].isupper() for verdict in counts))


if __name__ == "__main__":
    asyncio.run(main())
