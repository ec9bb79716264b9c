"""Thinning a cloud on a grid, and sums over groups of points."""

import numpy as np
from scipy.sparse import csc_array

CELLS_PER_AXIS = 2**20
"""Three cell indices must fit in one integer; anything farther out shares the outermost cell."""


def cell_keys(points: np.ndarray, size: float) -> np.ndarray:
    """One integer per point, equal within a cell. The cloud should lie around the origin."""
    keys = np.zeros(len(points), np.int64)
    for column in points.T:
        keys *= CELLS_PER_AXIS
        keys += np.clip(column / size + CELLS_PER_AXIS / 2, 0, CELLS_PER_AXIS - 1).astype(np.int64)
    return keys


def renumbered(keys: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without gaps."""
    return np.unique(keys, return_inverse=True)[1]


def cell_numbers(points: np.ndarray, size: float) -> np.ndarray:
    """Each point's cell, numbered from 0 without gaps."""
    return renumbered(cell_keys(points, size))


def group_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Row i is the sum of the rows of `values` in group i."""
    count = len(groups)
    return csc_array((np.ones(count), groups, np.arange(count + 1)), (groups.max(initial=-1) + 1, count)) @ values


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Row i is the mean of the rows of `values` in group i."""
    return group_sums(values, groups) / np.maximum(np.bincount(groups), 1)[:, None]


def cell_size_for(points: np.ndarray, count: int) -> float:
    """The cell size at which the points fill about `count` cells."""
    low, high = np.quantile(points[:: len(points) // 2000 + 1], (0.02, 0.98), axis=0)
    size = float(np.linalg.norm(high - low) or np.ptp(points) or 1) / np.sqrt(count)
    for _ in range(4):
        filled = 1 + np.count_nonzero(np.diff(np.sort(cell_keys(points, size))))
        if 0.9 < filled / count < 1.1:
            break
        size *= (filled / count) ** 0.55
    return size
