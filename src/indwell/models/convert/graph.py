"""Building a transformer as an ONNX graph with 8-bit weights."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Callable[[str], NDArray[np.float32]]
BLOCK = 128


class Graph:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._graph = onnx.GraphProto(name="indwell")
        self._names = (f"v{index}" for index in itertools.count())

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def output(self, value: str) -> str:
        self._graph.output.append(helper.make_tensor_value_info(value, TensorProto.FLOAT, None))
        return value

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self._graph.node.append(helper.make_node(kind, names, [result := next(self._names)], **attributes))
        return result

    def norm(self, x: str, name: str, epsilon: float = 1e-5) -> str:
        weight, bias = self._weights(f"{name}.weight"), self._weights(f"{name}.bias")
        return self.op("LayerNormalization", x, weight, bias, epsilon=epsilon)

    def linear(self, x: str, name: str, *, bias: bool = True) -> str:
        rows, columns = (weight := self._weights(f"{name}.weight")).shape
        blocks = weight.reshape(rows, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
        quantised = (np.rint(blocks / scales) + 128).astype(np.uint8)
        layout = {"K": columns, "N": rows, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        product = self.op("MatMulNBits", x, quantised, scales.ravel(), domain="com.microsoft", **layout)
        return self.op("Add", product, self._weights(f"{name}.bias")) if bias else product

    def bulk_linear(self, x: str, name: str) -> str:
        """Coarser than `linear`, and faster for many rows. Seven bits, since AVX2 would overflow on eight."""
        weight = self._weights(f"{name}.weight").T
        scales = np.maximum(np.abs(weight).max(axis=0), 1e-12) / 63
        quantised, zeros = np.rint(weight / scales).astype(np.int8), np.zeros(len(scales), np.int8)
        bias = self._weights(f"{name}.bias")
        return self.op("DynamicQuantizeMatMul", x, quantised, scales, zeros, bias, domain="com.microsoft")

    def save(self, path: Path) -> None:
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(self._graph, opset_imports=opsets, ir_version=9), path)

    def constant(self, array: NDArray[Any]) -> str:
        self._graph.initializer.append(numpy_helper.from_array(array, name := next(self._names)))
        return name
