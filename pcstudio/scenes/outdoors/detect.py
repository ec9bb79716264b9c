"""Telling an outdoor scene in metres from a room, a tabletop or a single object in any unit."""

from typing import Literal

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import Up, stand_upright, up_vector
from pcstudio.scenes.mlp import shipped

LEAST_POINTS = 400
LEAST_SIDE, TALLEST = 8.0, 90.0
WINDOW, WINDOW_POINTS = 36.0, 12_000
"""The half-width of the part that is looked at, and the most of its points."""
MAP_COORDINATES = 20_000
OBJECT_POINTS, OBJECT_VERTICES = 2048, 50_000
"""With no unit, a cloud or a mesh of up to so many is an object in inches far more often than a landscape."""
YARD = (20.0, 3.5)
"""A yard narrower and lower than this holds furniture or parts, which the general splitter tells apart better."""
STOREY_FEET = 15.0
SURVEY_SIDE = 100.0
"""No one object is so many metres wide both ways."""


def outdoor_up(cloud: Cloud, up: Up | None = None) -> np.ndarray | None:
    """Which way is up if this cloud, in lengths, is an outdoor scene: the given direction, the file's, z or y."""
    if len(cloud.points) < LEAST_POINTS:
        return None
    points = cloud.points[:: len(cloud.points) // 2_000_000 + 1]
    sample = points[:: len(points) // 1000 + 1]
    width, far = max(np.ptp(axis) for axis in sample.T), np.abs(sample).max() > MAP_COORDINATES
    if width < LEAST_SIDE:
        return None
    surveyed = far and np.abs(np.median(sample, axis=0)).max() > max(MAP_COORDINATES, 20 * _extent(sample).max())
    in_metres = bool(surveyed or cloud.unit)
    if not in_metres and len(points) <= (OBJECT_POINTS if cloud.faces is None else OBJECT_VERTICES):
        return None
    for tried in [up] if up is not None else dict.fromkeys((cloud.up or "z", "z" if cloud.up else "y")):
        turn = stand_upright(tried)
        length, breadth, height = _extent(sample @ turn.T)
        if in_metres and min(length, breadth) > max(SURVEY_SIDE, height):
            return up_vector(tried)
        if max(length, breadth) < YARD[0] and height < YARD[1]:
            continue
        if min(length, breadth) > LEAST_SIDE and height < min(2 * max(length, breadth), TALLEST + 0.1 * width):
            features = window_features(points @ turn.T, in_metres)
            odds = -np.inf if features is None else shipped("outdoors")(features[None])[0, 0]
            # Without a unit, far more files hold one object than a landscape.
            if not in_metres and odds > 1.5:
                doubtful = odds < 4.5 and height < STOREY_FEET  # A canopy, too, passes for a ceiling.
                return None if doubtful and _setting(points) == "indoors" else up_vector(tried)
            if in_metres and (odds > 0 or _setting(points) == "open"):
                return up_vector(tried)
    return None


def _setting(points: np.ndarray) -> Literal["indoors", "open", "unclear"]:
    """By shape alone, since a room in feet is as large as a courtyard in metres."""
    from pcstudio.scenes.overview import look_over

    overview = look_over(points)
    indoor, scene = overview.indoor_odds(), overview.scene_odds()
    return "indoors" if indoor > max(0, 4 - scene) else "open" if min(scene, -indoor) > 3 else "unclear"


def window_features(points: np.ndarray, in_metres: bool) -> np.ndarray | None:
    """Of the middle of a cloud with z up, read as metres: its size, its terrain, and what stands on that."""
    from pcstudio.scenes.outdoors.clusters import footprints
    from pcstudio.scenes.outdoors.pyramid import build_pyramid
    from pcstudio.scenes.outdoors.terrain import find_terrain

    sample = points[:: len(points) // 1000 + 1]
    extent = _extent(sample)
    near = points - sample[np.abs(sample - np.median(sample, axis=0))[:, :2].sum(1).argmin()]
    near = near[(np.abs(near[:, :2]) < WINDOW).all(1)]
    if len(near) < LEAST_POINTS:
        return None
    near = near[np.random.default_rng(0).choice(len(near), min(len(near), WINDOW_POINTS), replace=False)]
    terrain = find_terrain(near)
    levels = build_pyramid(near - (*terrain.corner, 0), terrain.heights(near), None)
    centres, heights = levels[1].centres, levels[1].centres[:, 3]
    low, raised = np.abs(heights) < 0.3, heights > 0.6
    if low.sum() < 10:
        return None

    cells = np.unique((centres[:, :2] // 2) @ (1, 1000), return_inverse=True)[1]
    layers = np.zeros((cells.max() + 1, 40), bool)
    layers[cells, (heights / 0.5).astype(int).clip(0, 39)] = True
    seen, covered = layers[:, 0], layers[:, 4:].any(1)
    ceiling = (layers[seen, 4:-1] | layers[seen, 5:]).mean(0).max()
    plan = centres[:, :2] - centres[low, :2].mean(0)
    plane = np.column_stack([plan, np.ones(len(plan))])[low]
    tilt = np.linalg.lstsq(plane, centres[low, 2])[0]
    uneven = np.quantile(np.abs(centres[low, 2] - plane @ tilt), (0.5, 0.9))
    reach = np.hypot(*plan.T)

    standing = raised if raised.any() else low
    pieces = np.sort(np.bincount(footprints(centres[standing], 1.0)))[::-1]
    lengths = [*np.sort(extent[:2]), extent[2], len(layers), len(near) / len(layers), (pieces > 5).sum()]
    lengths += [*uneven, np.hypot(*tilt[:2]), *np.quantile(heights[standing].clip(0), (0.2, 0.6, 0.98))]
    shares = [low.mean(), seen.mean(), (seen & covered).mean(), (seen & ~layers[:, 1:].any(1)).mean(), ceiling]
    shares += [pieces[0] / pieces.sum(), reach[standing].mean() / reach[low].mean()]
    forms = []
    for level in levels[1:4]:
        tall = level.centres[:, 3] > 0.6
        forms += [level.features[rows, :6].sum(0) / (rows.sum() + 1) for rows in (tall, ~tall)]
    return np.r_[
        np.log(np.array(lengths) + 0.02), np.clip(shares, 0, 3), raised.any(), in_metres, np.concatenate(forms)
    ]


def _extent(points: np.ndarray) -> np.ndarray:
    return np.diff(np.quantile(points, (0.01, 0.99), axis=0), axis=0)[0]
