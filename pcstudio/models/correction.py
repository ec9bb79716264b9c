"""What a user's labels add to a model: they overrule it near themselves, and leave it alone elsewhere."""

import numpy as np

from pcstudio.models.answers import Answers
from pcstudio.models.head import KernelRidge, size_likeness
from pcstudio.models.novelty import LEAST_SURE

SHARPNESS = 2.0
SAME_SHARPNESS, SAME_WEIGHT = 14.0, 0.5
"""A second, narrow term lets an example overrule the model for its very like, however well the model knows those."""
REACH = (0.1, 0.3)
"""Where the labels' shares sum to less than the first they do not count at all, and from the second on in full."""
FLOOR = 0.02
"""Probabilities are blended as log(1 + p / FLOOR), so that no answer is too sure to be overruled."""


class Correction(KernelRidge):
    """Scores each label's share in an answer. The shares sum to about 1 among the user's examples, and to 0 far off.

    The user's examples come first, then those that the model keeps; the model's classes first, then the new ones.
    """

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
