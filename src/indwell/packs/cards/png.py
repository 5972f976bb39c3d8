"""A PNG's chunks. Pillow is no use here: it caps a text chunk at 1 MiB and cannot drop one without recompressing."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_CHUNKS = 100_000
MAX_TEXT_BYTES = 64 * 2**20

_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
_PICTURE_KINDS = frozenset(b"IHDR PLTE tRNS IDAT IEND acTL fcTL fdAT gAMA cHRM sRGB iCCP".split())


@dataclass(frozen=True)
class _Chunk:
    kind: bytes
    whole: bytes

    @property
    def body(self) -> bytes:
        return self.whole[8:-4]


def picture_only(png: bytes) -> bytes:
    """The same picture or animation without any text, and so without the card."""
    return SIGNATURE + b"".join(chunk.whole for chunk in _chunks(png) if chunk.kind in _PICTURE_KINDS)


def texts(png: bytes, prefixes: tuple[str, ...]) -> dict[str, bytes]:
    """The texts whose keyword, in lower case, has one of the prefixes. Raises ValueError for a damaged file."""
    found: dict[str, bytes] = {}
    room = MAX_TEXT_BYTES
    for chunk in _chunks(png):
        if chunk.kind in _TEXT_KINDS:
            name, _, rest = chunk.body.partition(b"\0")
            keyword = name.decode("latin-1").strip().lower()
            if keyword.startswith(prefixes):
                found[keyword] = _text(chunk.kind, rest, room)
                room -= len(found[keyword])
                if room < 0:
                    raise ValueError(f"its text unpacks to more than {MAX_TEXT_BYTES // 2**20} MiB")
    return found


def _text(kind: bytes, rest: bytes, room: int) -> bytes:
    if kind == b"tEXt":
        return rest
    text = rest[1:] if kind == b"zTXt" else rest[2:].split(b"\0", 2)[-1]
    if kind == b"iTXt" and rest.startswith(b"\0"):
        return text
    try:
        return zlib.decompressobj().decompress(text, room + 1)
    except zlib.error as error:
        raise ValueError("its compressed text is damaged") from error


def _chunks(png: bytes) -> Iterator[_Chunk]:
    start = len(SIGNATURE)
    for _ in range(MAX_CHUNKS):
        end = start + 12 + int.from_bytes(png[start : start + 4])
        if end > len(png):
            raise ValueError("it is cut short")
        chunk = _Chunk(png[start + 4 : start + 8], png[start:end])
        yield chunk
        if chunk.kind == b"IEND":
            return
        start = end
    raise ValueError(f"it has more than {MAX_CHUNKS:,} chunks")
