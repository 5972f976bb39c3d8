"""Texts as vectors that lie close when they mean alike."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from indwell.models.graphs import open_graph

Vectors = NDArray[np.float32]
MAX_TOKENS = 128
BATCH_TOKENS = 256


class Embedder:
    def __init__(self, folder: Path, threads: int) -> None:
        self.name = folder.name
        self._graph = open_graph(folder / "encoder.onnx", threads)
        self._words, self._positions = np.load(folder / "words.npy", "r"), np.load(folder / "positions.npy", "r")
        self.size: int = self._words.shape[1]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each. Safe to call from several threads."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        vectors = np.zeros((len(texts), self.size), np.float32)
        # Texts of like length share a batch, so that little time goes on padding.
        longest_first = sorted(range(len(texts)), key=lambda index: -len(tokens[index]))
        start = 0
        while start < len(texts):
            batch = longest_first[start : start + BATCH_TOKENS // len(tokens[longest_first[start]])]
            vectors[batch] = self._summed_states([tokens[index] for index in batch])
            start += len(batch)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    def _summed_states(self, batch: Sequence[list[int]]) -> Vectors:
        lengths = np.array([len(tokens) for tokens in batch], np.int32)
        present = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(present.shape, np.int64)
        ids[present] = np.concatenate(batch)
        embedded = self._words[ids] + self._positions[: lengths.max()]
        [states] = self._graph.run(None, {"embedded": embedded, "lengths": lengths})
        return np.asarray(states.sum(axis=1, where=present[:, :, None]), np.float32)
