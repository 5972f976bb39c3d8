"""The child process in which pictures are searched. It is told no names, and keeps nothing."""

import os
from base64 import b64decode
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil
from PIL import Image

from indwell.household.faces import Faces
from indwell.household.sightings import Place
from indwell.models import child
from indwell.models.serving import serve

if TYPE_CHECKING:
    from indwell.household.animals import Animals

NICENESS = 5
Found = list[dict[str, Any]]


def _opened(jpeg: str) -> Image.Image:
    return Image.open(BytesIO(b64decode(jpeg)), formats=["JPEG"]).convert("RGB")


@cache
def _animals(detector: str, embedder: str) -> "Animals":
    from indwell.household.animals import Animals

    return Animals(Path(detector), Path(embedder))


def main() -> None:
    orders, faces = child.take_orders(), Faces()
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS") if os.name == "nt" else NICENESS)  # noqa: B009

    def places(jpeg: str, narrowest: float) -> Found:
        return list(map(asdict, faces.find(_opened(jpeg), narrowest)))

    def face(jpeg: str, place: dict[str, float]) -> Found:
        return [asdict(faces.describe(_opened(jpeg), Place(**place)))]

    def person(jpeg: str) -> Found:
        return list(map(asdict, faces.sightings(_opened(jpeg))))

    def pet(jpeg: str, models: list[str]) -> Found:
        return list(map(asdict, _animals(*models).sightings(_opened(jpeg))))

    serve({"/places": places, "/face": face, "/person": person, "/pet": pet}, orders["key"])


if __name__ == "__main__":
    main()
