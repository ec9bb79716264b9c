"""How far to trust an answer: a temperature for its scores, and a test for objects like nothing that was taught."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

STEPS_A_SPREAD = 20
"""Examples are kept as bytes, which then reach six spreads from the mean."""
LEAST_SURE = 0.4
TINY = 1e-6


def softmax(scores: np.ndarray) -> np.ndarray:
    """Over each row."""
    weights = np.exp(scores - scores.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Novelty:
    """Where the known objects lie, and how far from them an object becomes unsure."""

    temperature: np.ndarray
    """Scores are divided by it."""
    mean: np.ndarray
    spread: np.ndarray
    """With `mean`, it standardises an embedding. All that follows is in standardised terms."""
    centres: np.ndarray
    """(classes that had objects, d)."""
    outlier_direction: np.ndarray
    """(d,): the direction from known objects toward random solids, or zero."""
    weights: np.ndarray
    """What each of the `outlier_scores` counts for."""
    threshold: np.ndarray
    examples: np.ndarray
    """(n, d) int8: a few known objects of each class, for the map's backdrop."""
    example_labels: np.ndarray

    def judge(self, embeddings: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Calibrated probabilities, and which objects are unsure."""
        probabilities = softmax(scores / self.temperature)
        confidence = probabilities.max(1)
        strange = self.outlier_scores(embeddings, confidence) @ self.weights > self.threshold
        return probabilities, strange | (confidence < LEAST_SURE)

    def outlier_scores(self, embeddings: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """(n, 4), each higher for a stranger object."""
        z = (embeddings - self.mean) / self.spread
        squares = np.einsum("nd,nd->n", z, z) + TINY
        products = z @ self.centres.T
        # An object between two classes still lies in the span of their centres; an unknown one leaves it.
        in_span = np.sqrt(np.square(products @ self._to_span).sum(1) / squares)
        nearest = squares + (self._centre_squares - 2 * products).min(1)
        confidence = confidence.clip(TINY, 0.999)
        toward_outliers = z @ self.outlier_direction / np.sqrt(squares)
        return np.column_stack([-in_span, np.log(nearest.clip(TINY)), np.log(1 / confidence - 1), toward_outliers])

    def example_embeddings(self) -> np.ndarray:
        """The `examples`, as embeddings again."""
        return (self.examples * (self.spread / STEPS_A_SPREAD) + self.mean).astype(np.float32)

    @cached_property
    def _centre_squares(self) -> np.ndarray:
        return np.square(self.centres).sum(1)

    @cached_property
    def _to_span(self) -> np.ndarray:
        """Turns products with the centres into coordinates in an orthonormal basis of their span."""
        values, vectors = np.linalg.eigh(self.centres.astype(np.float64) @ self.centres.T)
        kept = values > max(1e-5 * values[-1], TINY)
        return (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
