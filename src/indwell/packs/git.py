"""Fetching a pack from a git repository, without letting the repository run anything."""

import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from indwell.errors import BadInput, Unavailable
from indwell.packs.archives import MAX_PACK_BYTES
from indwell.packs.contents import MIB

TIMEOUT_S = 120
_WATCH_S = 0.1
TRANSPORTS = ("https", "ssh", "git", "file")
_ADDRESS = re.compile(r"(?P<transport>[A-Za-z][\w+.-]+)://|\w[\w.-]*@\w[\w.-]*:")
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
}


def is_address(source: str) -> bool:
    return bool(_ADDRESS.match(source))


def without_password(text: str) -> str:
    return re.sub(r"(?<=https://)[^/@\s]+@", "", text)


def fetch(url: str, scratch: Path, transports: tuple[str, ...] = TRANSPORTS) -> Path:
    """The newest commit as a zip, so that it passes the same checks as any other. Nothing is checked out."""
    match = _ADDRESS.match(url)
    if not match or (match["transport"] or "ssh") not in transports or not url.isprintable():
        raise BadInput(f"Give the address of a git repository that uses {' or '.join(transports)}.")
    repository, archive = scratch / "repository.git", scratch / "repository.zip"
    clone = ["clone", "--quiet", "--bare", "--depth=1", "--template=", "--", url, str(repository)]
    export = [f"--git-dir={repository}", "archive", "--format=zip", f"--output={archive}", "HEAD"]
    for arguments, output in ((clone, repository), (export, archive)):
        if complaint := _run(arguments, transports, output):
            raise BadInput(without_password(f"Git cannot fetch {url} ({complaint}). Check the address."))
    return archive


def _run(arguments: list[str], transports: tuple[str, ...], output: Path) -> str | None:
    """Git's complaint, if it fails."""
    environment = {"GIT_SSH_COMMAND": "ssh -o BatchMode=yes", **os.environ, **_NO_PROMPTS}
    try:
        process = subprocess.Popen(
            ["git", "-c", f"core.hooksPath={os.devnull}", *arguments],
            env=environment | {"GIT_ALLOW_PROTOCOL": ":".join(transports)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
    except FileNotFoundError as error:
        raise Unavailable("Git is not installed. Install it, or install the pack from a zip.") from error
    with process:
        try:
            errors = _watch(process, output)
        finally:
            _end(process)
    first_line = errors.decode(errors="replace").strip().partition("\n")[0]
    return (first_line.removeprefix("fatal: ")[:200] or "it gave no reason") if process.returncode else None


def _watch(process: subprocess.Popen[bytes], output: Path) -> bytes:
    """Its standard error. Git has no limit of its own on what it fetches."""
    deadline = time.monotonic() + TIMEOUT_S
    while time.monotonic() < deadline:
        errors = None
        with suppress(subprocess.TimeoutExpired):
            errors = process.communicate(timeout=_WATCH_S)[1]
        if _bytes_in(output) > MAX_PACK_BYTES:
            raise BadInput(f"The repository holds more than {MAX_PACK_BYTES // MIB} MiB. Ask for the pack as a zip.")
        if errors is not None:
            return errors
    raise Unavailable(f"Git took more than {TIMEOUT_S} s. Try again, or install the pack from a zip.")


def _bytes_in(path: Path) -> int:
    try:
        return sum(map(_bytes_in, path.iterdir())) if path.is_dir() else path.stat().st_size
    except OSError:  # Git renames its files as it goes.
        return 0


def _end(process: subprocess.Popen[bytes]) -> None:
    """Its children do the downloading, and would carry on without it."""
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
