"""A pack's face: which rig it uses, and what each emotion does to it."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from indwell.errors import BadInput
from indwell.packs.contents import IMAGE_SUFFIXES, Contents, File, folded, relative_name
from indwell.packs.manifest import EFFECTS, MOTIONS, NEUTRAL, Avatar, Manifest
from indwell.packs.rigs import Rig, inspect_sprites, inspect_svg, inspect_vrm

BUNDLED = Path(__file__).parent / "bundled"
BUILT_IN_FACE = BUNDLED / "wren" / "face.svg"
BUILT_IN_NAME = ".built-in/face.svg"
"""How every pack serves that face. A hidden name cannot be one of its own files."""
_LIVE2D_NOTE = "Indwell may not include Live2D's runtime, so this character wears the built-in face."
_KIN = (
    ("happy", "joy", "happiness", "joyful", "smile", "cheerful", "excited", "excitement", "love", "pleased"),
    ("sad", "sorrow", "sadness", "grief", "cry", "disappointed", "disappointment", "wistful"),
    ("angry", "anger", "mad", "annoyed", "annoyance", "grumpy"),
    ("surprised", "surprise", "shocked", "shock", "astonished", "alarmed"),
    ("relaxed", "fun", "calm", "relief", "content"),
    ("amused", "amusement", "fun", "laugh", "playful", "relaxed"),
    ("curious", "curiosity", "interested", "confused", "confusion"),
    ("concerned", "worried", "concern", "nervous", "nervousness", "caring", "fear"),
    ("afraid", "fear", "scared", "fearful"),
    ("embarrassed", "embarrassment", "shy"),
    ("disgusted", "disgust"),
    ("proud", "pride"),
    ("sleepy", "tired", "weary"),
)


@cache
def _built_in() -> Rig:
    contents = Contents(BUILT_IN_FACE.parent)
    file = contents.require(BUILT_IN_FACE.name)
    return replace(inspect_svg(contents, file), file=file._replace(name=BUILT_IN_NAME))


def file_url(pack_id: str, file: File) -> str:
    return f"/api/packs/{quote(pack_id, safe='')}/files/{quote(file.name)}?v={file.stamp:x}"


def expression_like(name: str, expressions: dict[str, str]) -> str | None:
    """`expressions` holds the rig's ids by their lower-case forms."""
    if (name := folded(name)) in expressions:
        return expressions[name]
    return next((expressions[word] for kin in _KIN if name in kin for word in kin if word in expressions), None)


