"""Whisper's decoder as two 8-bit ONNX graphs, for `indwell.hearing.decoders`.

memory   encoded frames -> each layer's keys and values
step     embedded tokens, their past, and the memory of speech and of silence -> logits and the new past
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto

from indwell.models.convert.graph import Graph, Weights

HEAD_SIZE = 64
KEYS, VALUES = (1, 2, 0), (1, 0, 2)
"""From (position, head, feature) to the order in which attention multiplies each."""


class _Graph(Graph):
    def heads(self, x: str, name: str, order: Sequence[int]) -> str:
        projected = self.linear(x, name, bias=not name.endswith("k_proj"))
        return self.op("Transpose", self.op("Reshape", projected, np.array([0, -1, HEAD_SIZE])), perm=order)

    def attend(self, x: str, name: str, mask: str, *memories: tuple[str, str]) -> str:
        """One attention over all the memories, without the copy that joining them would cost."""
        queries = self.op("Mul", self.heads(x, f"{name}.q_proj", VALUES), np.array(HEAD_SIZE**-0.5, np.float32))
        scores = [self.op("MatMul", queries, keys) for keys, _ in memories]
        shares = self.op("Softmax", self.op("Add", self.op("Concat", *scores, axis=2), mask))
        start, parts = self.constant(np.array([0])), []
        for score, (_, values) in zip(scores, memories, strict=True):
            end = self.op("Add", start, self.op("Shape", score, start=2))
            parts.append(self.op("MatMul", self.op("Slice", shares, start, end, np.array([2])), values))
            start = end
        joined = self.op("Reshape", self.op("Transpose", self.op("Sum", *parts), perm=VALUES), np.array([0, -1]))
        return self.linear(joined, f"{name}.out_proj")


def convert_decoder(weights: Weights, layer_count: int, target: Path) -> None:
    layers = [f"decoder.layers.{index}" for index in range(layer_count)]
    memory = _Graph(weights)
    encoded = memory.input("encoded")
    for layer in layers:
        memory.output(memory.heads(encoded, f"{layer}.encoder_attn.k_proj", KEYS))
        memory.output(memory.heads(encoded, f"{layer}.encoder_attn.v_proj", VALUES))
    memory.save(target / "memory.onnx")
    _step(_Graph(weights), layers).save(target / "step.onnx")
    for table in ("tokens", "positions"):
        np.save(target / f"{table}.npy", weights(f"decoder.embed_{table}.weight").astype(np.float16))


def _step(graph: _Graph, layers: list[str]) -> _Graph:
    x, rows = graph.input("embedded"), graph.input("rows", TensorProto.INT64)
    causal_mask, frame_mask = graph.input("causal_mask"), graph.input("frame_mask")
    past, speech, silence = (
        [(graph.input(f"{kind}.{layer}.keys"), graph.input(f"{kind}.{layer}.values")) for layer in layers]
        for kind in ("past", "speech", "silence")
    )
    for index, layer in enumerate(layers):
        normed, name = graph.norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn"
        keys = graph.output(graph.op("Concat", past[index][0], graph.heads(normed, f"{name}.k_proj", KEYS), axis=2))
        values = graph.output(graph.op("Concat", past[index][1], graph.heads(normed, f"{name}.v_proj", VALUES), axis=1))
        x = graph.op("Add", x, graph.attend(normed, name, causal_mask, (keys, values)))
        normed = graph.norm(x, f"{layer}.encoder_attn_layer_norm")
        x = graph.op("Add", x, graph.attend(normed, f"{layer}.encoder_attn", frame_mask, speech[index], silence[index]))
        hidden = graph.op("Gelu", graph.linear(graph.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        x = graph.op("Add", x, graph.linear(hidden, f"{layer}.fc2"))
    wanted = graph.norm(graph.op("Gather", x, rows), "decoder.layer_norm")
    graph.output(graph.linear(wanted, "decoder.embed_tokens", bias=False))
    return graph
