"""The two shapes of an engine: a process for each line, and a server that stays.

Neither has a deadline here. The parent has it, and ends this process with all that it started.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from typing import NoReturn

import httpx

from indwell.errors import ModelFailed
from indwell.models.family import kill_family
from indwell.models.serving import KEY_VARIABLE
from indwell.settings import is_loopback
from indwell.speaking.engines.manifest import Manifest, fill

MAX_ANSWER_BYTES = 24 * 1024**2
MAX_LOGGED_BYTES = 256 * 1024
POLL_S = 0.05
_TOO_MUCH = f"answered with more than {MAX_ANSWER_BYTES // 1024**2} MB for one sentence"


@cache
def _log() -> int:
    """A pipe into the log, which a talkative program can neither fill nor block on."""
    reading, writing = os.pipe()

    def copy() -> None:
        room = MAX_LOGGED_BYTES
        while block := os.read(reading, 65536):
            room -= os.write(2, block[:room])

    threading.Thread(target=copy, daemon=True).start()
    return writing


def _run(manifest: Manifest, values: dict[str, str], stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    command = fill(manifest.launch.command, values)
    try:
        return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=_log(), cwd=values["folder"])
    except OSError as error:
        raise ModelFailed(f"cannot run {command[0]} ({error.strerror})") from error


def _question(manifest: Manifest, values: dict[str, str]) -> bytes:
    body = manifest.ask.body
    return (values["text"] if body is None else json.dumps(fill(body, values))).encode(errors="replace")


def ask_process(manifest: Manifest, values: dict[str, str]) -> bytes:
    with _run(manifest, values, subprocess.PIPE, subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(_question(manifest, values) + b"\n")
        if len(answer := process.stdout.read(MAX_ANSWER_BYTES + 1)) > MAX_ANSWER_BYTES:
            process.kill()
            raise ModelFailed(_TOO_MUCH)
    if process.returncode:
        raise ModelFailed(f"ended with exit code {process.returncode}")
    return answer


class Server:
    def __init__(self, manifest: Manifest, url: str, key: str | None) -> None:
        self._manifest = manifest
        address = httpx.URL(url)
        self.place = address.netloc.decode()
        # People give a server's address with the start of the path, or all of it, or none.
        base, path = address.path.rstrip("/"), manifest.ask.path
        overlap = next((path[:end] for end in range(len(path), 0, -1) if base.endswith(path[:end])), "")
        self._url = address.copy_with(path=base.removesuffix(overlap) + path)
        self._http = httpx.Client(
            headers={"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            limits=httpx.Limits(max_keepalive_connections=int(address.scheme == "https")),
            timeout=None,
            trust_env=not is_loopback(address.host),
        )

    @classmethod
    def launch(cls, manifest: Manifest, values: dict[str, str]) -> "Server":
        """Returns once it answers. When it ends, so does this process, and the parent starts both again."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        key = os.environ[KEY_VARIABLE] = secrets.token_urlsafe(32)
        process = _run(manifest, values | {"port": str(port)}, subprocess.DEVNULL, _log())
        threading.Thread(target=_end_with, args=[process], daemon=True).start()
        server = cls(manifest, f"http://127.0.0.1:{port}", key)
        while not server._is_ready():
            time.sleep(POLL_S)
        return server

    def ask(self, values: dict[str, str]) -> bytes:
        kind = "text/plain; charset=utf-8" if self._manifest.ask.body is None else "application/json"
        question, answer = _question(self._manifest, values), bytearray()
        try:
            with self._http.stream("POST", self._url, content=question, headers={"Content-Type": kind}) as response:
                if not response.is_success:
                    raise ModelFailed(f"at {self.place} answered HTTP {response.status_code}{_hint(response)}")
                for block in response.iter_raw():
                    answer += block
                    if len(answer) > MAX_ANSWER_BYTES:
                        raise ModelFailed(_TOO_MUCH)
        except httpx.HTTPError as error:
            raise ModelFailed(f"at {self.place} is not running or broke off ({type(error).__name__})") from error
        return bytes(answer)

    def _is_ready(self) -> bool:
        health = self._manifest.launch.health
        with suppress(httpx.HTTPError):
            return self._http.get(self._url.join(health or "/")).is_success or not health
        return False


def _hint(response: httpx.Response) -> str:
    """Not the server's own words, which can quote the text or the key."""
    if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return "; check its api_key"
    return "" if response.is_server_error else "; check its url, model and voice"


def _end_with(process: subprocess.Popen[bytes]) -> NoReturn:
    print(f"The server ended with exit code {process.wait()}.", file=sys.stderr, flush=True)
    time.sleep(POLL_S)  # For its last words to reach the log.
    kill_family(os.getpid())
    os._exit(1)
