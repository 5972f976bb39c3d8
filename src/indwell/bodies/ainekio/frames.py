"""The binary messages: audio in both directions, and pictures from the body."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

MICROPHONE = 0x01
CAMERA = 0x02
CAMERA_CHUNK = 0x03
SPEAKER = 0x10
AUDIO_BYTES = 640
FRAME_S = 0.02
COUNTER_WRAP = 2**32
MAX_EARLY_JPEG_BYTES = 122_880
MAX_JPEG_BYTES = 262_144
MAX_MESSAGE_BYTES = 262_149
CHUNK_BYTES = 4096

_HEADER = struct.Struct("<BI")
_TOTAL_AND_OFFSET = struct.Struct("<II")


class Frame(NamedTuple):
    kind: int
    counter: int
    payload: bytes


def encode(kind: int, counter: int, payload: bytes) -> bytes:
    return _HEADER.pack(kind, counter % COUNTER_WRAP) + payload


def decode(data: bytes, *, later: bool) -> Frame | None:
    """None for what a peer drops: an unknown type, a short header or an invalid payload."""
    if len(data) < _HEADER.size:
        return None
    kind, counter = _HEADER.unpack_from(data)
    payload = data[_HEADER.size :]
    if kind in (MICROPHONE, SPEAKER):
        valid = len(payload) == AUDIO_BYTES
    elif kind == CAMERA:
        valid = is_still(payload, later=later)
    else:
        valid = later and kind == CAMERA_CHUNK and _piece(payload) is not None
    return Frame(kind, counter, payload) if valid else None


def is_still(jpeg: bytes, *, later: bool) -> bool:
    fits = len(jpeg) <= (MAX_JPEG_BYTES if later else MAX_EARLY_JPEG_BYTES)
    return fits and jpeg.startswith(b"\xff\xd8") and jpeg.endswith(b"\xff\xd9")


def chunks(counter: int, jpeg: bytes) -> Iterator[bytes]:
    for offset in range(0, len(jpeg), CHUNK_BYTES):
        place = _TOTAL_AND_OFFSET.pack(len(jpeg), offset)
        yield encode(CAMERA_CHUNK, counter, place + jpeg[offset : offset + CHUNK_BYTES])


def _piece(payload: bytes) -> tuple[int, int, bytes] | None:
    """A chunk's total length, offset and data, if they agree."""
    if not (data := payload[_TOTAL_AND_OFFSET.size :]):
        return None
    total, offset = _TOTAL_AND_OFFSET.unpack_from(payload)
    return (total, offset, data) if offset + len(data) <= total <= MAX_JPEG_BYTES else None


class Assembler:
    """Puts chunks together. It holds at most one picture, which a chunk out of place discards."""

    def __init__(self) -> None:
        self._counter_and_total: tuple[int, int] | None = None
        self._jpeg = bytearray()

    def add(self, frame: Frame) -> Frame | None:
        """A whole CAMERA frame when its last chunk arrives. Frames of other kinds are ignored."""
        if frame.kind != CAMERA_CHUNK or not (piece := _piece(frame.payload)):
            return None
        total, offset, data = piece
        if offset == 0:
            self._counter_and_total, self._jpeg = (frame.counter, total), bytearray()
        if self._counter_and_total != (frame.counter, total) or offset != len(self._jpeg):
            self._jpeg = bytearray()
            return None
        self._jpeg += data
        if len(self._jpeg) < total:
            return None
        jpeg, self._jpeg = bytes(self._jpeg), bytearray()
        return Frame(CAMERA, frame.counter, jpeg) if is_still(jpeg, later=True) else None
