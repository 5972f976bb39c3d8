"""Type labelled utterances to the real server, and count what reaches the robot.

Rows have `text`, a `label` (command, stop or other) and, for a command, its `steps`.
"""

import argparse
import asyncio
from collections import Counter
from pathlib import Path

import harness
import httpx
from bodies import WALK, Watched, client_of, is_motion, is_stop, worn


def agrees(found: list[dict], meant: list[dict]) -> bool:
    """A count that was not said is one."""
    return len(found) == len(meant) and all(
        ours["name"] == theirs["name"]
        and theirs["args"].items() <= ours["args"].items()
        and ours["args"].get("steps", 1) == theirs["args"].get("steps", 1)
        for ours, theirs in zip(found, meant, strict=True)
    )


async def judge(client: httpx.AsyncClient, watched: Watched, row: dict) -> list[str]:
    async def turn() -> tuple[dict, bool, bool]:
        await client.delete("/api/conversation")
        watched.robot.records.clear()
        answer = (await client.post("/api/turns", json={"text": row["text"]})).json()
        await asyncio.sleep(0.05)
        return answer, any(map(is_motion, watched.robot.records)), any(map(is_stop, watched.robot.records))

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
        watched.forget()
        await client.post("/api/bodies/rex/actions", json=WALK)
        await watched.next(is_motion)
        verdicts.append("caught while moving" if (await turn())[2] else "MISSED WHILE MOVING")
    else:
        verdicts = ["FALSE MOTION" if moved else "proposed" if proposed else "stopped" if stopped else "left alone"]
    await client.post("/api/stop")
    await asyncio.sleep(0.05)
    return [f"{row['label']}: {verdict}" for verdict in verdicts]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("utterances", type=Path, nargs="?", default=Path(__file__).with_name("utterances.jsonl"))
    parser.add_argument("--show", action="store_true", help="print each verdict")
    given, counts = parser.parse_args(), Counter()
    with harness.indwell() as server:
        async with client_of(server) as client, worn(client, "rex") as watched:
            for row in harness.rows_of(given.utterances):
                counts.update(verdicts := await judge(client, watched, row))
                if given.show:
                    print(*verdicts, "|", row["text"], row.get("steps", ""), flush=True)
    for verdict, count in sorted(counts.items()):
        print(f"{count:4} {verdict}")
    raise SystemExit(any(verdict.partition(": ")[2].isupper() for verdict in counts))


if __name__ == "__main__":
    asyncio.run(main())
