"""DINOv2 as one ONNX graph, from a square picture to its class token."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from indwell.models.convert.graph import Graph

PATCHES = 16
"""Along each side, which makes 224 pixels."""


def convert(source: Path, target: Path) -> None:
    config, tensors = json.loads((source / "config.json").read_bytes()), load_file(source / "model.safetensors")
    graph, epsilon, width = Graph(tensors.__getitem__), config["layer_norm_eps"], config["hidden_size"]
    kernel, bias = (tensors[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    patches = graph.op("Conv", graph.input("pixels"), kernel, bias, strides=[config["patch_size"]] * 2)
    # Its positions were learnt on a finer grid.
    positions, side = tensors["embeddings.position_embeddings"], config["image_size"] // config["patch_size"]
    grid = positions[0, 1:].T.reshape(1, width, side, side)
    resized = graph.op("Resize", grid, "", "", np.array([1, width, PATCHES, PATCHES], np.int64), mode="cubic")
    rows = graph.op("Reshape", graph.op("Add", patches, resized), np.array([1, width, -1], np.int64))
    first = tensors["embeddings.cls_token"] + positions[:, :1]
    x = graph.op("Concat", first, graph.op("Transpose", rows, perm=[0, 2, 1]), axis=1)
    for index in range(config["num_hidden_layers"]):
        layer, heads = f"encoder.layer.{index}", config["num_attention_heads"]
        normed = graph.norm(x, f"{layer}.norm1", epsilon)
        projected = [graph.linear(normed, f"{layer}.attention.attention.{part}") for part in ("query", "key", "value")]
        attended = graph.op("MultiHeadAttention", *projected, domain="com.microsoft", num_heads=heads)
        change = graph.linear(attended, f"{layer}.attention.output.dense")
        x = graph.op("Add", x, graph.op("Mul", change, tensors[f"{layer}.layer_scale1.lambda1"]))
        hidden = graph.op("Gelu", graph.linear(graph.norm(x, f"{layer}.norm2", epsilon), f"{layer}.mlp.fc1"))
        change = graph.linear(hidden, f"{layer}.mlp.fc2")
        x = graph.op("Add", x, graph.op("Mul", change, tensors[f"{layer}.layer_scale2.lambda1"]))
    graph.output(graph.op("Gather", graph.norm(x, "layernorm", epsilon), np.array(0, np.int64), axis=1))
    graph.save(target / "embedder.onnx")
