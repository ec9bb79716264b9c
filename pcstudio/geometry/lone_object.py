"""Tells one object on its patch of floor from a small scene."""

import numpy as np

from pcstudio.geometry.prepare import support_mask

DRAWN, LINKED = 60_000, 6_000
NEIGHBOURS = 8


def is_lone_object(points: np.ndarray) -> bool:
    """Whether the points are a support and, on it, a single connected thing."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import cKDTree

    rng = np.random.default_rng(0)
    points = points[rng.choice(len(points), min(len(points), DRAWN), replace=False)]
    if not (support := support_mask(points)).any():
        return False
    tree = cKDTree(rest := points[~support][:LINKED])
    reach = 2 * np.median(tree.query(rest[::10], NEIGHBOURS)[0][:, -1])
    first, second = tree.query_pairs(reach, output_type="ndarray").T
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(len(rest), len(rest)))
    shares = np.sort(np.bincount(connected_components(links, directed=False)[1], minlength=2)) / len(rest)
    return bool(shares[-1] > 0.95 and shares[-2] < 0.01)
