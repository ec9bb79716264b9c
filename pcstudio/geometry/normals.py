"""Giving prepared points the normals that their file or mesh has."""

from dataclasses import replace

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.prepare import CANDIDATES, PreparedCloud
from pcstudio.geometry.sampling import surface_spots

MOST_SOURCES = 100_000


def with_file_normals(shape: PreparedCloud, source: Cloud) -> PreparedCloud:
    """Each point takes the normal of the nearest face or point of the cloud that it was prepared from, if any."""
    from scipy.spatial import KDTree

    points, normals = _points_and_normals(source.in_lengths())
    if normals is None:
        return shape
    nearest = KDTree(points - shape.centre, balanced_tree=False).query(shape.points * shape.scale)[1]
    with np.errstate(all="ignore"):
        unit = (chosen := normals[nearest].astype(np.float64)) / np.linalg.norm(chosen, axis=1, keepdims=True)
    return replace(shape, normals=np.where(np.isfinite(unit).all(1, keepdims=True), unit, 0))


def _points_and_normals(cloud: Cloud) -> tuple[np.ndarray, np.ndarray | None]:
    if spots := surface_spots(cloud, CANDIDATES):
        corners = cloud.points[spots[0]]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        return np.einsum("nc,ncx->nx", spots[1], corners), normals
    if cloud.normals is None or len(cloud.points) <= MOST_SOURCES:
        return cloud.points, cloud.normals
    drawn = np.random.default_rng(0).choice(len(cloud.points), MOST_SOURCES, replace=False)
    return cloud.points[drawn], cloud.normals[drawn]
