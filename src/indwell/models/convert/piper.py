"""A Piper voice cut into three graphs, so that speech can start before its sentence is finished.

plan     phoneme ids -> frames per phoneme, and a prior for each frame
flow     prior -> latent frames
vocoder  latent frames -> samples
"""

import shutil
from pathlib import Path

import onnx
from onnx.utils import Extractor


def convert(source: Path, target: Path) -> None:
    model = onnx.load(next(source.glob("*.onnx")))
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
    shutil.copy(next(source.glob("*.onnx.json")), target / "voice.json")
