"""Single trees: from their stems where a scan shows those, and else from the peaks of the canopy."""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from pcstudio.scenes.outdoors.clusters import clusters
from pcstudio.scenes.voxels import cell_numbers, group_means, renumbered

STEM_HEIGHTS = (0.3, 2.5)
STEM_POINTS = 20
"""A stem with fewer points between those heights has been glimpsed from the air, and most others missed."""


def single_trees(
    centres: np.ndarray, trunk: np.ndarray, counts: np.ndarray, spacing: float, separation: float
) -> np.ndarray:
    """A tree's number, from 0, for each voxel of vegetation, given as x, y, z and height above the terrain.

    `trunk` marks voxels of wood, and `counts` says how many points each holds. `separation` is about 1.
    """
    crowns = _crowns(centres, max(0.5, spacing), separation)
    foot = np.flatnonzero(trunk & (centres[:, 3] > STEM_HEIGHTS[0]) & (centres[:, 3] < STEM_HEIGHTS[1]))
    stems = clusters(centres[foot, :3] * (1, 1, 0.4), 0.5)
    real = (np.bincount(stems, counts[foot]) >= STEM_POINTS) & (np.bincount(stems) >= 3)
    if not real.any():
        return crowns
    foot, stems = foot[real[stems]], renumbered(stems[real[stems]])

    # A broad crown has several peaks, so those within a stem's reach are no trees of their own.
    order = np.argsort(centres[:, 3])
    peaks = np.zeros((crowns.max() + 1, 4))
    peaks[crowns[order]] = centres[order]
    places = cKDTree(group_means(centres[foot, :2], stems))
    stemmed = places.query(peaks[:, :2])[0] < np.clip(0.6 * peaks[:, 3], 2, 9)
    stemmed[crowns[foot]] = True
    rows = np.flatnonzero(stemmed[crowns])
    owners = _along_branches(centres[rows, :3], np.searchsorted(rows, foot), stems)
    owners[owners < 0] = places.query(centres[rows[owners < 0], :2])[1]
    crowns[rows] = len(peaks) + owners
    return renumbered(crowns)


def _crowns(centres: np.ndarray, cell: float, separation: float) -> np.ndarray:
    """The watershed of the canopy's height, less the peaks that are too low or too near to a higher one."""
    rows, columns = ((centres[:, :2] - centres[:, :2].min(0)) / cell).astype(int).T + 2
    canopy = np.zeros((rows.max() + 3, columns.max() + 3))
    np.maximum.at(canopy, (rows, columns), centres[:, 3].clip(0.1))
    canopy = ndimage.grey_closing(canopy, 3, mode="constant")
    covered = canopy > 0
    canopy = np.where(covered, ndimage.gaussian_filter(canopy, 0.4 / cell), -1).ravel()
    cells, width = np.flatnonzero(covered), covered.shape[1]
    around = cells[:, None] + np.add.outer([-width, 0, width], [-1, 0, 1]).ravel()
    uphill = np.arange(canopy.size)
    uphill[cells] = around[np.arange(len(cells)), canopy[around].argmax(1)]
    while ((further := uphill[uphill[cells]]) != uphill[cells]).any():
        uphill[cells] = further

    here, there = np.nonzero((uphill[around] > uphill[cells, None]) & (canopy[around] > 0))
    first, second = cells[here], around[here, there]
    saddles = np.minimum(canopy[first], canopy[second])
    order = np.argsort(-saddles)
    order = order[np.sort(np.unique((uphill[first] * canopy.size + uphill[second])[order], return_index=True)[1])]
    joined: dict[int, int] = {}

    def summit(peak: int) -> int:
        while peak in joined:
            peak = joined[peak]
        return peak

    for a, b, saddle in zip(
        *(values[order].tolist() for values in (uphill[first], uphill[second], saddles)), strict=True
    ):
        low, high = sorted((summit(a), summit(b)), key=canopy.item)
        height = canopy.item(low)
        apart = cell * abs(complex(low // width - high // width, low % width - high % width))
        if low != high and (height - saddle) * apart * separation < 0.03 * height * (1.5 + 0.12 * canopy.item(high)):
            joined[low] = high
    peaks, crowns = np.unique(uphill[rows * width + columns], return_inverse=True)
    return renumbered(np.array([summit(peak) for peak in peaks.tolist()]))[crowns]


def _along_branches(centres: np.ndarray, foot: np.ndarray, stems: np.ndarray) -> np.ndarray:
    """Each voxel's nearest stem over a graph of neighbours with squared lengths, or -1. Rising costs little."""
    nodes = cell_numbers(centres - centres.mean(0), 0.5)
    places = group_means(centres, nodes) * (1, 1, 0.6)
    lengths, nearest = cKDTree(places).query(places, np.arange(2, 12), distance_upper_bound=3)
    linked = np.isfinite(lengths)
    graph = coo_array((np.square(lengths[linked]) + 1e-6, (np.nonzero(linked)[0], nearest[linked])), (len(places),) * 2)
    sources = dijkstra(graph, directed=False, indices=np.unique(nodes[foot]), return_predecessors=True, min_only=True)[
        2
    ]
    owners = np.full(len(places) + 1, -1)
    owners[nodes[foot]] = stems
    return owners[np.maximum(sources, -1)][nodes]