class Appearance:
    def __init__(self, contents: Contents, manifest: Manifest, emotions: tuple[str, ...]) -> None:
        """Raises only if a path leaves the folder."""
        self._avatar = avatar = manifest.avatar
        for written in (avatar.file, avatar.folder, avatar.portrait):
            relative_name(written)
        self.problems: list[str] = []
        self.type = avatar.type or _likely_type(contents, avatar)
        self.note: str | None = None
        self.portrait = self._find_portrait(contents)
        self._own = self._find_rig(contents)
        self.rig = self._own or _built_in()
        # A map that was written for a rig which is not in use says nothing about the built-in face.
        self._mapped = bool(self._own) or self.type == "vector"
        self.expressions = self._match(emotions)
        self.effects = self._bind(manifest.effects, emotions)
        unknown = [name for name in avatar.motion if name not in MOTIONS]
        self._report(unknown, f"No face has the motion {{}}. [avatar.motion] takes {' and '.join(MOTIONS)}.")

    def look(self, pack_id: str) -> dict[str, Any]:
        rig = self.rig
        return {
            "type": rig.type,
            "url": file_url(pack_id, rig.file) if rig.file else None,
            "sprites": {
                expression: {frame: file_url(pack_id, file) for frame, file in frames.items()}
                for expression, frames in rig.sprites.items()
            },
            "emotions": dict(self.expressions),
            "motion": dict(self._avatar.motion),
            "effects": {emotion: list(effects) for emotion, effects in self.effects.items()},
            "note": self.note,
        }

    def _find_portrait(self, contents: Contents) -> File | None:
        if not (written := self._avatar.portrait):
            return next(filter(None, (contents.files.get(f"portrait{suffix}") for suffix in IMAGE_SUFFIXES)), None)
        if (file := contents.find(written)) and file.name.lower().endswith(IMAGE_SUFFIXES):
            return file
        self.problems.append(f"The portrait '{written}' is not a picture in the pack. Add it or correct pack.toml.")
        return None

    def _find_rig(self, contents: Contents) -> Rig | None:
        avatar = self._avatar
        try:
            if self.type == "live2d":
                raise BadInput(_LIVE2D_NOTE)
            if self.type == "sprites":
                rig = inspect_sprites(contents, avatar.folder or "sprites")
            elif self.type == "vrm":
                rig = inspect_vrm(contents, _rig_file(contents, avatar.file, ".vrm"))
            elif avatar.file or "face.svg" in contents.files:
                rig = inspect_svg(contents, _rig_file(contents, avatar.file or "face.svg", ".svg"))
            else:
                self.note = "This character has no face of its own, so it wears the built-in one."
                return None
        except BadInput as error:
            self.note = str(error) if self.type == "live2d" else f"{error} Until then it wears the built-in face."
            self.problems.append(self.note)
            return None
        self.problems += rig.warnings
        return rig

    def _match(self, emotions: tuple[str, ...]) -> dict[str, str]:
        offered = {NEUTRAL: NEUTRAL} | {folded(name): name for name in self.rig.expressions}
        asked = self._avatar.emotions
        matched, lacking = {}, []
        for emotion in emotions:
            found = expression_like(asked[emotion], offered) if self._mapped and emotion in asked else None
            if self._mapped and emotion in asked and not found:
                self.problems.append(
                    f"avatar.emotions.{emotion} names '{asked[emotion]}', which the rig lacks. "
                    f"It has {', '.join(offered.values())}."
                )
            elif not (found or expression_like(emotion, offered)):
                lacking.append(emotion)
            matched[emotion] = found or expression_like(emotion, offered) or offered[NEUTRAL]
        unlisted = [emotion for emotion in asked if emotion not in emotions]
        unused = [name for key, name in offered.items() if key != NEUTRAL and name not in matched.values()]
        remedy = "Map one in [avatar.emotions]." if self._mapped else "Give the pack a face that Indwell can show."
        self._report(lacking, f"The face has no expression for {{}}, and stays neutral. {remedy}")
        self._report(unlisted, "[avatar.emotions] maps {}, which emotions.available lacks. Add it there.")
        if self._own:
            self._report(unused, "No emotion uses the rig's {}. Add to emotions.available or [avatar.emotions].")
        return matched

    def _bind(self, table: dict[str, tuple[str, ...]], emotions: tuple[str, ...]) -> dict[str, list[str]]:
        bound: dict[str, list[str]] = {}
        for key, values in table.items():
            for value in dict.fromkeys(values):
                # 'anger' can be either, so the order 'emotion = effect' is tried first.
                emotion, effect = (key, value) if key in emotions and value in EFFECTS else (value, key)
                if emotion in emotions and effect in EFFECTS:
                    bound[emotion] = list(dict.fromkeys((*bound.get(emotion, ()), effect)))
                else:
                    self.problems.append(
                        f"effects.{key} = '{value}' is ignored. "
                        f"Pair an available emotion with one of {', '.join(EFFECTS)}."
                    )
        return bound

    def _report(self, names: list[str], sentence: str) -> None:
        if names:
            self.problems.append(sentence.format(", ".join(names)))


def _models(contents: Contents) -> list[File]:
    return [file for name, file in contents.files.items() if name.endswith(".vrm")]


def _likely_type(contents: Contents, avatar: Avatar) -> str:
    if avatar.file:
        return "vrm" if avatar.file.lower().endswith(".vrm") else "vector"
    if "face.svg" in contents.files:
        return "vector"
    if _models(contents):
        return "vrm"
    prefix = f"{folded(relative_name(avatar.folder))}/"
    return "sprites" if any(name.startswith(prefix) for name in contents.files) else "vector"


def _rig_file(contents: Contents, written: str, suffix: str) -> File:
    if not written:
        if len(models := _models(contents)) != 1:
            raise BadInput(f"The pack has {len(models)} .vrm files. Keep one, or name one in avatar.file.")
        return models[0]
    if not written.lower().endswith(suffix):
        raise BadInput(f"avatar.file must end in {suffix} for this type of avatar. Correct one or the other.")
    return contents.require(written)
