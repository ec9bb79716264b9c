"""The ground as a smooth surface, grown outwards from a first plane over slopes and under furniture."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

MOST_CELLS = 300
"""Along a side of the grid."""
BAND = 0.35
"""How far, in cells, new ground may lie from where the ground so far leads."""


@dataclass(frozen=True)
class Ground:
    """A height field on a square grid."""

    corner: np.ndarray
    cell: float
    levels: np.ndarray
    """The ground's z at each cell's centre."""
    clearance: float
    """Points no higher than this are part of the ground."""

    def heights(self, points: np.ndarray) -> np.ndarray:
        """How far each point lies above the ground."""
        places = ((points[:, :2] - self.corner) / self.cell - 0.5).T
        return points[:, 2] - ndimage.map_coordinates(self.levels, places, order=1, mode="nearest")


def find_ground(points: np.ndarray, cell: float) -> Ground:
    """`points` have z up, and some of the ground lies at z = 0."""
    corner, far = np.quantile(points[:, :2], (0.001, 0.999), axis=0)
    cell = max(cell, (far - corner).max() / MOST_CELLS)
    points = points[((points[:, :2] >= corner) & (points[:, :2] <= far)).all(1)]
    rows, columns = ((points[:, :2] - corner) / cell).astype(int).T
    shape = (rows.max() + 1, columns.max() + 1)
    cells, z = rows * shape[1] + columns, points[:, 2] / cell

    known, levels = _flat_cells(z, cells, np.zeros(shape), np.full(shape, BAND))
    regions = ndimage.label(known, np.ones((3, 3)))[0]
    sizes = np.bincount(regions.ravel(), known.ravel())
    known &= sizes[regions] >= 0.2 * sizes.max()
    surface = np.zeros(shape)
    for _ in range(40):
        if not known.any():
            break
        surface, distance = _spread(known, levels)
        before = known.sum()
        known, levels = _flat_cells(z, cells, surface, BAND + 0.03 * np.minimum(distance, 25))
        if known.sum() <= before * 1.002:
            break

    for _ in range(2):  # Low, flat objects passed for ground so far; they stand out from its own unevenness.
        if known.any():
            known &= levels - surface <= max(4 * np.median(np.abs(levels - surface)[known]), 0.02)
            surface = _spread(known, levels)[0]

    noise = BAND / 3
    for _ in range(3):
        residual = Ground(corner, cell, surface * cell, 0).heights(points) / cell
        close = (np.abs(residual) < 3 * noise) & known.ravel()[cells]
        if not close.any():
            break
        sums, counts = (np.bincount(cells[close], w, surface.size).reshape(shape) for w in (residual[close], None))
        surface += ndimage.gaussian_filter(sums, 0.8) / (ndimage.gaussian_filter(counts * 1.0, 0.8) + 0.2)
        noise = max(1.5 * float(np.median(np.abs(residual[close]))), 0.01)
    return Ground(corner, cell, surface * cell, float(min(3.5 * noise + 0.04, BAND)) * cell)


def _flat_cells(
    z: np.ndarray, cells: np.ndarray, surface: np.ndarray, allowance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cells that hold a layer of points near the surface, and its level. A wall's foot is no layer."""
    near = np.abs(z - surface.ravel()[cells]) < allowance.ravel()[cells]
    lowest = np.full(surface.size, np.inf)
    np.minimum.at(lowest, cells[near], z[near])
    rise = z - lowest[cells]
    layer = (rise >= 0) & (rise < 1.3 * BAND)
    counts = np.bincount(cells, layer, surface.size)
    around = np.bincount(cells, np.abs(rise - BAND) < 3 * BAND, surface.size)
    levels = np.bincount(cells, z * layer, surface.size) / np.maximum(counts, 1)
    return (counts > 0.7 * around).reshape(surface.shape), levels.reshape(surface.shape)


def _spread(known: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A level for every cell, from the plane fitted around the nearest known cell; and that cell's distance."""
    x, y = np.indices(known.shape, float)
    distance, nearest = ndimage.distance_transform_edt(~known, return_indices=True)
    terms = (1.0, x, y, levels, x * x, x * y, y * y, x * levels, y * levels)
    sums = np.array([ndimage.gaussian_filter(known * term, 1.5, truncate=3)[tuple(nearest)] for term in terms])
    mx, my, mz, xx, xy, yy, xz, yz = sums[1:] / sums[0]
    # The added 0.3 keeps a single row of cells, such as a lidar's ring, from implying a slope across it.
    xx, xy, yy, xz, yz = xx - mx * mx + 0.3, xy - mx * my, yy - my * my + 0.3, xz - mx * mz, yz - my * mz
    slope_x, slope_y = np.array([xz * yy - yz * xy, yz * xx - xz * xy]) / (xx * yy - xy * xy)
    return mz + slope_x * np.clip(x - mx, -4, 4) + slope_y * np.clip(y - my, -4, 4), distance
