"""The JSON file that comes with a microWakeWord model."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints, ValidationError, field_validator

from indwell.documents import explain
from indwell.errors import BadInput
from indwell.languages import words_of
from indwell.settings.wake import BY_NAME

MAX_MODEL_BYTES = 8 * 1024 * 1024
Sha256 = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\s*[0-9a-fA-F]{64}\s*$")]


class Micro(BaseModel):
    probability_cutoff: float = Field(gt=0, lt=1)
    sliding_window_size: int = Field(ge=1, le=100)
    feature_step_size: Literal[10]


class Manifest(BaseModel, str_strip_whitespace=True):
    """Keys that only a microcontroller needs are ignored."""

    type: Literal["micro"]
    version: Literal[2]
    wake_word: str = Field(max_length=60)
    model: str = Field(max_length=500)
    micro: Micro
    trained_languages: list[Annotated[str, Field(max_length=20)]] = Field(default=[], max_length=100)
    sha256: Sha256 | None = None
    """Of the model. Not part of microWakeWord's own format."""

    @field_validator("wake_word")
    @classmethod
    def _check_phrase(cls, phrase: str) -> str:
        if not phrase.isprintable() or words_of(phrase) in ([], [BY_NAME]):
            raise ValueError(f"it must be the phrase as it is spoken, and cannot be '{BY_NAME}'")
        return phrase

    @field_validator("model")
    @classmethod
    def _keep_beside(cls, path: str) -> str:
        """A stranger's manifest cannot point at another folder or host."""
        name = PureWindowsPath(path).name  # It takes either slash.
        if not (name.lower().endswith(".tflite") and name.isprintable()):
            raise ValueError("it must name the .tflite file beside the manifest")
        return name

    @property
    def id(self) -> str:
        return "_".join(words_of(self.wake_word)).replace("'", "")


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    content: bytes

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def check_hash(self, given: str | None = None) -> None:
        for expected in filter(None, (self.manifest.sha256, given)):
            if expected != self.sha256:
                raise BadInput(f"The model's SHA-256 is {self.sha256}, not {expected}. Get it again from its maker.")


def parse_manifest(text: str | bytes, origin: object) -> Manifest:
    try:
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        problem = explain(error.errors()[0])
        raise BadInput(f"{origin} is not a microWakeWord manifest of version 2. {problem}") from error
