"""Time to first reply audio: Indwell, then Pipecat on the same three models and the same llama.cpp settings."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
from rich.progress import Progress
from voice_latency import measure

from indwell.home import cache_folder
from indwell.languages import load_language
from indwell.models.catalogue import catalogue
from indwell.models.download import download
from indwell.models.embedded import server_orders
from indwell.models.machine import llama_environment, usable_cores
from indwell.models.store import Store


@contextmanager
def language_model(folder: Path) -> Iterator[str]:
    """Indwell's own sidecar, with the key that the peer sends."""
    command = [sys.executable, "-m", "indwell.models.llama_server"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | llama_environment(), text=True, **pipes) as process:
        print(json.dumps(server_orders(folder, usable_cores()) | {"key": "none"}), file=process.stdin, flush=True)
        ready = next(line for line in process.stdout if line.startswith("READY "))
        yield f"http://127.0.0.1:{json.loads(ready.removeprefix('READY '))['port']}/v1"


@contextmanager
def peer() -> Iterator[harness.Server]:
    store, tier, voice = Store(cache_folder()), catalogue().tiers["tiny"], load_language("en").voice
    # Indwell keeps its voice cut into parts; the peer needs the published file.
    voices = cache_folder() / "benchmarks"
    voices.mkdir(exist_ok=True)
    for file in catalogue().model(voice).files:
        download(catalogue().model(voice), file, voices, Progress())
    with language_model(store.fetch(tier.language_model)) as url:
        command = ["uv", "run", "--script", str(Path(__file__).with_name("pipecat_peer.py")), "--llm", url]
        command += ["--whisper", str(store.fetch(tier.hearing)), "--voice", str(voices / f"{voice}.onnx")]
        with harness.server(command, "/openapi.json", {}, quiet=True) as running:
            yield running


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder of recordings, one utterance each; the first is a warm-up")
    parser.add_argument("--alone", action="store_true", help="leave out the peer")
    arguments = parser.parse_args()
    clips = harness.clips_in(arguments.clips)
    with harness.indwell() as server:
        ours = asyncio.run(measure(server.realtime_url, harness.TOKEN, clips))
    print("indwell", json.dumps(ours), flush=True)
    if arguments.alone:
        return
    with peer() as server:
        theirs = asyncio.run(measure(server.realtime_url, None, clips))
    print("pipecat", json.dumps(theirs))
    for key in ("first_p50_ms", "first_p90_ms"):
        if ours[key] and theirs[key]:
            print(f"{key}: {theirs[key] / ours[key]:.1f}x sooner")


if __name__ == "__main__":
    main()
