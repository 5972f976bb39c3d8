from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from support.pictures import centre_of, disc, encoded

from indwell.errors import BadInput
from indwell.seeing import images


def opened(jpeg):
    return Image.open(BytesIO(jpeg), formats=["JPEG"])


def test_a_plain_frame_is_not_compressed_twice():
    assert images.bounded(frame := disc()) == frame


def test_a_large_noisy_picture_is_bounded_in_pixels_and_bytes():
    noise = np.random.default_rng(0).integers(0, 2, (1400, 1400, 3), np.uint8) * 255
    jpeg = images.bounded(encoded(Image.fromarray(noise), quality=100, subsampling=0))
    assert opened(jpeg).size == (images.MAX_EDGE, images.MAX_EDGE)
    assert len(jpeg) <= images.MAX_JPEG_BYTES


def test_a_phone_photo_is_turned_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "Taken at home"
    jpeg = images.bounded(encoded(Image.new("RGB", (60, 40), "blue"), exif=exif, comment="Taken at home"))
    assert (opened(jpeg).size, centre_of(jpeg)) == ((40, 60), "blue")
    assert b"home" not in jpeg


@pytest.mark.parametrize(
    ("kind", "mode", "colour", "grey"),
    [
        ("PNG", "RGBA", (0, 0, 0, 0), 255),
        ("PNG", "I;16", 128 * 257, 128),
        ("PNG", "1", 1, 255),
        ("GIF", "L", 90, 90),
        ("WEBP", "RGB", (90, 90, 90), 90),
        ("JPEG", "CMYK", (0, 0, 0, 0), 255),
    ],
)
def test_other_formats_keep_their_look(kind, mode, colour, grey):
    jpeg = images.bounded(encoded(Image.new(mode, (3000, 1), colour), kind))
    assert opened(jpeg).getpixel((0, 0)) == pytest.approx((grey,) * 3, abs=3)


@pytest.mark.parametrize(
    "picture", [b"", b"<svg/>", b"\xff\xd8\xff\xd9", disc()[:-900], encoded(Image.new("RGB", (9, 9)), "TIFF")], ids=len
)
def test_what_is_corrupt_or_foreign_is_refused(picture):
    with pytest.raises(BadInput, match="damaged"):
        images.bounded(picture)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("edge", [5001, 12_000, 65_000])
def test_a_small_file_that_claims_many_pixels_is_refused(edge):
    jpeg = disc()
    at = jpeg.index(b"\xff\xc0") + 5
    with pytest.raises(BadInput, match="too large"):
        images.bounded(jpeg[:at] + 2 * edge.to_bytes(2) + jpeg[at + 4 :])


def test_a_huge_file_is_refused():
    with pytest.raises(BadInput, match="too large"):
        images.bounded(disc() + bytes(images.MAX_BYTES))


def test_a_small_file_that_would_take_much_memory_or_time_is_refused():
    with pytest.raises(BadInput, match="too large"):
        images.bounded(encoded(Image.new("1", (1, images.MAX_SIDE + 1)), "PNG"))
    jpeg = encoded(Image.new("L", (64, 64)), progressive=True)
    assert images.bounded(jpeg)
    with pytest.raises(BadInput, match="damaged"):
        images.bounded(jpeg[:-2] + jpeg[jpeg.rindex(b"\xff\xda") : -2] * images.MAX_SCANS + jpeg[-2:])


def test_metadata_that_pillow_does_not_know_is_stripped_too():
    for jpeg in (disc() + b"home" + disc(), disc()[:2] + b"\xff\xe5\x00\x06home" + disc()[2:]):
        assert b"home" not in images.bounded(jpeg)


def test_faulty_exif_does_not_spoil_a_sound_picture():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A maker"
    mistyped = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x01\x1b\x00\x02")
    assert opened(images.bounded(encoded(Image.new("RGB", (60, 40)), exif=mistyped))).size == (40, 60)
    assert images.bounded(encoded(Image.new("RGB", (60, 40)), "PNG", exif=b"Exif\0\0not a TIFF"))
