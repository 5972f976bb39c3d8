"""Packs, pictures, models and zips for tests."""

import io
import json
import struct
import zipfile

from PIL import Image

MANIFEST = 'schema_version = 1\n[character]\nid = "moss"\nname = "Moss"\n[files]\nen = "moss.md"\n'
FILES = {"pack.toml": MANIFEST, "moss.md": "You are Moss."}


def write_pack(folder, manifest=MANIFEST, files=None):
    for name, content in (FILES | {"pack.toml": manifest} | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def picture(size=(8, 8), kind="PNG", mode="RGB"):
    Image.new(mode, size).save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def zipped(entries):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return stream.getvalue()


def glb(model):
    text = json.dumps(model).encode()
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text


def vrm0(*presets, **model):
    groups = [{"name": name.title(), "presetName": name, "binds": [{}]} for name in presets]
    extension = {"meta": {"licenseName": "CC0"}, "blendShapeMaster": {"blendShapeGroups": groups}}
    return glb({"extensions": {"VRM": extension}, **model})
