"""A logistic classifier over named features and, optionally, a vector. It is small enough to fit at start-up."""

from collections.abc import Collection, Hashable, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Label = TypeVar("Label", bound=Hashable)
_ROUNDS, _RATE, _MOMENTUM, _MEMORY = 80, 0.15, 0.8, 0.99
_BIAS = ""


class Softmax(Generic[Label]):
    def __init__(
        self, rows: Sequence[Collection[str]], vectors: Vectors, labels: Sequence[Label], penalty: float
    ) -> None:
        """`vectors` has a row for each example, which may be empty. `penalty` is on the squares of the weights."""
        self._labels = list(dict.fromkeys(labels))
        self._columns = {name: column for column, name in enumerate(sorted({_BIAS}.union(*rows)))}
        self._weights = np.zeros((len(self._columns) + vectors.shape[1], len(self._labels)), np.float32)
        wanted = np.eye(len(self._labels), dtype=np.float32)[[self._labels.index(label) for label in labels]]
        self._fit([self._known(row) for row in rows], vectors, wanted, penalty)

    def odds(self, features: Collection[str], vector: Vectors) -> dict[Label, float]:
        """The probability of each label."""
        scores = self._weights[self._known(features)].sum(axis=0) + vector @ self._weights[len(self._columns) :]
        return dict(zip(self._labels, _normalized(scores).tolist(), strict=True))

    def _known(self, features: Collection[str]) -> list[int]:
        return sorted(self._columns[name] for name in (_BIAS, *features) if name in self._columns)

    def _fit(self, rows: list[list[int]], vectors: Vectors, wanted: Vectors, penalty: float) -> None:
        """Adam on the whole set. The features are summed by index, since their matrix would be mostly zeros."""
        weights, named, sizes = self._weights, len(self._columns), list(map(len, rows))
        columns, row_starts = np.concatenate(rows), np.cumsum([0, *sizes[:-1]])
        by_column = np.argsort(columns, kind="stable")
        holders = np.repeat(np.arange(len(rows)), sizes)[by_column]
        column_starts = np.searchsorted(columns[by_column], np.arange(named))
        mean, square = np.zeros_like(weights), np.zeros_like(weights)
        for turn in range(1, _ROUNDS + 1):
            # einsum, because a threaded matrix product stalls on busy cores.
            scores = np.add.reduceat(weights[columns], row_starts) + np.einsum("ij,jk->ik", vectors, weights[named:])
            errors = _normalized(scores) - wanted
            slope = penalty * weights
            slope[:named] += np.add.reduceat(errors[holders], column_starts)
            slope[named:] += np.einsum("ij,ik->jk", vectors, errors)
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _MEMORY) * (slope**2 - square)
            weights -= _RATE * (1 - turn / _ROUNDS) * mean / (np.sqrt(square / (1 - _MEMORY**turn)) + 1e-6)


def _normalized(scores: Vectors) -> Vectors:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)
