"""Classifiers on embeddings, which stand in for the network's own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pcstudio.geometry.measures import RADIUS

SHAPE_SHARPNESS = 1.2
MEASURE_WEIGHT = 0.3
SIZE_MARGIN = np.log(4)
ROWS_A_ROUND = 2048


@dataclass(frozen=True, eq=False)
class LinearHead:
    """W x + b on embeddings: (n, d) -> (n, classes)."""

    weight: np.ndarray
    """(classes, d), with any standardisation folded in."""
    bias: np.ndarray

    @property
    def outputs(self) -> int:
        return len(self.bias)

    def scores(self, embeddings: np.ndarray, measures: np.ndarray | None = None) -> np.ndarray:
        return embeddings @ self.weight.T + self.bias


@dataclass(frozen=True, eq=False)
class KernelRidge(ABC):
    """Kernel ridge regression: an object's scores are a weighted sum of its likeness to each example."""

    mean: np.ndarray
    spread: np.ndarray
    examples: np.ndarray
    """(m, d): standardised embeddings of unit length."""
    example_measures: np.ndarray
    """(up to m, measures.COUNT): of the first examples."""
    mix: np.ndarray
    """(measures.COUNT, k): picks and scales the measures that count. k may be 0."""
    coefficients: np.ndarray
    """(m, classes)."""

    @property
    def outputs(self) -> int:
        return self.coefficients.shape[1]

    def scores(self, embeddings: np.ndarray, measures: np.ndarray) -> np.ndarray:
        rounds = (slice(start, start + ROWS_A_ROUND) for start in range(0, len(embeddings) or 1, ROWS_A_ROUND))
        looks = ((directions(embeddings[rows], self.mean, self.spread), measures[rows]) for rows in rounds)
        return np.vstack([self.likeness(*look) @ self.coefficients for look in looks])

    @abstractmethod
    def likeness(self, directions: np.ndarray, measures: np.ndarray) -> np.ndarray:
        """The kernel, (n, m)."""


class TaughtHead(KernelRidge):
    """Scores the user's classes alone."""

    def likeness(self, directions: np.ndarray, measures: np.ndarray) -> np.ndarray:
        cosines = directions @ self.examples.T
        likeness = np.exp(SHAPE_SHARPNESS * (cosines - 1))
        if self.mix.shape[1]:
            likeness += MEASURE_WEIGHT * size_likeness(measures, self.example_measures, self.mix)
        return likeness

    def out_of_scale(self, measures: np.ndarray) -> np.ndarray:
        """Where size counts: far larger or smaller than every example, as a file in other units is."""
        radii, taught = measures[:, RADIUS], self.example_measures[:, RADIUS]
        outside = (radii < taught.min() - SIZE_MARGIN) | (radii > taught.max() + SIZE_MARGIN)
        return outside & self.mix[RADIUS].any()


Head = LinearHead | TaughtHead


def directions(embeddings: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Standardised, and of unit length."""
    z = (embeddings - mean) / spread
    return z / np.sqrt(np.einsum("nd,nd->n", z, z) + 1e-6)[:, None]


def size_likeness(measures: np.ndarray, others: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """(n, m), from 0 to 1."""
    own, theirs = measures.astype(float) @ mix, others.astype(float) @ mix
    squares = np.square(own).sum(1)[:, None] + np.square(theirs).sum(1) - 2 * own @ theirs.T
    return np.exp(-np.sqrt(squares.clip(0), dtype=np.float32))
