"""Listing many packs: as a whole command, and through the API."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from indwell.packs import BUNDLED

RUNS = 7


def write_packs(root: Path, count: int) -> None:
    """Each is as large as Wren, with two languages and a drawing, and no two files are alike."""
    for number in range(count):
        folder = shutil.copytree(BUNDLED / "wren", root / f"pack-{number}")
        for file in (*folder.glob("*.md"), folder / "pack.toml", folder / "face.svg"):
            text = file.read_text(encoding="utf-8").replace('"wren"', f'"{folder.name}"')
            file.write_text(text.replace("Wren", f"Wren {number}"), encoding="utf-8")


def seconds_of(listing: Callable[[], bytes], count: int) -> list[float]:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        answer = listing()
        times.append(round(time.perf_counter() - started, 3))
        assert sum(pack["valid"] for pack in json.loads(answer)) >= count
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packs", type=int, default=500)
    count = parser.parse_args().packs
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"INDWELL_HOME": home, "INDWELL_TOKEN": "benchmark"}
        command = [sys.executable, "-m", "indwell"]
        serve = [*command, "serve", "--no-browser", "--port", "0", "--tier", "tiny"]
        with subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url = httpx.URL(server.stdout.readline().split()[-1]).join("/api/packs")
                # After the start, so that the first request finds none of them read.
                write_packs(Path(home, "packs"), count)
                with httpx.Client(headers={"Authorization": "Bearer benchmark"}, trust_env=False) as http:
                    api = seconds_of(lambda: http.get(url).content, count)
            finally:
                server.terminate()
        process = seconds_of(lambda: subprocess.check_output([*command, "pack", "list", "--json"], env=env), count)
    # Only the first of each reads every pack; the rest find them unchanged.
    figures = {"command_first_s": process[0], "command_s": statistics.median(process[1:])}
    figures |= {"api_first_s": api[0], "api_s": statistics.median(api[1:])}
    print(json.dumps({"packs": count, "command_runs_s": process} | figures))


if __name__ == "__main__":
    main()
