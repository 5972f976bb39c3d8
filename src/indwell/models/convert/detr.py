"""DETR on a ResNet as one ONNX graph, from a picture and its cells' positions to classes and boxes."""

import itertools
import json
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from indwell.models.convert.graph import Graph

BACKBONE = "model.backbone.conv_encoder.model"
Tensors = dict[str, NDArray[np.float32]]


def convert(source: Path, target: Path) -> None:
    config, tensors = json.loads((source / "config.json").read_bytes()), load_file(source / "model.safetensors")
    graph = Graph(tensors.__getitem__)
    features = _backbone(graph, tensors, graph.input("pixels"))
    cells = graph.op("Conv", features, *(tensors[f"model.input_projection.{part}"] for part in ("weight", "bias")))
    rows = graph.op("Reshape", cells, np.array([1, config["d_model"], -1], np.int64))
    x, positions = graph.op("Transpose", rows, perm=[0, 2, 1]), graph.input("positions")

    def attend(x: str, name: str, query: str, key: str, value: str) -> str:
        inputs = {"q": query, "k": key, "v": value}
        projected = [graph.linear(each, f"{name}.{part}_proj") for part, each in inputs.items()]
        heads = config["encoder_attention_heads"]
        attended = graph.op("MultiHeadAttention", *projected, domain="com.microsoft", num_heads=heads)
        return graph.norm(graph.op("Add", x, graph.linear(attended, f"{name}.out_proj")), f"{name}_layer_norm")

    def feed(x: str, layer: str) -> str:
        change = graph.linear(graph.op("Relu", graph.linear(x, f"{layer}.fc1")), f"{layer}.fc2")
        return graph.norm(graph.op("Add", x, change), f"{layer}.final_layer_norm")

    for index in range(config["encoder_layers"]):
        layer, placed = f"model.encoder.layers.{index}", graph.op("Add", x, positions)
        x = feed(attend(x, f"{layer}.self_attn", placed, placed, x), layer)
    picture, placed_picture = x, graph.op("Add", x, positions)
    learnt = tensors["model.query_position_embeddings.weight"][None]
    x, queries = graph.constant(np.zeros_like(learnt)), graph.constant(learnt)
    for index in range(config["decoder_layers"]):
        layer, placed = f"model.decoder.layers.{index}", graph.op("Add", x, queries)
        x = attend(x, f"{layer}.self_attn", placed, placed, x)
        x = feed(attend(x, f"{layer}.encoder_attn", graph.op("Add", x, queries), placed_picture, picture), layer)
    x = graph.norm(x, "model.decoder.layernorm")
    graph.output(graph.op("Softmax", graph.linear(x, "class_labels_classifier")))
    for index, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        x = graph.op(activation, graph.linear(x, f"bbox_predictor.layers.{index}"))
    graph.output(x)
    graph.save(target / "detector.onnx")
    shutil.copy(source / "config.json", target)


def _backbone(graph: Graph, tensors: Tensors, pixels: str) -> str:
    def convolve(x: str, name: str, norm: str, stride: int = 1) -> str:
        kernel = tensors[f"{BACKBONE}.{name}.weight"]
        x = graph.op("Conv", x, kernel, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)
        learnt = (tensors[f"{BACKBONE}.{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var"))
        return graph.op("BatchNormalization", x, *learnt)

    x = graph.op("Relu", convolve(pixels, "conv1", "bn1", 2))
    x = graph.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in range(1, 5):
        for index in itertools.count():
            if f"{BACKBONE}.{(block := f'layer{stage}.{index}')}.conv1.weight" not in tensors:
                break
            stride = 2 if stage > 1 and not index else 1
            y = graph.op("Relu", convolve(x, f"{block}.conv1", f"{block}.bn1"))
            y = graph.op("Relu", convolve(y, f"{block}.conv2", f"{block}.bn2", stride))
            shortcut = x if index else convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            x = graph.op("Relu", graph.op("Add", convolve(y, f"{block}.conv3", f"{block}.bn3"), shortcut))
    return x
