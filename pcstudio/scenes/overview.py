"""A quick look at a few thousand points: is this a scene, and which plane do its things stand on?

Each side of each large plane is described by what lies on, above and below it, in terms that depend on neither units
nor pose, and a small network judges the description.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from pcstudio.geometry.prepare import FEWEST_POINTS, without_strays
from pcstudio.geometry.rotation import stand_upright
from pcstudio.scenes.mlp import shipped
from pcstudio.scenes.surfaces import NEIGHBOURS, Plane, Surface, components, find_planes, survey_surface
from pcstudio.scenes.voxels import cell_keys, cell_size_for

DRAWN = 24_000
CELLS = 3_000
AXIS_ODDS = np.array([[0, 3, 5.5], [0, 1, -2]])
"""Log odds in favour of an up along +x, +y, +z and −x, −y, −z: most files are z up, and most others y up."""
STEEPEST = np.cos(np.radians(30))


@dataclass(frozen=True)
class Overview:
    """A thinned cloud's large planes, each with the features that the overview network reads."""

    centre: np.ndarray
    """The origin of the planes, in the cloud's coordinates."""
    spacing: float
    points: np.ndarray
    """Evenly spread, and relative to the centre."""
    planes: list[Plane]
    """Every large plane twice, once facing each way."""
    features: np.ndarray
    """A row for each of the planes."""

    def scene_odds(self) -> float:
        """Log odds that this is a scene rather than one object."""
        return float(self._odds[1])

    def indoor_odds(self) -> float:
        """Log odds that a scene is a room or a building, rather than a tabletop or the open air."""
        return float(self._odds[2])

    @cached_property
    def _odds(self) -> np.ndarray:
        """Judged from the plane that is likeliest to be the ground."""
        odds = shipped("overview")(self.features) if self.planes else np.full((1, 3), -np.inf)
        return odds[odds[:, 0].argmax()]

    def holds(self, points: np.ndarray) -> np.ndarray:
        """A mask without the strays far outside, which would coarsen every grid."""
        offsets = points - self.centre
        reach = 4 * np.quantile(np.linalg.norm(self.points, axis=1), 0.99) + self.spacing
        return (np.einsum("ij,ij->i", offsets, offsets) <= reach**2) & _measured(points)

    def levelled(self, points: np.ndarray, base: Plane) -> np.ndarray:
        """In cells, turned so that `base` is z = 0."""
        return (points - (self.centre + base.normal * base.offset)) @ (stand_upright(base.normal).T / self.spacing)

    def ground(self, up: np.ndarray | None = None) -> Plane:
        """The plane that things stand on, facing up. Where none does, a level plane under everything."""
        normal = np.array([0.0, 0, 1]) if up is None else up
        if self.planes:
            odds = shipped("overview")(self.features)[:, 0]
            normals = np.array([plane.normal for plane in self.planes])
            favoured = odds + (np.hstack([normals, -normals]) > 0.96) @ AXIS_ODDS.ravel()
            favoured += AXIS_ODDS[0, 2] * (normals[:, 2] > 0.96) * (odds.max() < -1.5)  # No plane is convincing.
            if up is None and favoured.max() > -2:
                normal = normals[favoured.argmax()]
            # Whatever lies under the ground is lost, so a raised plane must be a tabletop beyond doubt in a room.
            raised = np.array([np.mean(plane.heights(self.points) < -self.spacing) > 0.1 for plane in self.planes])
            fitting = np.flatnonzero(
                (normals @ normal > STEEPEST) & (~raised | (odds > (2 if self.indoor_odds() > -3 else 0)))
            )
            if len(fitting):
                return self.planes[fitting[odds[fitting].argmax()]]
        return Plane(normal, _quantile(self.points @ normal, 0.01))


