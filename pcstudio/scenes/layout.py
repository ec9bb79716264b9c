"""How a scene is laid out: which way is up, whether it is indoors, its unit, and what stands on each storey."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcstudio.geometry.rotation import stand_upright
from pcstudio.geometry.units import METRES
from pcstudio.scenes.overview import Overview, look_over
from pcstudio.scenes.standing import Standing, by_wall, find_standing
from pcstudio.scenes.storeys import storey_cuts
from pcstudio.scenes.surfaces import Plane

SLOPE = np.cos(np.radians(15))
"""Ground this near to level along an axis is taken to slope; steeper, the file is taken to be turned."""
UNIT_RARITY = {"m": 0.0, "mm": 0.3, "cm": 0.4, "ft": 0.5, "in": 0.8}
"""How much better than metres a unit must fit a room to be chosen."""
WALLED_ODDS = 1.5
"""A bare room looks much like a walled yard, and rooms are the commoner."""
FLOORLESS_ODDS = 6.0
STOREY_SAMPLE = 200_000
LEAST_POINTS = 100


@dataclass(frozen=True)
class Layout:
    """A scene, stood up and parted into storeys. Anything but a building has one."""

    up: np.ndarray
    """A unit vector in the cloud's own frame."""
    metres: float | None
    """Indoors, the metres in one length of the cloud; else None."""
    storeys: list[Standing]
    """From the lowest. Each one's `cells` cover the whole scene."""
    storey: np.ndarray
    """Each point's storey, from 1; 0 for strays far outside the scene."""

    @cached_property
    def heights(self) -> np.ndarray:
        """Each point's height above its own ground, in the metres of `Standing`; 0 on the ground."""
        each = [np.append(one.points[:, 2], 0).astype(np.float16)[one.cells] for one in self.storeys]
        return np.max(each, axis=0) if each else np.zeros(len(self.storey), np.float16)


def find_layout(points: np.ndarray, up: np.ndarray | None = None, metres: float | None = None) -> Layout:
    """`up` and `metres`, the metres in one length, are found where they are not given."""
    overview = look_over(points)
    base, inside = overview.ground(up), overview.holds(points)
    if up is None:
        up = np.round(base.normal) + 0.0 if np.abs(base.normal).max() > SLOPE else base.normal
    indoors = overview.indoor_odds()
    if indoors > -3 and (building := _storeys(points, inside, overview, base, metres)):
        metres, storey = building
        storeys = []
        for number in range(1, storey.max() + 1):
            own = look_over(points[storey == number])
            storeys.append(find_standing(points, storey == number, own, own.ground(base.normal), metres))
        return Layout(up, metres, storeys, storey)
    metres = _room_metres(overview, base, metres, indoors)
    return Layout(up, metres, [find_standing(points, inside, overview, base, metres)], inside.astype(np.uint8))


def _storeys(
    points: np.ndarray, inside: np.ndarray, overview: Overview, base: Plane, metres: float | None
) -> tuple[float, np.ndarray] | None:
    """The unit in which the scene has several storeys, and each point's storey."""
    step = len(points) // STOREY_SAMPLE + 1
    local = (points[::step][inside[::step]] - overview.centre) @ stand_upright(base.normal).T
    for length in [metres] if metres else [METRES[unit] for unit in UNIT_RARITY]:
        if cuts := storey_cuts(local * length):
            storey = inside * (1 + np.digitize((points - overview.centre) @ base.normal * length, cuts))
            if np.bincount(storey)[1:].min() >= LEAST_POINTS:
                return length, storey.astype(np.uint8)
    return None


def _room_metres(overview: Overview, base: Plane, metres: float | None, odds: float) -> float | None:
    """The unit that makes the walls and furniture as tall as a room's, or None if this is no room."""
    local = overview.levelled(overview.points + overview.centre, base)
    local = local[local[:, 2] > 0.6]
    if len(local) < 10 or (odds < FLOORLESS_ODDS and all(base is not plane for plane in overview.planes)):
        return None
    top = np.quantile(local[:, 2], 0.97)
    walls = by_wall(local, overview, base, top)
    contents = np.quantile(local[~walls if walls.mean() < 0.9 else slice(None), 2], 0.6)
    top, contents = top * overview.spacing, contents * overview.spacing

    odds += WALLED_ODDS * (walls.mean() > 0.3)

    def misfit(length: float) -> float:
        fits = 0.7 < top * length < (9 if length in (metres, 1) else 5) and 0.3 < contents * length < 3
        return abs(np.log(top * length / 2.2)) / 2 + abs(np.log(contents * length / 0.9)) if fits else np.inf

    if metres:
        return metres if misfit(metres) < np.inf and odds > -1 else None
    unit = min(UNIT_RARITY, key=lambda unit: misfit(METRES[unit]) + UNIT_RARITY[unit])
    if misfit(METRES[unit]) < np.inf:
        return METRES[unit] if odds > (-1 if unit == "m" else 0.5) else None
    return float(np.sqrt(2.2 / top * 0.9 / contents)) if odds > 2 else None
