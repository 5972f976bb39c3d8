"""Starting the servers that the benchmarks time."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from indwell.home import Home
from indwell.profiles import Profiles

TOKEN = "benchmark"
START_TIMEOUT_S = 900


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    start_s: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def client(self, token: str = TOKEN) -> httpx.Client:
        headers = {"Authorization": f"Bearer {token}"}
        hooks = {"response": [httpx.Response.raise_for_status]}
        return httpx.Client(base_url=self.url, headers=headers, event_hooks=hooks, timeout=3600, trust_env=False)

    @property
    def realtime_url(self) -> str:
        return f"ws://127.0.0.1:{self.port}/v1/realtime"


@contextmanager
def server(
    command: Sequence[str], ready_path: str, environment: dict[str, str], *, quiet: bool = False
) -> Iterator[Server]:
    """Run the command with `--port`, from the moment that `ready_path` answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started, errors = time.perf_counter(), subprocess.DEVNULL if quiet else None
    process = subprocess.Popen(
        [*command, "--port", str(port)], env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=errors
    )
    try:
        with httpx.Client(trust_env=False) as client:
            while process.poll() is None and time.perf_counter() < started + START_TIMEOUT_S:
                with suppress(httpx.TransportError):
                    if client.get(f"http://127.0.0.1:{port}{ready_path}").is_success:
                        break
                time.sleep(0.05)
            else:
                raise SystemExit(f"This did not start: {' '.join(command)}")
        yield Server(process, port, time.perf_counter() - started)
    finally:
        process.terminate()
        process.wait()


@contextmanager
def indwell(home: Path | None = None) -> Iterator[Server]:
    """The tiny tier with default settings, in a new home unless one is given."""
    with tempfile.TemporaryDirectory() as new_home:
        command = [sys.executable, "-m", "indwell", "serve", "--no-browser", "--tier", "tiny", "--robot-port", "0"]
        with server(command, "/healthz", {"INDWELL_HOME": str(home or new_home), "INDWELL_TOKEN": TOKEN}) as running:
            yield running


def clips_in(folder: Path) -> list[Path]:
    clips = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".wav", ".flac", ".ogg", ".mp3"))
    if len(clips) < 2:
        raise SystemExit(f"{folder} needs at least two recordings: the first is a warm-up.")
    return clips


def texts_in(folder: Path) -> dict[Path, str]:
    """What each recording says, from the folder's clips.jsonl."""
    return {folder / row["file"]: row["text"] for row in rows_of(folder / "clips.jsonl")}


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def profile_token(home: Path, profile: str) -> str:
    """Of a new profile."""
    return Profiles(Home(home)).add(profile).token(TOKEN)
