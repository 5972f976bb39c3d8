"""Fetching a pack from a git repository, without letting the repository run anything."""

import os
import re
import subprocess
from pathlib import Path

from indwell.errors import BadInput, Unavailable

TIMEOUT_S = 120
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
    for arguments in (clone, [f"--git-dir={repository}", "archive", "--format=zip", f"--output={archive}", "HEAD"]):
        if complaint := _run(arguments, transports):
            raise BadInput(without_password(f"Git cannot fetch {url} ({complaint}). Check the address."))
    return archive


def _run(arguments: list[str], transports: tuple[str, ...]) -> str | None:
    """Git's complaint, if it fails."""
    environment = {"GIT_SSH_COMMAND": "ssh -o BatchMode=yes", **os.environ, **_NO_PROMPTS}
    try:
        done = subprocess.run(
            ["git", "-c", f"core.hooksPath={os.devnull}", *arguments],
            env=environment | {"GIT_ALLOW_PROTOCOL": ":".join(transports)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_S,
            check=False,
        )
    except FileNotFoundError as error:
        raise Unavailable("Git is not installed. Install it, or install the pack from a zip.") from error
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"Git took more than {TIMEOUT_S} s. Try again, or install the pack from a zip.") from error
    first_line = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return (first_line.removeprefix("fatal: ")[:200] or "it gave no reason") if done.returncode else None
