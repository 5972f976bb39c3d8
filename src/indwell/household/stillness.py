"""Whether anything has happened in a picture, which costs a hundredth of searching it."""

from io import BytesIO

from PIL import Image, ImageChops

CELLS = (40, 30)
MIN_CHANGE = 12
"""In one cell's brightness, out of 255."""


def glance(jpeg: bytes) -> Image.Image:
    """Blocking. Too coarse to show a face, or a sensor's noise."""
    with Image.open(BytesIO(jpeg), formats=["JPEG"]) as picture:
        picture.draft("L", CELLS)
        return picture.convert("L").resize(CELLS, Image.Resampling.BOX)


def differs(before: Image.Image | None, after: Image.Image) -> bool:
    return before is None or max(ImageChops.difference(before, after).tobytes()) >= MIN_CHANGE
