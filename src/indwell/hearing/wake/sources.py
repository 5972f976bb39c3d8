"""Where a wake model comes from: a folder, the `pymicro-wakeword` package, or an address."""

import asyncio
from base64 import urlsafe_b64decode
from importlib.metadata import PackageNotFoundError, PackagePath, files
from pathlib import Path
from urllib.parse import quote

import httpx

from indwell.documents import MAX_FILE_BYTES, read_text
from indwell.errors import BadInput, Unavailable
from indwell.hearing.wake.manifest import MAX_MODEL_BYTES, Model, parse_manifest

FETCH_TIMEOUT_S = 60


def from_path(path: Path) -> Model:
    """A manifest, or a folder that holds one."""
    if path.is_dir():
        if len(found := [each for each in path.glob("*.json") if not each.name.startswith(".")]) != 1:
            raise BadInput(f"{path} holds {len(found)} .json files. Give the path of the model's manifest.")
        path = found[0]
    if path.suffix.lower() == ".tflite":
        raise BadInput(f"{path.name} is the model itself. Give the .json manifest that goes with it.")
    manifest = parse_manifest(read_text(path), path)
    if not (file := path.with_name(manifest.model)).is_file():
        raise BadInput(f"The manifest names {manifest.model}, which is not beside it. Put it in {path.parent}.")
    if file.stat().st_size > MAX_MODEL_BYTES:
        raise _too_large(file.name)
    return Model(manifest, file.read_bytes())


def bundled() -> dict[str, PackagePath]:
    """The models that come with the package, by id."""
    try:
        return {file.stem: file for file in files("pymicro-wakeword") or [] if file.suffix == ".tflite"}
    except PackageNotFoundError:
        return {}


def from_package(name: str) -> Model:
    if not (file := (known := bundled()).get(name)):
        raise BadInput(f"There is no bundled model '{name}'. They are: {', '.join(known)}.", code="not_found")
    model = from_path(Path(file.locate()).with_suffix(".json"))
    if file.hash and file.hash.mode == "sha256":
        model.check_hash(urlsafe_b64decode(f"{file.hash.value}=").hex())
    return model


def is_address(source: str) -> bool:
    return source.lower().startswith(("https://", "http://"))


async def from_address(url: str, sha256: str | None) -> Model:
    """`url` is the manifest's. A download always needs a hash to compare with."""
    try:
        async with asyncio.timeout(FETCH_TIMEOUT_S), httpx.AsyncClient(follow_redirects=True, timeout=None) as client:
            address = httpx.URL(url)
            manifest = parse_manifest(await _fetch(client, address, MAX_FILE_BYTES), "What is at that address")
            model = Model(manifest, await _fetch(client, address.join(quote(manifest.model)), MAX_MODEL_BYTES))
    except httpx.InvalidURL as error:
        raise BadInput(f"That is not a valid address ({error}). Copy it again.") from error
    except (httpx.HTTPError, TimeoutError) as error:
        cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else str(error)
        raise Unavailable(f"Could not download the model ({cause or 'no answer'}). Check the address.") from error
    # Whoever can alter a model on its way can alter the hash in its manifest.
    if not (sha256 or (manifest.sha256 and address.scheme == "https")):
        message = f"The download's SHA-256 is {model.sha256}. If that is its maker's, give it with --sha256."
        raise BadInput(message, code="hash_needed")
    return model


async def _fetch(client: httpx.AsyncClient, url: httpx.URL, max_bytes: int) -> bytes:
    content = bytearray()
    async with client.stream("GET", url) as response:
        async for chunk in response.raise_for_status().aiter_bytes():
            content += chunk
            if len(content) > max_bytes:
                raise _too_large(url.path.rpartition("/")[2] or "The download")
    return bytes(content)


def _too_large(name: str) -> BadInput:
    return BadInput(f"{name} is far too large for a part of a wake model. Check that it is the right file.")
