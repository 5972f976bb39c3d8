"""A Piper voice cut into three graphs, so that speech can start before its sentence is finished.

plan     phoneme ids -> frames per phoneme, and a prior for each frame
flow     prior -> latent frames
vocoder  latent frames -> samples
"""

import json
import sys
from pathlib import Path
from typing import Any, Literal

import onnx
from onnx.utils import Extractor
from pydantic import AliasPath, BaseModel, Field, ValidationError

from indwell.documents import explain


class _Settings(BaseModel):
    """A voice may come from a stranger, so whatever names a file or sets a size is checked."""

    sample_rate: int = Field(validation_alias=AliasPath("audio", "sample_rate"), ge=8_000, le=48_000)
    espeak_voice: str = Field(validation_alias=AliasPath("espeak", "voice"), pattern=r"^[A-Za-z][\w-]{0,30}$")
    length_scale: float = Field(default=1, validation_alias=AliasPath("inference", "length_scale"), gt=0, le=5)
    noise_w: float = Field(default=1, validation_alias=AliasPath("inference", "noise_w"), ge=0, le=3)
    phoneme_type: Literal["espeak", "text", "hebrew"] = "espeak"
    """The other kinds need more packages, or download models of their own."""


def convert(source: Path, target: Path) -> None:
    settings = json.loads(next(source.glob("*.onnx.json")).read_bytes())
    try:
        _Settings.model_validate(settings)
    except ValidationError as error:
        sys.exit(explain(error.errors()[0]).rstrip("."))
    model = onnx.load(next(source.glob("*.onnx")), load_external_data=False)
    if _names_other_files(model):
        sys.exit("it keeps weights in other files")
    try:
        _cut(model, target)
    except (StopIteration, LookupError):
        sys.exit("its graph is of another kind")
    (target / "voice.json").write_text(json.dumps(settings))


def _names_other_files(message: Any) -> bool:
    """Tensors can sit anywhere: in attributes, subgraphs and functions too."""
    if isinstance(message, onnx.TensorProto):
        return bool(message.external_data) or message.data_location == onnx.TensorProto.EXTERNAL
    nested = (value for field, value in message.ListFields() if field.message_type)
    parts = (part for value in nested for part in ([value] if hasattr(value, "ListFields") else value))
    return any(map(_names_other_files, parts))


def _cut(model: onnx.ModelProto, target: Path) -> None:
    graph = model.graph
    producer = {name: node for node in graph.node for name in node.output}

    durations = next(node.output[0] for node in graph.node if node.op_type == "Ceil")
    latent = next(node.input[0] for node in graph.node if "dec.conv_pre.weight" in node.input)
    mask = producer[latent].input[1]
    prior = next(node.input[0] for node in graph.node if any(name.startswith("flow.") for name in node.input))
    while producer[prior].op_type != "Add":
        prior = producer[prior].input[0]

    del graph.value_info[:]
    graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, None, None])
        for name in (durations, prior, mask, latent)
    )
    inputs = [value.name for value in graph.input]
    speaker = ["sid"] if "sid" in inputs else []
    extractor = Extractor(model)
    for name, (takes, gives) in {
        "plan": (inputs, [prior, durations]),
        "flow": ([prior, mask, *speaker], [latent]),
        "vocoder": ([latent, *speaker], [graph.output[0].name]),
    }.items():
        onnx.save(extractor.extract_model(takes, gives), target / f"{name}.onnx")
