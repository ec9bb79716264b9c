"""Adding points to an object of a split scene, and taking them away."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from pcstudio.errors import ShapeError
from pcstudio.scenes.mending import LEAST_POINTS

_NEIGHBOURS, _REACH = 16, 3
"""Points are linked to so many neighbours, up to so many times the usual distance of the last."""


def reshape(
    points: np.ndarray, parts: Sequence[np.ndarray], target: int, outlined: np.ndarray, adding: bool
) -> dict[int, np.ndarray]:
    """The parts that change when `target` gains the outlined points, or loses them. A crumb that is left goes too.

    An outline reaches through the whole scene, so only the points that are linked to the object within it are added.
    """
    own = parts[target]
    if not adding:
        changed = {target: own[~outlined[own]]}
    else:
        gained = np.zeros(len(points), bool)
        gained[_linked(points, own, np.setdiff1d(np.flatnonzero(outlined), own))] = True
        changed = {at: part[~gained[part]] for at, part in enumerate(parts) if gained[part].any()}
        changed[target] = np.union1d(own, np.flatnonzero(gained))
    if len(changed[target]) == len(own):
        raise ShapeError(f"The outline holds no points {'that adjoin' if adding else 'of'} the picked object.")
    return {at: part if len(part) >= LEAST_POINTS else part[:0] for at, part in changed.items()}


def _linked(points: np.ndarray, own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Those of `others` that a chain of near neighbours joins to `own`."""
    both = points[np.concatenate([own, others])]
    gaps, nearest = cKDTree(both).query(both, _NEIGHBOURS)
    near = gaps <= _REACH * np.median(gaps[: len(own), -1])
    links = coo_array((np.ones(near.sum()), (near.nonzero()[0], nearest[near])), (len(both),) * 2)
    lumps = connected_components(links, directed=False)[1]
    return others[np.isin(lumps[len(own) :], lumps[: len(own)])]
