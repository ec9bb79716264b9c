"""How many known objects a split finds, and the usual method to compare it with."""

from collections.abc import Collection

import numpy as np

from synthetic.scanning import Known

LEAST_POINTS = 50
"""An object that the scan all but missed does not count."""


def overlap_table(known: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The intersection over union of each known number's points with each found number's."""
    shared = np.zeros((int(known.max()) + 1, max(found.max(), 1) + 1))
    np.add.at(shared, (known, found), 1)
    return shared / np.maximum(shared.sum(1)[:, None] + shared.sum(0) - shared, 1)


def overlaps(scene: Known, found: np.ndarray, kinds: Collection[str] | None = None) -> list[tuple[str, float]]:
    """Each known object's kind, and its best intersection over union with a found one."""
    sizes = np.bincount(scene.instances, minlength=len(scene.kinds) + 1)
    best = overlap_table(scene.instances, found)[:, 1:].max(1)
    counted = [(kind, number) for number, kind in enumerate(scene.kinds, 1) if sizes[number] >= LEAST_POINTS]
    return [(kind, float(best[number])) for kind, number in counted if kinds is None or kind in kinds]


def share_found(scored: list[tuple[str, float]]) -> float:
    return float(np.mean([overlap >= 0.5 for _, overlap in scored]))


def planes_and_dbscan(points: np.ndarray, tolerance: float = 0.05, reach: float = 0.08) -> np.ndarray:
    """Removes the large RANSAC planes and clusters what is left. Lengths are in metres."""
    from sklearn.cluster import DBSCAN

    rng, left = np.random.default_rng(0), np.arange(len(points))
    while len(left) > 100:
        sample = points[rng.choice(left, 2000)]
        a, b, c = sample[rng.integers(2000, size=(3, 400))]
        normals = np.cross(b - a, c - a)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        offsets = np.where(normals.any(1), (a * normals).sum(1), np.inf)
        best = (np.abs(sample @ normals.T - offsets) < tolerance).sum(0).argmax()
        on_plane = np.abs(points[left] @ normals[best] - offsets[best]) < tolerance
        if on_plane.sum() < 0.05 * len(points):
            break
        left = left[~on_plane]
    found = np.zeros(len(points), int)
    if len(left):
        found[left] = DBSCAN(reach, min_samples=5).fit_predict(points[left]) + 1
    return found
