"""One model's embeddings, as the rows of one matrix."""

from collections.abc import Iterable

import numpy as np


class EmbeddingIndex:
    """By object id. The matrix makes the search for similar objects one product."""

    def __init__(self) -> None:
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._matrix = np.empty((0, 0), np.float32)
        self._norms = np.empty(0, np.float32)

    def __len__(self) -> int:
        return len(self._ids)

    def put(self, id: str, embedding: np.ndarray) -> None:
        """Replaces an earlier one of this object."""
        if (row := self._rows.setdefault(id, len(self._ids))) == len(self._ids):
            self._ids.append(id)
        if row == len(self._matrix):
            self.reserve(2 * row + 64, len(embedding))
        self._matrix[row] = embedding
        self._norms[row] = max(float(np.dot(embedding, embedding)) ** 0.5, 1e-12)

    def reserve(self, rows: int, width: int) -> None:
        """Room made early is free, since untouched pages take no memory, and it spares a long copy later."""
        if rows > (used := len(self._matrix)):
            matrix, norms = np.empty((rows, width), np.float32), np.empty(rows, np.float32)
            if used:
                matrix[:used], norms[:used] = self._matrix, self._norms
            self._matrix, self._norms = matrix, norms

    def drop(self, id: str) -> None:
        """The last row fills the gap."""
        if id not in self._rows:
            return
        row, last = self._rows.pop(id), self._ids.pop()
        if last != id:
            self._ids[row], self._rows[last] = last, row
            self._matrix[row], self._norms[row] = self._matrix[len(self._ids)], self._norms[len(self._ids)]

    def embeddings(self, ids: Iterable[str]) -> tuple[list[str], np.ndarray]:
        """Those of these ids that are here, with a row each."""
        known = [id for id in ids if id in self._rows]
        return known, self._matrix[[self._rows[id] for id in known]]

    def similar(self, id: str, count: int) -> list[tuple[str, float]]:
        """The nearest other objects, with their cosine similarity."""
        if (row := self._rows.get(id)) is None:
            return []
        used = len(self._ids)
        cosines = self._matrix[:used] @ self._matrix[row] / (self._norms[:used] * self._norms[row])
        best = np.argpartition(-cosines, min(count, used - 1))[: count + 1]
        ranked = best[np.argsort(-cosines[best], kind="stable")]
        return [(self._ids[other], float(cosines[other])) for other in ranked if other != row][:count]
