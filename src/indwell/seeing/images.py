"""A picture from outside, as one bounded JPEG."""

from io import BytesIO

from PIL import Image, ImageOps

from indwell.errors import BadInput

MAX_BYTES = 16 * 1024**2
MAX_PIXELS = 25_000_000
MAX_EDGE = 1280
MAX_JPEG_BYTES = 1024**2
"""Of what comes out."""
DARK = 20
"""Of 255, for the brightest spot."""
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
_PLAIN = {"jfif", "jfif_version", "jfif_unit", "jfif_density", "dpi"}
"""All that a JPEG says of itself when it carries no metadata."""


def bounded(picture: bytes, edge: int = MAX_EDGE) -> bytes:
    """Upright, and without metadata. Blocking. Raises `BadInput` for one that is corrupt or huge."""
    if len(picture) > MAX_BYTES:
        raise _too_large()
    try:
        with Image.open(BytesIO(picture), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise _too_large()
            plain = image.format == "JPEG" and image.mode == "RGB" and image.info.keys() <= _PLAIN
            if plain and max(image.size) <= edge and len(picture) <= MAX_JPEG_BYTES:
                image.draft("L", (1, 1))  # The smallest decoding still reads all of it.
                image.load()
                return picture
            return _shrunk(image, edge)
    except BadInput:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise _too_large() from error
    except Exception as error:  # Pillow's decoders share no exception type.
        message = "The image is damaged, or is not a JPEG, PNG, WebP or GIF. Send another."
        raise BadInput(message, code="invalid_image") from error


def squared(jpeg: bytes, edge: int) -> bytes:
    """A bounded JPEG, stretched to the one shape that some models know."""
    with Image.open(BytesIO(jpeg)) as image:
        image.resize((edge, edge)).save(square := BytesIO(), "JPEG", quality=92)
    return square.getvalue()


def is_dark(jpeg: bytes) -> bool:
    """Whether a bounded JPEG shows nothing at all. A model would describe something anyway."""
    with Image.open(BytesIO(jpeg)) as image:
        image.draft("L", (image.width // 4 or 1, image.height // 4 or 1))
        return not any(image.convert("L").histogram()[DARK:])


def _shrunk(image: Image.Image, edge: int) -> bytes:
    image.draft("RGB", _fitted(image, edge))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # Sixteen bits, which converting would clip to white.
        image = image.point(lambda value: value / 257)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image = image.resize(_fitted(image, edge), reducing_gap=2)
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image if image.mode == "RGBA" else None)
    for quality in (88, 60, 30):
        paper.save(jpeg := BytesIO(), "JPEG", quality=quality)
        if jpeg.tell() <= MAX_JPEG_BYTES:
            break
    return jpeg.getvalue()


def _fitted(image: Image.Image, edge: int) -> tuple[int, int]:
    scale = min(1, edge / max(image.size))
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def _too_large() -> BadInput:
    limits = f"{MAX_BYTES // 1024**2} MiB and {MAX_PIXELS // 10**6} megapixels"
    return BadInput(f"The image is too large. Keep it within {limits}.", code="image_too_large")
