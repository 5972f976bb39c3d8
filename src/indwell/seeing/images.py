"""A picture from outside, as one bounded JPEG."""

from contextlib import suppress
from io import BytesIO

from PIL import Image, ImageOps
from PIL.JpegImagePlugin import JpegImageFile

from indwell.errors import BadInput

MAX_BYTES = 16 * 1024**2
MAX_PIXELS = 25_000_000
MAX_SIDE = 2**16
"""Each row costs memory of its own, however narrow it is."""
MAX_SCANS = 500
"""A progressive JPEG has about ten. Each takes a pass over the whole picture, and may be a few bytes long."""
MAX_EDGE = 1280
MAX_JPEG_BYTES = 1024**2
"""Of what comes out."""
DARK = 20
"""Of 255, for the brightest spot."""
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
_SCAN, _END = b"\xff\xda", b"\xff\xd9"


def bounded(picture: bytes, edge: int = MAX_EDGE) -> bytes:
    """Upright, and without metadata. Blocking. Raises `BadInput` for one that is corrupt or huge."""
    if len(picture) > MAX_BYTES:
        raise _too_large()
    try:
        with Image.open(BytesIO(picture), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
                raise _too_large()
            if isinstance(image, JpegImageFile) and picture.count(_SCAN) > MAX_SCANS:
                raise _damaged()
            if _is_plain(image, picture) and max(image.size) <= edge and len(picture) <= MAX_JPEG_BYTES:
                image.draft("L", (1, 1))  # The smallest decoding still reads all of it.
                image.load()
                return picture
            return _shrunk(image, edge)
    except BadInput:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise _too_large() from error
    except Exception as error:  # Pillow's decoders share no exception type.
        raise _damaged() from error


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


def _is_plain(image: Image.Image, picture: bytes) -> bool:
    """A JPEG with no metadata, and nothing after its end, where a phone may put a video."""
    if not isinstance(image, JpegImageFile) or image.mode != "RGB" or image.info.get("progressive"):
        return False
    bare = all(name == "APP0" and content.startswith(b"JFIF") for name, content in image.applist)
    return bare and picture.find(_END) == len(picture) - len(_END)


def _shrunk(image: Image.Image, edge: int) -> bytes:
    image.draft("RGB", _fitted(image, edge))
    image.load()
    with suppress(Exception):  # Many cameras write faulty EXIF beside a sound picture.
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


def _damaged() -> BadInput:
    return BadInput("The image is damaged, or is not a JPEG, PNG, WebP or GIF. Send another.", code="invalid_image")


def _too_large() -> BadInput:
    limits = f"{MAX_BYTES // 1024**2} MiB and {MAX_PIXELS // 10**6} megapixels"
    return BadInput(f"The image is too large. Keep it within {limits}.", code="image_too_large")
