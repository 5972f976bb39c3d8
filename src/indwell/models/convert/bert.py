"""A BERT or RoBERTa encoder as one ONNX graph, for `indwell.models.encoders`."""

import json
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from safetensors.numpy import load_file

from indwell.models.convert.graph import Graph


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    stored = load_file(source / "model.safetensors")
    tensors = {name.removeprefix(f"{config['model_type']}."): tensor for name, tensor in stored.items()}

    def weights(name: str) -> NDArray[np.float32]:
        return tensors[name].astype(np.float32)

    graph, epsilon = Graph(weights), config["layer_norm_eps"]
    x = graph.norm(graph.input("embedded"), "embeddings.LayerNorm", epsilon)
    lengths = graph.input("lengths", TensorProto.INT32)
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        projected = [graph.bulk_linear(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = config["num_attention_heads"]
        attended = graph.op("MultiHeadAttention", *projected, "", lengths, domain="com.microsoft", num_heads=heads)
        x = graph.op("Add", x, graph.bulk_linear(attended, f"{layer}.attention.output.dense"))
        x = graph.norm(x, f"{layer}.attention.output.LayerNorm", epsilon)
        hidden = graph.op("Gelu", graph.bulk_linear(x, f"{layer}.intermediate.dense"))
        x = graph.op("Add", x, graph.linear(hidden, f"{layer}.output.dense"))
        x = graph.norm(x, f"{layer}.output.LayerNorm", epsilon)
    graph.output(graph.linear(x, "qa_outputs") if "qa_outputs.weight" in tensors else x)
    graph.save(target / "encoder.onnx")
    # Looked up from a mapped file, so only the words in use take memory.
    np.save(target / "words.npy", weights("embeddings.word_embeddings.weight").astype(np.float16))
    first_segment = weights("embeddings.token_type_embeddings.weight")[0]
    first_position = 2 if config["model_type"] == "roberta" else 0
    np.save(target / "positions.npy", weights("embeddings.position_embeddings.weight")[first_position:] + first_segment)
    shutil.copy(source / "tokenizer.json", target)
