"""The two small models that memory reads with."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from indwell.models.graphs import open_graph

Vectors = NDArray[np.float32]
MAX_TOKENS = 128
BATCH_TOKENS = 256


class _Encoder:
    """Safe to call from several threads."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.name = folder.name
        self._graph = open_graph(folder / "encoder.onnx", threads)
        self._words, self._positions = np.load(folder / "words.npy", "r"), np.load(folder / "positions.npy", "r")
        self.size: int = self._words.shape[1]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def _outputs(self, inputs: Sequence[list[int]]) -> Iterator[tuple[int, Vectors]]:
        """A row for each token of each input. Inputs of like length share a batch, to spend little on padding."""
        longest_first, start = sorted(range(len(inputs)), key=lambda index: -len(inputs[index])), 0
        while start < len(inputs):
            longest = len(inputs[longest_first[start]])
            batch = longest_first[start : start + BATCH_TOKENS // longest]
            ids = np.array([inputs[index] + [0] * (longest - len(inputs[index])) for index in batch])
            lengths = np.array([len(inputs[index]) for index in batch], np.int32)
            embedded = self._words[ids] + self._positions[:longest]
            [outputs] = self._graph.run(None, {"embedded": embedded, "lengths": lengths})
            yield from ((index, rows[:length]) for index, rows, length in zip(batch, outputs, lengths, strict=True))
            start += len(batch)


class Embedder(_Encoder):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors that lie close when the texts mean alike."""
        vectors = np.zeros((len(texts), self.size), np.float32)
        for index, states in self._outputs([self._tokenizer.encode(text).ids for text in texts]):
            vectors[index] = states.sum(axis=0)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


class Reader(_Encoder):
    def answers(self, question: str, passages: Sequence[str]) -> list[float]:
        """The log odds that each passage holds the answer, against holding none."""
        pairs, odds = [self._tokenizer.encode(question, passage) for passage in passages], [0.0] * len(passages)
        for index, logits in self._outputs([pair.ids for pair in pairs]):
            starts, ends = logits[[part == 1 for part in pairs[index].sequence_ids]].T
            odds[index] = float((np.maximum.accumulate(starts) + ends).max(initial=-99) - logits[0].sum())
        return odds
