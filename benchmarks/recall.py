"""The share of each question's evidence turns that search finds, through the public import and search."""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

import harness

DEPTHS = (5, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="NAME.turns.jsonl to import; NAME.questions.jsonl: question, evidence"
    )
    shares = []
    with tempfile.TemporaryDirectory() as home, harness.indwell(Path(home)) as server:
        for number, turns in enumerate(sorted(parser.parse_args().folder.glob("*.turns.jsonl"))):
            with server.client(harness.profile_token(Path(home), f"p{number}")) as client:
                client.post("/api/memory/import", params={"name": turns.name}, content=turns.read_bytes())
                for row in harness.rows_of(turns.with_name(turns.name.replace(".turns.", ".questions."))):
                    hits = client.get("/api/memory/search", params={"q": row["question"], "k": max(DEPTHS)}).json()
                    ids = [hit["id"] for hit in hits]
                    shares.append([mean(each in ids[:depth] for each in row["evidence"]) for depth in DEPTHS])
    for depth, found in zip(DEPTHS, zip(*shares, strict=True), strict=True):
        print(f"recall at {depth}: {100 * mean(found):.1f}% over {len(found)} questions")


if __name__ == "__main__":
    main()
