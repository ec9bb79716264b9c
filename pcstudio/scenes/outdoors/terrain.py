"""The bare ground under a tile, from the lowest point of each square metre."""

import numpy as np
from scipy import ndimage

from pcstudio.scenes.ground import Ground
from pcstudio.scenes.surfaces import components

CELL = 1.0
STEP = 1.2
"""Neighbouring cells that differ by more metres than this lie on different surfaces."""
OPENINGS = (1, 2, 4, 8)
SLOPE = 0.12
"""How steeply ground may stand out from an opening, once its trend is taken off (Pingel et al. 2013)."""
BAND = 0.15
"""Points this near to the terrain are likely to be ground."""


def find_terrain(points: np.ndarray, known: np.ndarray | None = None) -> Ground:
    """`points` are in metres with z up. `known` marks those that a file says are ground, if it does."""
    low, high = np.array([(axis.min(), axis.max()) for axis in points.T[:2]]).T
    corner = np.floor(low / CELL) * CELL
    shape = tuple(((high - corner) / CELL).astype(int) + 1)
    points = points if known is None else points[known]
    rows, columns = (((points[:, axis] - corner[axis]) / CELL).astype(int) for axis in (0, 1))
    cells = rows * shape[1] + columns
    lowest = np.full(shape, np.inf)
    np.minimum.at(lowest.ravel(), cells, points[:, 2])
    bare = np.isfinite(lowest)
    if known is None:
        bare = _bare_cells(lowest, bare & ~_pits(lowest))
    levels = _filled(lowest, bare)

    # On a slope a cell's lowest point is at its edge, so the surface is then fitted to the points that lie near it.
    above = points[:, 2] - lowest.ravel()[cells]
    steepness = np.hypot(*(ndimage.sobel(levels, axis) for axis in (0, 1))).clip(max=8).ravel() / 8
    near = bare.ravel()[cells] & (above < 2 * BAND + 1.5 * steepness[cells])
    points, cells, steepness = points[near], cells[near], steepness[cells[near]]
    for reach in (BAND + steepness, BAND + steepness / 3):
        residuals = Ground(corner, CELL, levels, BAND).heights(points)
        close = np.abs(residuals) < reach
        sums, counts = (np.bincount(cells[close], w, levels.size).reshape(shape) for w in (residuals[close], None))
        levels = levels + _filled(sums / np.maximum(counts, 1), counts > 0)
    return Ground(corner, CELL, levels, BAND)


def _pits(lowest: np.ndarray) -> np.ndarray:
    """Cells far below nearly all those around, as echoes from under the ground are."""
    seen = np.isfinite(lowest)
    around = np.minimum(ndimage.rank_filter(lowest, 3, 7, mode="constant", cval=np.inf), 1e9)
    # In a wood the few cells that reach the ground also lie far below the rest, but those are uneven.
    flat = ndimage.rank_filter(lowest, 12, 7, mode="constant", cval=np.inf) - around < 1.5
    return seen & flat & (around - np.where(seen, lowest, 0) > 1)


def _bare_cells(lowest: np.ndarray, usable: np.ndarray) -> np.ndarray:
    bare = usable if usable.any() else np.isfinite(lowest)
    for _ in range(3):
        if not (left := bare & ~_raised(_nearest(lowest, bare), bare)).any():
            break
        bare = left
    candidates, surface = bare, _nearest(lowest, bare)
    margin = OPENINGS[-1] * 2
    trend = np.pad(ndimage.gaussian_filter(ndimage.grey_opening(surface, 5), 2), margin, "reflect", reflect_type="odd")
    surface = surface - ndimage.uniform_filter(trend, 2 * margin + 1)[margin:-margin, margin:-margin]
    for radius in OPENINGS:
        opened = ndimage.grey_opening(surface, 2 * radius + 1)
        bare, surface = bare & (surface - opened < 0.15 + SLOPE * radius * CELL), opened
    # The openings also shave ridges and the tops of banks, which grow back from their sides.
    for _ in range(4):
        beside = ndimage.binary_dilation(bare, np.ones((3, 3), bool), 2)
        bare = bare | (candidates & beside & (lowest - _filled(lowest, bare) < 0.22))
    return bare


def _raised(surface: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The smooth regions whose border nearly all steps down: roofs of any size, crowns and vehicles."""
    numbers = np.arange(surface.size).reshape(surface.shape)
    first, second = (
        np.r_[numbers[1:].ravel(), numbers[:, 1:].ravel()],
        np.r_[numbers[:-1].ravel(), numbers[:, :-1].ravel()],
    )
    rise = surface.ravel()[first] - surface.ravel()[second]
    smooth = np.abs(rise) < STEP
    regions = components(first[smooth], second[smooth], surface.size)
    count = regions.max() + 1
    upper, lower = (regions[np.where(rise[~smooth] * sign > 0, first[~smooth], second[~smooth])] for sign in (1, -1))
    down, up = (np.bincount(ends[upper != lower], minlength=count) for ends in (upper, lower))
    inside = np.bincount(upper[upper == lower], minlength=count)
    area = np.bincount(regions, seen.ravel(), count)
    # Terrain that a wall parts from lower terrain is wide for its border, or runs off the tile more than it steps.
    edge = np.bincount(regions[np.r_[numbers[[0, -1]].ravel(), numbers[:, [0, -1]].ravel()]], minlength=count)
    raised = (down > 1.5 * up + inside) & (down > 0.9 * edge) & (area < 0.8 * area.sum())
    return raised[regions].reshape(surface.shape)


def _nearest(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    return values[tuple(ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True))]


def _filled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The known values, and smooth ones between them, from ever coarser means."""
    values = np.where(known, values, 0)
    if known.all() or not known.any():
        return values
    padding = [(0, side % 2) for side in known.shape]
    rows, columns = ((side + 1) // 2 for side in known.shape)
    sums, counts = (np.pad(grid, padding).reshape(rows, 2, columns, 2).sum((1, 3)) for grid in (values, known))
    coarse = _filled(sums / np.maximum(counts, 1), counts > 0)
    filled = np.where(known, values, coarse.repeat(2, 0).repeat(2, 1)[: len(known), : known.shape[1]])
    for _ in range(4):
        filled = np.where(known, values, ndimage.uniform_filter(filled, 3, mode="nearest"))
    return filled
