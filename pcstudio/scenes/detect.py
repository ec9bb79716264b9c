"""Telling a scene from a single object."""

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.sampling import surface_points
from pcstudio.scenes.outdoors.detect import outdoor_up

FEW_POINTS = 4_096
"""Objects commonly come with up to this many, so such a cloud is looked at only if it has a room's size and floor."""
LEAST_POINTS, LEAST_VERTICES = 1_000, 40
MESH_POINTS = 24_000
SCENE_ODDS, ROOM_SIZED_ODDS = 2.0, -1.0
"""Most files hold one object, so a doubtful one is not called a scene, unless it is as large as a room."""
INDOOR_ODDS = 2.0


def looks_like_scene(cloud: Cloud) -> bool:
    """Whether this is a room, a street or a tabletop with things on it, in whatever units and pose."""
    if len(cloud.points) < (LEAST_POINTS if cloud.faces is None else LEAST_VERTICES):
        return False
    cloud = cloud.in_lengths()
    if outdoor_up(cloud) is not None:
        return True
    few = len(cloud.points) <= FEW_POINTS
    if few and not _room_sized(cloud.points, [1] if cloud.unit else [1, 0.01, 0.001]):
        return False
    points = cloud.points if cloud.faces is None else surface_points(cloud, MESH_POINTS)[0]
    if few and not _has_floor(points):
        return False
    from pcstudio.geometry.lone_object import is_lone_object
    from pcstudio.scenes.overview import look_over

    overview = look_over(points)
    indoors = overview.indoor_odds() > INDOOR_ODDS
    if few and not indoors:
        return False
    likely = indoors and _room_sized(overview.points, [1, 0.001])
    return overview.scene_odds() > (ROOM_SIZED_ODDS if likely else SCENE_ODDS) and not is_lone_object(points)


def _room_sized(points: np.ndarray, units: list[float]) -> bool:
    """In one of these units: larger than a corner sofa or a car is, and smaller than a large building."""
    short, middle, long = sorted(float(axis.max() - axis.min()) for axis in points.T)
    return any(short * unit > 1.3 and middle * unit > 2.1 and 2.8 < long * unit < 40 for unit in units)


def _has_floor(points: np.ndarray) -> bool:
    """Whether many points lie in a thin layer at the bottom, with z or y up."""
    low, high = np.quantile(points[:, 1:], (0.02, 0.99), axis=0)
    return bool((points[:, 1:] < low + 0.06 * (high - low)).mean(0).max() > 0.1)
