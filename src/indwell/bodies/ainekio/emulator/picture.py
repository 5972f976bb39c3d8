"""A test picture, as the simplest valid JPEG: grey, with one shade for each block of 8 by 8 pixels."""

import math
import struct
from functools import cache


@cache
def disc_picture(width: int, height: int) -> bytes:
    """A bright disc on a chequerboard. Both sides are multiples of 8."""
    columns, rows = width // 8, height // 8
    shades = [
        235 if math.hypot(x - columns / 2, y - rows / 2) < rows / 3 else 40 + 60 * ((x + y) % 2)
        for y in range(rows)
        for x in range(columns)
    ]
    segments = {
        0xDB: bytes([0] + [8] * 64),  # With this quantiser a block's mean is its shade minus 128.
        0xC0: struct.pack(">BHH", 8, height, width) + bytes([1, 1, 0x11, 0]),
        # Two Huffman tables: four bits for the size of a change in shade, and one bit for the end of a block.
        0xC4: bytes([0x00, 0, 0, 0, 12, *[0] * 12, *range(12), 0x10, 1, *[0] * 15, 0]),
        0xDA: bytes([1, 1, 0, 0, 63, 0]),
    }
    header = b"".join(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in segments.items())
    return b"\xff\xd8" + header + _scan(shades) + b"\xff\xd9"


def _scan(shades: list[int]) -> bytes:
    bits = "".join(_block(shade - before) for before, shade in zip([128, *shades], shades, strict=False))
    bits += "1" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\x00")


def _block(change: int) -> str:
    size = change.bit_length()
    value = change if change > 0 else change + 2**size - 1
    return f"{size:04b}" + (f"{value:0{size}b}" if size else "") + "0"
