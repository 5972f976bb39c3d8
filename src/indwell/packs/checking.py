"""The checks that are too slow for a listing: every picture decoded, every model opened."""

import json
from collections.abc import Iterator

from indwell.errors import BadInput
from indwell.packs.contents import IMAGE_SUFFIXES, Contents, File
from indwell.packs.images import check_image
from indwell.packs.rigs import inspect_vrm

MAX_PACK_PIXELS = 600_000_000
_ONNX_START = b"\x08"


def damaged_files(contents: Contents) -> Iterator[str]:
    """A sentence for each."""
    pixels = 0
    for file in contents.files.values():
        try:
            if file.name.lower().endswith(IMAGE_SUFFIXES):
                pixels += check_image(contents.path(file))
            else:
                _check_model(contents, file)
        except BadInput as error:
            yield str(error)
        if pixels > MAX_PACK_PIXELS:
            yield "Its pictures are too large together. Use fewer or smaller ones."
            return


def _check_model(contents: Contents, file: File) -> None:
    name = file.name.lower()
    if name.endswith(".vrm"):
        inspect_vrm(contents, file)
    elif name.endswith(".onnx") and contents.read(file, 1) != _ONNX_START:
        raise BadInput(f"{file.name} is not an ONNX model. Download the voice again.")
    elif name.endswith(".onnx.json"):
        try:
            json.loads(contents.text(file))["phoneme_id_map"]
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise BadInput(f"{file.name} does not describe a Piper voice. Download the voice again.") from error
