"""What a user's labels add to a model: they overrule it near themselves, and leave it alone elsewhere."""

from dataclasses import dataclass

import numpy as np

from pcstudio.models.answers import Answers
from pcstudio.models.head import ROWS_A_ROUND, directions, size_likeness
from pcstudio.models.novelty import LEAST_SURE

SHARPNESS = 2.0
SAME_SHARPNESS, SAME_WEIGHT = 14.0, 0.5
"""A second, narrow term lets an example overrule the model for its very like, however well the model knows those."""
REACH = (0.1, 0.3)
"""Where the labels' shares sum to less than the first they do not count at all, and from the second on in full."""
FLOOR = 0.02
"""Probabilities are blended as log(1 + p / FLOOR), so that no answer is too sure to be overruled."""


@dataclass(frozen=True, eq=False)
class Correction:
    """Kernel ridge regression of each label's share in an answer: 1 at its examples, 0 at the model's own."""

    mean: np.ndarray
    spread: np.ndarray
    examples: np.ndarray
    """(m, d): standardised embeddings of unit length; the user's first, then those that the model keeps."""
    example_measures: np.ndarray
    """(the user's examples, measures.COUNT)."""
    mix: np.ndarray
    """(measures.COUNT, k): picks and scales the measures that count. k may be 0."""
    coefficients: np.ndarray
    """(m, classes): the model's classes, then the new ones."""

    @property
    def outputs(self) -> int:
        return self.coefficients.shape[1]

    def shares(self, embeddings: np.ndarray, measures: np.ndarray) -> np.ndarray:
        """(n, classes). A row sums to about 1 among the examples, and to about 0 far from them."""
        rounds = (slice(start, start + ROWS_A_ROUND) for start in range(0, len(embeddings) or 1, ROWS_A_ROUND))
        looks = ((directions(embeddings[rows], self.mean, self.spread), measures[rows]) for rows in rounds)
        return np.vstack([self.likeness(*look) @ self.coefficients for look in looks])

    def likeness(self, directions: np.ndarray, measures: np.ndarray) -> np.ndarray:
        """(n, m). Rows past those that have measures are of the model's own examples."""
        cosines, own = directions @ self.examples.T - 1, len(self.example_measures)
        likeness = np.exp(SHARPNESS * cosines)
        if self.mix.shape[1]:
            likeness[: len(measures), :own] *= 1 + size_likeness(measures, self.example_measures, self.mix)
        likeness[: len(measures), :own] += SAME_WEIGHT * np.exp(SAME_SHARPNESS * cosines[: len(measures), :own])
        return likeness


def blend(answers: Answers, shares: np.ndarray) -> Answers:
    """A weighted geometric mean of the answers and the labels. Their `classes` must include the new ones."""
    shares = shares * np.interp(shares.sum(1, keepdims=True), REACH, (0, 1)).astype(np.float32)
    overruled = shares.sum(1).clip(0, 1)
    scores = shares * np.float32(np.log1p(1 / FLOOR))
    scores[:, : answers.probabilities.shape[1]] += (1 - overruled[:, None]) * np.log1p(answers.probabilities / FLOOR)
    weights = np.expm1(scores).clip(1e-9)
    probabilities = weights / weights.sum(1, keepdims=True)
    unsure = (answers.unsure & (overruled < 0.5)) | (probabilities.max(1) < LEAST_SURE)
    return answers._replace(scores=np.log(probabilities), probabilities=probabilities, unsure=unsure)
