"""Finding the card inside a JSON, PNG or CHARX file, by content and never by suffix."""

import base64
import json
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from indwell.errors import BadInput
from indwell.packs.archives import unpack
from indwell.packs.cards import png

MAX_FILE_BYTES = 128 * 2**20
MAX_JSON_BYTES = 32 * 2**20
MAX_JSON_VALUES = 500_000
JPEG_SIGNATURE = b"\xff\xd8\xff"

_ASSET_KEYWORD = "chara-ext-asset_"
_EXPORT_AGAIN = "Download or export the card again."


@dataclass(frozen=True)
class Container:
    document: Any
    picture: bytes | None = None
    files: dict[str, bytes | Path] = field(default_factory=dict)
    """By path in lower case: base64 from a PNG, or an unpacked file."""

    def file(self, name: str) -> bytes | None:
        found = self.files.get(name.lower())
        if found is None:
            return None
        return read_bytes(found) if isinstance(found, Path) else from_base64(found)


def open_card(card: Path, scratch: Path, notes: list[str]) -> Container:
    content = read_bytes(card)
    if content.startswith(png.SIGNATURE):
        return _open_png(card, content)
    if content.startswith(b"PK") or zipfile.is_zipfile(card):
        return _open_charx(card, content if content.startswith(JPEG_SIGNATURE) else None, scratch, notes)
    if content.startswith((JPEG_SIGNATURE, b"RIFF", b"GIF8")):
        raise _only_a_picture(card)
    return Container(_parse(card, content))


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise BadInput(f"There is no file {path}. Name a card saved as PNG, JSON or CHARX.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path.name} is larger than {MAX_FILE_BYTES // 2**20} MiB. Use fewer or smaller pictures.")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the file's name and permissions.") from error


def from_base64(text: bytes) -> bytes:
    """Either alphabet, with or without line breaks and padding."""
    try:
        return base64.urlsafe_b64decode(text + b"==")
    except ValueError as error:
        raise BadInput(f"The card's encoded data is damaged. {_EXPORT_AGAIN}") from error


def _only_a_picture(card: Path) -> BadInput:
    return BadInput(
        f"{card.name} is a picture with no card in it. Get the original file: chat apps strip the card out."
    )


def _open_png(card: Path, content: bytes) -> Container:
    try:
        texts = png.texts(content, ("chara", "ccv3"))
    except ValueError as error:
        raise BadInput(f"{card.name} cannot be read as a PNG card: {error}. {_EXPORT_AGAIN}") from error
    if not (text := texts.get("ccv3") or texts.get("chara")):
        raise _only_a_picture(card)
    files: dict[str, bytes | Path] = {
        keyword.removeprefix(_ASSET_KEYWORD).lstrip(":"): asset
        for keyword, asset in texts.items()
        if keyword.startswith(_ASSET_KEYWORD)
    }
    return Container(_parse(card, text if re.match(rb"\s*\{", text) else from_base64(text)), content, files)


def _open_charx(card: Path, cover: bytes | None, scratch: Path, notes: list[str]) -> Container:
    if left_out := unpack(card, scratch):
        notes.append(f"Files in the archive that a pack cannot hold were discarded: {', '.join(left_out[:5])}.")
    paths = [path for path in sorted(scratch.rglob("*")) if path.is_file()]
    documents = [path for path in paths if path.name.lower() == "card.json" and scratch in path.parents[:2]]
    if not documents:
        raise BadInput(
            f"{card.name} is a zip file with no card.json in it. If it is a pack, use `indwell pack install`."
        )
    document = min(documents, key=lambda path: len(path.parts))
    root = document.parent
    files: dict[str, bytes | Path] = {
        path.relative_to(root).as_posix().lower(): path for path in paths if path.is_relative_to(root)
    }
    return Container(_parse(card, read_bytes(document)), cover, files)


def _parse(card: Path, content: bytes) -> Any:
    # Counted before parsing: a few megabytes of "[]," would take gigabytes as objects.
    if len(content) > MAX_JSON_BYTES or sum(map(content.count, b",[{")) > MAX_JSON_VALUES:
        raise BadInput(
            f"The card in {card.name} holds more than {MAX_JSON_BYTES // 2**20} MiB or {MAX_JSON_VALUES:,} values. "
            "Shorten it."
        )
    try:
        return json.loads(content, strict=False)
    except RecursionError as error:
        raise BadInput(f"{card.name} is nested too deeply to be a card. {_EXPORT_AGAIN}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{card.name} is not a PNG, CHARX or UTF-8 JSON card. Save it as one of those.") from error
    except ValueError as error:
        raise BadInput(f"The card in {card.name} is not valid JSON ({error}). {_EXPORT_AGAIN}") from error
