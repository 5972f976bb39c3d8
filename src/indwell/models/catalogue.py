"""Which models exist, where they come from, and which tier uses them."""

import re
from functools import cache
from pathlib import Path
from typing import Literal

from indwell.documents import Section, read_toml
from indwell.errors import BadInput

_VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<speaker>\w+)-(?P<quality>\w+)")
_KOKORO_STYLE = re.compile(r"kokoro-(?P<voice>[a-z]{2}_[a-z]+)")


class Style(Section):
    """How a language model is best prompted and sampled. The defaults suit a capable model."""

    history_bytes: int = 12_000
    reply_words: int = 400
    """A reply ends with the sentence that passes this many spoken words."""
    emotion_tags: bool = True
    falls_into_ruts: bool = False
    """Whether it has to be steered away from its own earlier words."""
    weighs_memories: bool = True
    """Whether it can be trusted to answer from memories and tools' results. If not, the engine says them itself."""
    calls_tools: bool = True
    """Whether it is large enough to take the false-motion test."""
    temperature: float = 0.7
    repeat_penalty: float = 1.0


class VisionStyle(Section):
    """How a vision model is shown a picture and asked about it. The defaults suit a capable model."""

    decoder: str | None = None
    """The language model that it belongs to, if the entry is only a projector."""
    edge: int = 1024
    square: bool = False
    follows_instructions: bool = True
    """If not, it knows only English, and is led by the first words of its answer."""


class Model(Section):
    repository: str
    revision: str = "main"
    files: tuple[str, ...] = ()
    converter: Literal["bert", "detr", "dinov2", "llama", "smolvlm", "whisper", "piper"] | None = None
    licence: str
    style: Style = Style()
    vision: VisionStyle = VisionStyle()


class Tier(Section):
    language_model: str
    vision: str
    hearing: str
    hearing_on_gpu: str | None = None
    min_cores: int = 1
    min_memory_gb: float = 0
    min_gpu_memory_gb: float = 0


class Catalogue(Section):
    version: Literal[1]
    tiers: dict[str, Tier]
    models: dict[str, Model]
    voices: Model

    def model(self, name: str) -> Model:
        if name in self.models:
            return self.models[name]
        if style := _KOKORO_STYLE.fullmatch(name):
            return self.models["kokoro"].model_copy(update={"files": (f"voices/{style['voice']}.bin",)})
        if not (voice := _VOICE_NAME.fullmatch(name)):
            raise BadInput(f"'{name}' is not the name of a Piper voice. Use one like en_US-ljspeech-medium.")
        path = f"{voice['language']}/{voice['locale']}/{voice['speaker']}/{voice['quality']}/{name}.onnx"
        return self.voices.model_copy(update={"files": (f"{path}.json", path)})

    def tiers_from(self, name: str) -> list[str]:
        """This tier, then the ones to fall back to."""
        names = list(self.tiers)
        if name not in names:
            raise BadInput(f"There is no tier '{name}'. Choose auto, {', '.join(names)}.")
        return names[names.index(name) :: -1]


@cache
def catalogue() -> Catalogue:
    return read_toml(Path(__file__).with_name("catalogue.toml"), Catalogue)