def look_over(points: np.ndarray) -> Overview:
    """Thins the cloud to about CELLS points, and finds and describes its large planes."""
    rng = np.random.default_rng(0)
    drawn = points[rng.integers(len(points), size=DRAWN)] if len(points) > DRAWN else points
    drawn = drawn[_measured(drawn)]
    if len(drawn) >= FEWEST_POINTS:  # Strays around one object would pass for the things in a scene.
        drawn = drawn[without_strays(drawn)]
    centre = np.median(drawn[::8], axis=0)
    drawn = drawn - centre
    cell = cell_size_for(drawn, min(CELLS, len(drawn) // 3 + 1))
    _, chosen, crowding = np.unique(cell_keys(drawn, cell), return_index=True, return_counts=True)
    if len(chosen) <= 4 * NEIGHBOURS:
        return Overview(centre, cell, drawn[chosen], [], np.empty((0, 0)))
    surface = survey_surface(drawn[chosen] / cell)
    planes = [side for plane in find_planes(surface, 0.45, 8) for side in (plane, plane.flipped())]
    features = _describe(surface, planes, crowding / len(drawn)) if planes else np.empty((0, 0))
    return Overview(
        centre, cell, drawn[chosen], [Plane(plane.normal, plane.offset * cell) for plane in planes], features
    )


def _measured(points: np.ndarray) -> np.ndarray:
    """Scanners write each missing return as (0, 0, 0), however far from the scene that is."""
    measured = (points[:, 0] != 0) | (points[:, 1] != 0) | (points[:, 2] != 0)
    return measured if measured.any() else ~measured


def _describe(surface: Surface, planes: list[Plane], crowding: np.ndarray) -> np.ndarray:
    """Lengths are in cells."""
    points = surface.points
    heights = np.array([plane.heights(points) for plane in planes])
    normals = np.array([plane.normal for plane in planes])
    facing = np.abs(normals @ surface.normals.T)
    on = (np.abs(heights) < 0.6) & (facing > 0.7)
    shares, beneath = on.mean(1), (heights < -1).mean(1)
    bounding = (beneath < 0.06) & (shares > 0.025) | (shares > 0.2)
    things = ~(np.abs(heights[bounding]) < 0.7).any(0)
    first, second, _ = surface.links(1.8)
    linked = things[first] & things[second]
    clumps = components(first[linked], second[linked], len(points))
    whole = _describe_whole(surface, planes, things, clumps, crowding)
    rows = []
    for index, plane in enumerate(planes):
        height, angles = heights[index], normals @ plane.normal
        level = np.abs(height) < 0.7
        plan = (points @ stand_upright(plane.normal).T)[:, :2]
        plan -= plan[level].mean(0) if level.any() else 0
        spread, axes = np.linalg.eigh(plan[level].T @ plan[level] / max(level.sum(), 1) + 0.1 * np.eye(2))
        inward = np.abs(plan @ axes / np.sqrt(spread)).max(1)
        above = height > 0.7
        top = _quantile(height[above], 0.95) + 1
        standing = things & above
        lowest = np.full(len(points), np.inf)
        np.minimum.at(lowest, clumps[standing], height[standing])
        sizes = np.bincount(clumps[standing], minlength=len(points))
        count = max(standing.sum(), 1)
        rows.append([
            *whole,
            *(shares[index], crowding[level].sum(), beneath[index], above.mean(), np.sqrt(standing.mean())),
            ((height < -1) & (inward < 1.7)).mean(),
            *(np.sum(shares[bounding & kind]) for kind in (angles < -0.9, np.abs(angles) < 0.25)),
            np.sum(shares[(angles > 0.95) & (np.arange(len(planes)) != index)]),
            *np.log([*spread, top, _quantile(height[standing], 0.5) + 0.5, _quantile(height[standing], 0.9) + 0.5]),
            level.sum() / np.sqrt(spread.prod()) / 12,
            np.sum(surface.roughness * on[index]) / max(on[index].sum(), 1),
            *np.bincount(np.minimum(height[standing] / top * 5, 4).astype(int), minlength=5) / count,
            *np.bincount(np.digitize(facing[index, standing], (0.25, 0.6, 0.92)), minlength=4) / count,
            *np.bincount(np.digitize(inward[standing], (0.7, 1.3, 1.9)), minlength=4) / count,
            *(sizes[lowest < reach].sum() / count for reach in (1.3, 2.5)),
            np.log1p(np.sum((lowest < 2) & (sizes >= 5))),
            (facing[index] < 0.25).mean(),
        ])  # fmt: skip
    return np.array(rows)


def _describe_whole(
    surface: Surface, planes: list[Plane], things: np.ndarray, clumps: np.ndarray, crowding: np.ndarray
) -> list[float]:
    points = surface.points
    sizes = np.sort(np.bincount(clumps[things], minlength=3))[::-1]
    spread, axes = np.linalg.eigh(np.cov(points.T))
    tree, probes = cKDTree(points), points[things if things.sum() > 20 else slice(None)]
    probes = probes[:: len(probes) // 120 + 1]
    mirrors = [*axes.T, *(plane.normal for plane in planes[:6:2])]
    mirrors += [np.cross(mirrors[3], other) for other in mirrors[4:] if abs(mirrors[3] @ other) < 0.1]
    lopsided = []
    for mirror in mirrors:  # Made things are symmetric; their arrangement in a scene is not.
        along = points @ mirror
        images = probes - 2 * np.outer(probes @ mirror - along.mean(), mirror)
        lopsided.append(np.minimum(tree.query(images, distance_upper_bound=3)[0], 3).mean())
    return [
        things.mean(),
        *np.log(spread + 0.05),
        *sizes[:3] / max(things.sum(), 1),
        *np.log1p([np.sum(sizes >= 4), np.sum(sizes >= 15)]),
        *np.quantile(surface.roughness, (0.25, 0.5, 0.85)),
        np.std(np.log(surface.distances[:, -1])),
        surface.spacing,
        crowding[things].sum(),
        min(lopsided),
        float(np.median(lopsided)),
    ]


def _quantile(values: np.ndarray, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))]) if len(values) else 0.0
