"""What a model makes of clouds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

TOP = 5


@dataclass(frozen=True)
class Prediction:
    """One cloud's class."""

    label: str
    """The best class, even when unsure."""
    confidence: float
    unsure: bool
    top: list[tuple[str, float]]
    """The five best classes with their probabilities, best first."""


class Answers(NamedTuple):
    """All that a model says of n clouds, as arrays."""

    classes: Sequence[str]
    scores: np.ndarray
    """(n, classes), uncalibrated."""
    probabilities: np.ndarray
    """(n, classes)."""
    unsure: np.ndarray
    embeddings: np.ndarray
    ups: np.ndarray | None
    """(n, 3): which way is up in each cloud's own frame, from a network that predicts it."""
    possible: int = TOP
    """How many classes are not switched off, where that is fewer than TOP."""

    def ranking(self) -> tuple[np.ndarray, np.ndarray]:
        """The (n, TOP) best classes' numbers, and their probabilities."""
        best = np.argsort(-self.probabilities, axis=1, kind="stable")[:, : min(TOP, self.possible)]
        return best, np.take_along_axis(self.probabilities, best, 1)

    def predictions(self) -> list[Prediction]:
        """With a blank label from a model that has no classes."""
        predictions = []
        for best, probabilities, unsure in zip(
            *(part.tolist() for part in (*self.ranking(), self.unsure)), strict=True
        ):
            top = [(self.classes[number], probability) for number, probability in zip(best, probabilities, strict=True)]
            label, confidence = top[0] if top else ("", 0.0)
            predictions.append(Prediction(label, confidence, unsure, top))
        return predictions
