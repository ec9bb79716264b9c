"""The small fitted networks that judge measured features. `scripts/fit_scenes.py` makes them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from pcstudio.settings.paths import RESOURCES

FOLDER = RESOURCES / "scenes"


@dataclass(frozen=True)
class Mlp:
    """A multi-layer perceptron with ReLU between its layers, run in NumPy."""

    layers: list[np.ndarray]
    """Each holds a weight matrix with the bias as its last row."""

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """A row of logits for each row of features."""
        values = features.astype(np.float32)
        for depth, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ layer[:-1] + layer[-1]
        return values


@cache
def shipped(name: str) -> Mlp:
    """The network of this name in `resources/scenes`."""
    with np.load(FOLDER / f"{name}.npz") as stored:
        return Mlp([stored[key] for key in stored.files])
