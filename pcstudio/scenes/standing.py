"""What stands on the ground: levelled, thinned, and brought to the size of furniture in metres."""

from dataclasses import dataclass

import numpy as np

from pcstudio.geometry.rotation import stand_upright
from pcstudio.scenes.ground import find_ground
from pcstudio.scenes.overview import Overview
from pcstudio.scenes.surfaces import NEIGHBOURS, Plane
from pcstudio.scenes.voxels import cell_numbers, group_means

GROUND_SAMPLE = 250_000
UNITS_IN_A_METRE = (1, 100, 1000, 1 / 0.3048, 1 / 0.0254)
ROOM_CELL = 0.033
"""In metres."""


@dataclass(frozen=True)
class Standing:
    """The points above the ground, in the frame that the later steps work in."""

    points: np.ndarray
    """Thinned; z is the height above the ground."""
    cells: np.ndarray
    """For each point of the scene, its index among the thinned points; -1 on or under the ground."""
    by_wall: np.ndarray
    """Whether each thinned point lies in a large upright plane."""
    floor: np.ndarray
    """(m, 2) places where the ground was seen."""
    is_room: bool
    """The walls and the furniture agree on a real unit, so sizes are true."""


def find_standing(
    points: np.ndarray, chosen: np.ndarray, overview: Overview, base: Plane, metres: float | None
) -> Standing:
    """Of the chosen points, those above the ground that grows from `base`. Only a room has `metres`."""
    # In the overview's cells, so that nothing below depends on the file's units.
    local = overview.levelled(points if chosen.all() else points[chosen], base)
    fineness = np.clip(np.sqrt(len(local) / 800_000), 1, 2.5)
    sample = np.random.default_rng(0).integers(len(local), size=GROUND_SAMPLE)
    sample = sample if len(local) > GROUND_SAMPLE else np.arange(len(local))
    ground = find_ground(local[sample], 1.2 / fineness)
    local[:, 2] = ground.heights(local)
    seen = local[sample]
    above = local[:, 2] > ground.clearance
    cells = np.full(len(points), -1, np.int32)
    if above.sum() <= NEIGHBOURS:
        return Standing(np.empty((0, 3)), cells, np.empty(0, bool), np.empty((0, 2)), False)

    local = local[above]
    top = np.quantile(local[:: len(local) // 50_000 + 1, 2], 0.97)
    numbers = cell_numbers(
        local, ROOM_CELL / metres / overview.spacing if metres else max(top / 100, 1 / (8 * fineness))
    )
    cells[np.flatnonzero(chosen)[above]] = numbers
    thinned = group_means(local, numbers)
    walls = by_wall(thinned, overview, base, top)
    metre, is_room = (1 / metres / overview.spacing, True) if metres else _metre(thinned[:, 2], walls, overview.spacing)
    floor = seen[np.abs(seen[:, 2]) <= ground.clearance, :2]
    return Standing(thinned / metre, cells, walls, floor / metre, is_room)


def by_wall(points: np.ndarray, overview: Overview, base: Plane, top: float) -> np.ndarray:
    """In an upright plane, or a ceiling, that reaches the upper part of the scene."""
    found = np.zeros(len(points), bool)
    for plane in overview.planes[::2]:
        normal = stand_upright(base.normal) @ plane.normal
        offset = (plane.offset - base.offset * (plane.normal @ base.normal)) / overview.spacing
        near = np.abs(points @ normal - offset) < 0.55
        large = near.mean() > 0.04 and np.ptp(points[near, :2], axis=0).max() > 0.6 * top
        if large and not 0.3 < abs(normal[2]) < 0.95 and np.quantile(points[near, 2], 0.9) > 0.6 * top:
            found |= near
    return found


def _metre(heights: np.ndarray, by_wall: np.ndarray, cell: float) -> tuple[float, bool]:
    """The length, in cells, that makes the contents about as tall as furniture; and whether it is a real metre."""
    contents = heights[~by_wall] if by_wall.mean() < 0.95 else heights
    guess = float(np.quantile(contents, 0.7)) / 0.9
    if by_wall.mean() < 0.15:
        return guess, False
    walls = float(np.quantile(heights, 0.97))
    for units in UNITS_IN_A_METRE:
        if 1.2 < walls * cell / units < 4.6 and 0.35 < guess * cell / units < 3.2:
            return units / cell, True
    return float(np.sqrt(guess * min(walls / 2.3, 2 * guess))), False
