"""Where an embedding lies on the map. A layout never changes, so a new object moves no other."""

from dataclasses import dataclass

import numpy as np

NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class MapLayout:
    """A projection by principal axes, and optionally by t-SNE's anchors."""

    mean: np.ndarray
    spread: np.ndarray
    axes: np.ndarray
    """(d, k) principal axes of the standardised embeddings at unit length."""
    anchors: np.ndarray | None = None
    """(m, k): the objects that t-SNE placed. Without them the map is the first two axes."""
    places: np.ndarray | None = None

    def reduce(self, embeddings: np.ndarray) -> np.ndarray:
        """(n, k) coordinates along the principal axes."""
        z = (embeddings - self.mean) / self.spread
        return z @ self.axes / np.sqrt(np.einsum("nd,nd->n", z, z) + 1e-6)[:, None]

    def place(self, embeddings: np.ndarray) -> np.ndarray:
        """(n, 2). An anchor lands on its own place, and any other object among its nearest anchors."""
        points = self.reduce(embeddings)
        if self.anchors is None or self.places is None:
            return points[:, :2]
        count = min(NEIGHBOURS, len(self.anchors))
        rough = np.square(self.anchors).sum(1) - 2 * points @ self.anchors.T
        nearest = np.argpartition(rough, count - 1, axis=1)[:, :count]
        squares = np.square(self.anchors[nearest] - points[:, None]).sum(-1).astype(float)
        places = self.places[nearest]
        # A neighbour that lies in another cluster must not drag the object into the gap between the two.
        closest = np.take_along_axis(places, squares.argmin(1)[:, None, None], 1)
        weights = 1 / np.square(squares + 1e-9) / (1 + np.square(places - closest).sum(-1) / 25)
        return ((weights[..., None] * places).sum(1) / weights.sum(1, keepdims=True)).astype(np.float32)
