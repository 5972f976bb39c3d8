"""A card's pictures as a portrait and sprites. Nothing is fetched."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from PIL import Image

from indwell.errors import BadInput
from indwell.packs.cards import png
from indwell.packs.cards.card import Asset, Card, slug
from indwell.packs.cards.containers import JPEG_SIGNATURE, Container, from_base64, read_bytes
from indwell.packs.cards.report import counted
from indwell.packs.contents import IMAGE_SUFFIXES, LeavesFolder, relative_name
from indwell.packs.images import check_image

PORTRAIT = "portrait.png"
MAX_SPRITES = 64
MAX_TOTAL_PIXELS = 400_000_000

EXPRESSIONS_BY_EMOTION = {
    "neutral": ("neutral", "default", "normal"),
    "happy": ("happy", "joy", "smile", "excitement"),
    "sad": ("sad", "sadness", "sorrow", "grief"),
    "surprised": ("surprised", "surprise", "realization"),
    "curious": ("curious", "curiosity", "confusion"),
    "concerned": ("concerned", "worried", "caring", "nervousness"),
    "amused": ("amused", "amusement", "laugh"),
    "angry": ("angry", "anger", "annoyance"),
}
"""The emotions that the engine guesses, each with the sprites that can show it, best first."""

_KNOWN_EXPRESSIONS = {
    *(name for names in EXPRESSIONS_BY_EMOTION.values() for name in names),
    *("admiration", "approval", "desire", "disappointment", "disapproval", "disgust", "embarrassment", "fear"),
    *("gratitude", "love", "optimism", "pride", "relief", "remorse"),
}
_SIGNATURES = {png.SIGNATURE: ".png", JPEG_SIGNATURE: ".jpg", b"GIF8": ".gif", b"RIFF": ".webp"}
_SUFFIXES = (*IMAGE_SUFFIXES, ".apng")
_FRAME = re.compile(r"(?:-talk|-blink)+$")
_EMBEDDED = ("embeded", "embedded", "__asset")


@dataclass
class _Album:
    """Writes pictures into the pack, each checked and with any card taken out of it."""

    target: Path
    notes: list[str]
    pixels: int = 0

    def save(self, content: bytes | None, name: str) -> Path | None:
        if content is None:
            return None
        suffix = next((suffix for start, suffix in _SIGNATURES.items() if content.startswith(start)), None)
        if suffix is None:
            self.notes.append(f"The picture {name} was dropped, because it is not PNG, JPEG, WebP or GIF.")
            return None
        path = self.target / (name + suffix)
        path.parent.mkdir(exist_ok=True)
        try:
            path.write_bytes(png.picture_only(content) if suffix == ".png" else content)
        except ValueError as error:
            raise BadInput(f"{path.name} is damaged: {error}. Replace or remove it.") from error
        self.pixels += check_image(path)
        if self.pixels > MAX_TOTAL_PIXELS:
            raise BadInput(
                f"The card's pictures have more than {MAX_TOTAL_PIXELS:,} pixels. Use fewer or smaller ones."
            )
        return path


def write_pictures(card: Card, container: Container, files: list[Path], target: Path, notes: list[str]) -> list[str]:
    """Returns the expressions that have a sprite. If there are any, `neutral` is one and there is a portrait."""
    sources: dict[str, Callable[[], bytes | None]] = {}
    for asset in card.assets:
        if asset.kind in ("emotion", "expression"):
            sources.setdefault(_expression(asset.name), partial(_load, asset, container, notes))
    for path in files:
        sources[_expression(path.name)] = partial(read_bytes, path)
    names = sorted(sources, key=lambda name: (name not in _KNOWN_EXPRESSIONS, name))
    if names[MAX_SPRITES:]:
        notes.append(f"Only {MAX_SPRITES} of the {len(names)} sprites were taken.")
    if others := sum(asset.kind not in ("emotion", "expression", "icon") for asset in card.assets):
        notes.append(
            counted(
                others, "One background or other asset was dropped.", "{} backgrounds or other assets were dropped."
            )
        )
    album = _Album(target, notes)
    saved = {name: album.save(sources[name](), f"sprites/{name}") for name in names[:MAX_SPRITES]}
    sprites = {name: path for name, path in saved.items() if path}
    resting = next((sprites[name] for name in EXPRESSIONS_BY_EMOTION["neutral"] if name in sprites), None)
    portrait = _write_portrait(card, container, resting or next(iter(sprites.values()), None), album)
    if "neutral" not in sprites and (stand_in := resting or portrait):
        album.save(stand_in.read_bytes(), "sprites/neutral")
        return ["neutral", *sprites]
    return list(sprites)


def map_emotions(expressions: list[str]) -> dict[str, str]:
    """Each emotion's expression: the engine's own names first, then the other sprites under theirs."""
    shown = {
        emotion: best
        for emotion, choices in EXPRESSIONS_BY_EMOTION.items()
        if (best := next((name for name in choices if name in expressions), None))
    }
    others = (_FRAME.sub("", name) for name in expressions)
    return shown | {name: name for name in others if name not in shown.values() and name not in shown}


def sprite_files(card_file: Path, name: str, folder: Path | None) -> list[Path]:
    """The pictures in `folder`, or else in a folder beside the card that is named after the character."""
    if folder:
        if not (files := _pictures_in(folder)):
            raise BadInput(f"There are no pictures in {folder}. Name a folder with neutral.png, joy.png and so on.")
        return files
    # Matched against what is there, so that a name can never act as a path.
    beside = [path for path in card_file.parent.glob("*") if path.name.casefold() == name.casefold()]
    # Nobody chose this folder, and it may hold private photos.
    return [path for found in beside for path in _pictures_in(found) if _expression(path.name) in _KNOWN_EXPRESSIONS]


def _pictures_in(folder: Path) -> list[Path]:
    files = [path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() in _SUFFIXES and path.is_file()]
    if links := [path for path in files if not path.resolve().is_relative_to(folder.resolve())]:
        raise LeavesFolder(links[0].name)
    return files


def _expression(name: str) -> str:
    return slug(name.rpartition(".")[0] if name.lower().endswith(_SUFFIXES) else name, "expression")


def _load(asset: Asset, container: Container, notes: list[str]) -> bytes | None:
    scheme, _, rest = asset.address.partition(":")
    scheme = scheme.lower()
    if scheme == "ccdefault":
        return container.picture
    if scheme == "data":
        return from_base64(rest.partition(",")[2].encode("ascii", "ignore"))
    if scheme not in _EMBEDDED:
        notes.append(
            "Pictures on the web or elsewhere outside the card were not fetched. Save them as sprites yourself."
        )
        return None
    name = relative_name(rest.removeprefix("//"))
    content = container.file(name) or container.file(unquote(name))
    if content is None:
        notes.append(f"The picture '{asset.name[:40]}' is missing from the card, or is not PNG, JPEG, WebP or GIF.")
    return content


def _write_portrait(card: Card, container: Container, sprite: Path | None, album: _Album) -> Path | None:
    icon = min((a for a in card.assets if a.kind == "icon"), key=lambda a: a.name.lower() != "main", default=None)
    portrait = album.target / PORTRAIT
    saved = (
        album.save(
            _load(icon, container, album.notes) if icon and not _is_png(container.picture) else None, portrait.stem
        )
        or album.save(container.picture, portrait.stem)
        or album.save(sprite.read_bytes() if sprite else None, portrait.stem)
    )
    if saved and saved != portrait:
        with Image.open(saved) as image:
            image.convert("RGBA").save(portrait)
        saved.unlink()
    return saved and portrait


def _is_png(content: bytes | None) -> bool:
    return content is not None and content.startswith(png.SIGNATURE)
