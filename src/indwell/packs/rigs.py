"""What a drawing, a folder of sprites or a VRM model can do, found without a browser."""

import json
import posixpath
import re
import struct
from dataclasses import dataclass, field
from typing import Any, Literal
from xml.parsers import expat

from indwell.errors import BadInput
from indwell.packs.contents import IMAGE_SUFFIXES, MIB, Contents, File, folded, relative_name

MAX_VRM_BYTES = 64 * MIB
MAX_SVG_BYTES = 2 * MIB
MAX_SVG_ELEMENTS = 4000
_MAX_VRM_JSON_BYTES = 8 * MIB
_GLB_HEAD = struct.Struct("<4sIII4s")
_SVG_POSE = re.compile(rb"data-(?:pose|shape|mouth)-([a-z][a-z0-9_-]*)\s*=")
_SVG_MOVEMENTS = {"idle", "listening", "thinking", "speaking", "breath", "sway", "yaw", "pitch", "roll", "blink"}
_SPRITE = re.compile(r"(.+?)((?:[._ -](?:talk|blink))*)")
VOWELS = ("aa", "ih", "ou", "ee", "oh")
_VRM_MOVEMENTS = {*VOWELS, "blink", "blinkleft", "blinkright", "lookup", "lookdown", "lookleft", "lookright"}
_VRM0_NAMES = dict(zip("aiueo", VOWELS, strict=True)) | {
    "joy": "happy",
    "sorrow": "sad",
    "fun": "relaxed",
    "blink_l": "blinkLeft",
    "blink_r": "blinkRight",
}


@dataclass(frozen=True)
class Rig:
    type: Literal["vector", "sprites", "vrm"]
    expressions: tuple[str, ...]
    """A VRM 0.x model's go by their 1.0 names, as they do in the page."""
    file: File | None = None
    sprites: dict[str, dict[str, File]] = field(default_factory=dict)
    vowels: tuple[str, ...] = ()
    licence: str = ""
    warnings: tuple[str, ...] = ()


def check_size(file: File, limit: int) -> None:
    if file.size > limit:
        raise BadInput(f"{file.name} is larger than {limit // MIB} MiB. Use a smaller one.")


def inspect_svg(contents: Contents, file: File) -> Rig:
    check_size(file, MAX_SVG_BYTES)
    drawing = contents.read(file, MAX_SVG_BYTES)
    if b"<!ENTITY" in drawing:
        raise BadInput(f"{file.name} declares XML entities. Export it as plain SVG.")
    try:
        expat.ParserCreate().Parse(drawing, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise BadInput(f"{file.name} is not a valid SVG drawing ({error}). Export it again.") from error
    if not re.search(rb"<svg\s[^>]{0,4000}viewBox", drawing):
        raise BadInput(f"{file.name} has no <svg> element with a viewBox. Export it with one.")
    if (tags := drawing.count(b"<")) > MAX_SVG_ELEMENTS and tags - drawing.count(b"</") > MAX_SVG_ELEMENTS:
        raise BadInput(f"{file.name} has more than {MAX_SVG_ELEMENTS} elements. Simplify it.")
    names = {name.decode() for name in set(_SVG_POSE.findall(drawing))} - _SVG_MOVEMENTS - {"emphasis"}
    return Rig("vector", tuple(sorted(names)), file)


def inspect_sprites(contents: Contents, folder: str) -> Rig:
    wanted = folded(relative_name(folder))
    sprites: dict[str, dict[str, File]] = {}
    for name, file in contents.files.items():
        parent, base = posixpath.split(name)
        stem, suffix = posixpath.splitext(base)
        if (parent or ".") == wanted and suffix in IMAGE_SUFFIXES and (match := _SPRITE.fullmatch(stem)):
            frame = "_".join(word for word in ("talk", "blink") if word in match[2]) or "idle"
            sprites.setdefault(match[1], {}).setdefault(frame, file)
    if not sprites:
        raise BadInput(f"There are no pictures in '{folder}'. Add neutral.png there.")
    warnings = []
    for expression, frames in sprites.items():
        if "idle" not in frames:
            frames["idle"] = next(iter(frames.values()))
            warnings.append(f"The sprite '{expression}' has no resting picture. Add {expression}.png.")
    expressions = tuple(sorted(sprites))
    if "neutral" not in sprites:
        stand_in = next((name for name in ("idle", "default", "normal") if name in sprites), expressions[0])
        sprites["neutral"] = sprites[stand_in]
        warnings.append(f"There is no neutral sprite, so '{stand_in}' stands in. Add neutral.png.")
    return Rig("sprites", expressions, sprites=sprites, warnings=tuple(warnings))


def inspect_vrm(contents: Contents, file: File) -> Rig:
    check_size(file, MAX_VRM_BYTES)
    try:
        magic, version, length, json_length, kind = _GLB_HEAD.unpack(contents.read(file, _GLB_HEAD.size))
        if (magic, version, kind) != (b"glTF", 2, b"JSON") or length > file.size or json_length > _MAX_VRM_JSON_BYTES:
            raise ValueError("not whole binary glTF")
        model = json.loads(contents.read(file, _GLB_HEAD.size + json_length)[_GLB_HEAD.size :])
        parts = (*model.get("buffers", ()), *model.get("images", ()))
        if any(not part.get("uri", "data:").startswith("data:") for part in parts):
            raise BadInput(f"{file.name} loads files from outside itself. Export it with its textures embedded.")
        expressions, licence = _vrm_expressions(model["extensions"])
        return _vrm_rig(file, expressions, licence)
    except (struct.error, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise BadInput(f"{file.name} is damaged or is not a VRM model. Export it again as VRM 0.x or 1.0.") from error


def _vrm_expressions(extensions: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """Those that move something, and the model's licence."""
    if "VRMC_vrm" in extensions:
        vrm = extensions["VRMC_vrm"]
        groups = vrm.get("expressions", {})
        found, licence = groups.get("custom", {}) | groups.get("preset", {}), vrm.get("meta", {}).get("licenseUrl")
    else:
        vrm, found = extensions["VRM"], {}
        for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", ()):
            preset = group.get("presetName") or "unknown"
            found[group.get("name") or preset if preset == "unknown" else _VRM0_NAMES.get(preset, preset)] = group
        licence = vrm.get("meta", {}).get("licenseName")
    binds = ("morphTargetBinds", "materialColorBinds", "textureTransformBinds", "binds", "materialValues")
    return {name: group for name, group in found.items() if any(map(group.get, binds))}, str(licence or "")[:200]


def _vrm_rig(file: File, found: dict[str, Any], licence: str) -> Rig:
    vowels = tuple(vowel for vowel in VOWELS if vowel in found)
    expressions = tuple(sorted(name for name in found if name.lower() not in _VRM_MOVEMENTS))
    warnings = []
    if missing := ", ".join(vowel for vowel in VOWELS if vowel not in vowels):
        outcome = "its speech looks plainer" if vowels else "its mouth cannot move"
        warnings.append(f"{file.name} lacks the mouth shapes {missing}, so {outcome}.")
    if held := ", ".join(name for name in expressions if found[name].get("overrideMouth", "none") != "none"):
        warnings.append(f"In {file.name}, {held} would hold the mouth still. Set overrideMouth to none.")
    return Rig("vrm", expressions, file, vowels=vowels, licence=licence, warnings=tuple(warnings))
