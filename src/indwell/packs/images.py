"""Refusing pictures that are damaged, or that would unpack to more than a page can hold."""

import warnings
from pathlib import Path

from PIL import Image, ImageSequence

from indwell.errors import BadInput
from indwell.packs.contents import MIB

MAX_IMAGE_BYTES = 32 * MIB
MAX_PIXELS = 25_000_000
MAX_ANIMATION_PIXELS = 200_000_000
MAX_FRAMES = 1000


def check_image(path: Path) -> int:
    """Decodes every frame, and returns how many pixels that was. Raises `BadInput`."""
    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise BadInput(f"{path.name} is larger than {MAX_IMAGE_BYTES // MIB} MiB. Use a smaller picture.")
    too_large = BadInput(f"{path.name} has too many pixels or frames. Keep it within 5000 by 5000 pixels.")
    decoded = 0
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("PNG", "WEBP", "JPEG", "GIF")) as image,
        ):
            for count, frame in enumerate(ImageSequence.Iterator(image), 1):
                decoded += (pixels := frame.width * frame.height)
                if pixels > MAX_PIXELS or decoded > MAX_ANIMATION_PIXELS or count > MAX_FRAMES:
                    raise too_large
                frame.load()
    except BadInput:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except Exception as error:  # Pillow's decoders share no exception type.
        raise BadInput(f"{path.name} is damaged or is not a PNG, WebP, JPEG or GIF picture. Save it again.") from error
    return decoded
