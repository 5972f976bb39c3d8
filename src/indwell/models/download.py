"""Fetching one file from the model hub. The hub's own downloader starts over after a cut; this one resumes."""

import hashlib
import time
from pathlib import Path

import httpx
from huggingface_hub import constants, hf_hub_url
from huggingface_hub.utils._headers import build_hf_headers
from rich.progress import Progress, TaskID

from indwell.errors import Unavailable
from indwell.models.catalogue import Model

ATTEMPTS_WITHOUT_PROGRESS = 3
_RESUME = "Check the connection and run the command again; the download resumes where it stopped."
_REFUSALS = {
    401: "The hub wants a valid token. Check HF_TOKEN.",
    403: "The hub or a proxy forbids it. Check HF_TOKEN and HF_ENDPOINT.",
    404: "The hub has no such file. Check the name and HF_ENDPOINT.",
}


def download(model: Model, file: str, folder: Path, progress: Progress) -> None:
    """Put the file in `folder`, whole and checked, or raise and keep what arrived for next time."""
    target = folder / Path(file).name
    if target.exists():
        return
    if constants.HF_HUB_OFFLINE:
        raise Unavailable(f"{model.repository} is not downloaded and HF_HUB_OFFLINE is set. Unset it for one run.")
    part = target.with_name(f"{target.name}.part")
    part.touch()
    url = hf_hub_url(model.repository, file, revision=model.revision)
    bar = progress.add_task(f"{model.repository.split('/')[-1]}: {target.name}", total=None)
    failures, furthest = 0, part.stat().st_size
    while True:
        try:
            digest = _fetch_rest(url, part, progress, bar)
            break
        except httpx.HTTPError as error:
            size = part.stat().st_size
            failures, furthest = (0, size) if size > furthest else (failures + 1, furthest)
            status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else 0
            if status in _REFUSALS or failures >= ATTEMPTS_WITHOUT_PROGRESS:
                progress.remove_task(bar)
                cause, remedy = f"HTTP {status}" if status else error, _REFUSALS.get(status, _RESUME)
                message = f"Could not download {target.name} from {model.repository} ({cause}). {remedy}"
                raise Unavailable(message) from error
            time.sleep(0.3 * failures)
    if digest:
        with part.open("rb") as content:
            intact = hashlib.file_digest(content, "sha256").hexdigest() == digest
        if not intact:
            part.unlink()
            raise Unavailable(f"{target.name} from {model.repository} arrived damaged. Run the command again.")
    part.replace(target)


def _fetch_rest(url: str, part: Path, progress: Progress, bar: TaskID) -> str | None:
    """Append what is missing, and return the SHA-256 that the hub gives for large files."""
    have = part.stat().st_size
    headers = build_hf_headers() | {"Accept-Encoding": "identity", "Range": f"bytes={have}-"}
    timeout = max(30, constants.HF_HUB_DOWNLOAD_TIMEOUT)
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as response:
        if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            part.write_bytes(b"")
        response.raise_for_status()
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            have = 0
        length = response.headers.get("Content-Length")
        progress.update(bar, completed=have, total=have + int(length) if length else None)
        with part.open("ab" if have else "wb") as file:
            for block in response.iter_bytes():
                file.write(block)
                progress.advance(bar, len(block))
    # Only the hub's own answer holds the hash; the storage it redirects to has tags of another kind.
    hub = next((hop for hop in response.history if "X-Linked-ETag" in hop.headers), None)
    tag = hub.headers["X-Linked-ETag"] if hub else "" if response.history else response.headers.get("ETag", "")
    digest = str(tag).strip('"')
    return digest if len(digest) == 64 else None
