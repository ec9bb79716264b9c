"""The storeys of a building: large level surfaces that lie over one another, a room's height apart."""

import numpy as np

from pcstudio.scenes.surfaces import NEIGHBOURS, survey_surface
from pcstudio.scenes.voxels import cell_keys, cell_size_for

HEIGHTS = (3.4, 80)
"""Of a building of several storeys, in metres like all lengths here."""
LOWEST_STOREY = 2.0
THICKEST_DECK = 1.5
"""From a ceiling to the floor above it."""
LEAST_OVERLAP = 0.35
"""The share of a floor that the next must cover. Tables and beds cover less."""
SLAB = 0.1


def storey_cuts(points: np.ndarray) -> list[float]:
    """The heights that part one storey from the next. `points` are in metres, z up, around the origin."""
    if not HEIGHTS[0] < np.ptp(points[:, 2]) < HEIGHTS[1]:
        return []
    cell = max(0.1, cell_size_for(points, min(40_000, len(points) // 2)))
    points = points[np.unique(cell_keys(points, cell), return_index=True)[1]]
    if len(points) <= NEIGHBOURS:
        return []
    levels = _levels(points[np.abs(survey_surface(points).normals[:, 2]) > 0.9], 3 * cell)
    if not levels:
        return []

    def furnished(height: float) -> int:
        return int(np.count_nonzero(np.abs(points[:, 2] - height - 1) < 0.7))

    (floor, plan), cuts = levels[0], []
    while over := [
        (height, cells)
        for height, cells in levels
        if height > floor + LOWEST_STOREY and len(cells & plan) > LEAST_OVERLAP * len(plan)
    ]:
        ceiling, covered = over[0]
        deck = [one for one in over if one[0] < ceiling + THICKEST_DECK and len(one[1]) > 0.6 * len(covered)]
        if furnished(deck[-1][0]) < 0.1 * furnished(floor):
            break
        floor, plan = deck[-1]
        cuts.append(floor - (min((floor - ceiling) / 2, 0.25) or 0.12))
    return cuts


def _levels(flat: np.ndarray, cell: float) -> list[tuple[float, set[int]]]:
    """The height of each large level surface, from the lowest, and the cells of the plan that it covers."""
    levels, largest = [], 0
    while len(flat):
        order = np.sort(flat[:, 2])
        crowding = np.searchsorted(order, order + SLAB) - np.arange(len(order))
        inside = np.abs(flat[:, 2] - order[crowding.argmax()] - SLAB / 2) <= SLAB
        plan = set(cell_keys(flat[inside, :2], cell).tolist())
        largest = max(largest, len(plan))
        if len(plan) < max(0.2 * largest, 4 / cell**2):
            break
        levels.append((float(np.median(flat[inside, 2])), plan))
        flat = flat[~inside]
    return sorted(levels, key=lambda level: level[0])
