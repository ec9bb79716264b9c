"""Neighbours, normals and flat regions of an evenly thinned cloud."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

NEIGHBOURS = 11
CHUNK = 50_000


@dataclass(frozen=True)
class Surface:
    """Points with their nearest neighbours and the plane fitted to them."""

    points: np.ndarray
    near: np.ndarray
    """(n, k) indices, nearest first; a point is its own first neighbour."""
    distances: np.ndarray
    normals: np.ndarray
    """Unit length, of either sign."""
    roughness: np.ndarray
    """0 on a plane, up to 1 where the neighbours fill a ball."""
    spacing: float

    def links(self, reach: float | np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The two ends and the length of each link to a neighbour within reach."""
        first, column = np.nonzero(self.distances[:, 1:] <= np.reshape(reach, (-1, 1)))
        return first, self.near[first, column + 1], self.distances[first, column + 1]


def survey_surface(points: np.ndarray) -> Surface:
    """Needs more points than NEIGHBOURS."""
    tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
    distances, near = tree.query(points, NEIGHBOURS, workers=-1 if len(points) > CHUNK else 1)
    normals, roughness = np.empty_like(points), np.empty(len(points))
    for start in range(0, len(points), CHUNK):
        part = slice(start, start + CHUNK)
        around = (points[near[part]] - points[part, None]).astype(np.float32)
        around -= np.einsum("nkx->nx", around)[:, None] / NEIGHBOURS
        normals[part], roughness[part] = _thinnest_direction(around.transpose(0, 2, 1) @ around)
    return Surface(points, near, distances, normals, roughness, float(np.median(distances[:, -1])) / 1.85)


def _thinnest_direction(scatter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least eigenvector of each 3 x 3 matrix and the roughness, in closed form: ten times as fast as eigh."""
    scaled = scatter.reshape(-1, 9).T / (np.einsum("nii->n", scatter, dtype=float) + 1e-300)
    a, d, e, _, b, f, _, _, c = np.ascontiguousarray(scaled)
    a, b, c = a - 1 / 3, b - 1 / 3, c - 1 / 3
    radius = np.sqrt((a * a + b * b + c * c + 2 * (d * d + e * e + f * f)) / 6) + 1e-12
    determinant = a * (b * c - f * f) - d * (d * c - f * e) + e * (d * f - b * e)
    least = 2 * radius * np.cos((np.arccos(np.clip(determinant / (2 * radius**3), -1, 1)) + 2 * np.pi) / 3)
    a, b, c = a - least, b - least, c - least
    xy, xz, yz = e * f - d * c, d * f - b * e, d * e - a * f
    adjugate = np.array([[b * c - f * f, xy, xz], [xy, a * c - e * e, yz], [xz, yz, a * b - d * d]])
    normals = adjugate[np.einsum("iin->ni", adjugate).argmax(1), :, np.arange(len(a))] + (0, 0, 1e-30)
    return normals / np.sqrt(np.einsum("ni,ni->n", normals, normals))[:, None], np.sqrt(np.abs(3 * least + 1))


def components(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` nodes, the number of the linked group that it is in."""
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


@dataclass(frozen=True)
class Plane:
    """The places where `place @ normal == offset`."""

    normal: np.ndarray
    offset: float

    def heights(self, points: np.ndarray) -> np.ndarray:
        """Signed distances, positive on the side that the normal points to."""
        return points @ self.normal - self.offset

    def flipped(self) -> "Plane":
        """The same plane, facing the other way."""
        return Plane(-self.normal, -self.offset)


def find_planes(surface: Surface, tolerance: float, most: int) -> list[Plane]:
    """The largest planes, found by trying the tangent planes of the flattest points."""
    points, normals = surface.points.astype(np.float32), surface.normals.astype(np.float32)
    flat = np.flatnonzero(surface.roughness <= np.quantile(surface.roughness, 0.7))
    tried = flat[:: len(flat) // 200 + 1]
    apart = normals[tried] @ points.T - (normals[tried] * points[tried]).sum(1, keepdims=True)
    fits = ((np.abs(apart) < tolerance) & (np.abs(normals[tried] @ normals.T) > 0.85)).astype(np.float32)
    free = np.ones(len(points), bool)
    planes: list[Plane] = []
    while len(planes) < most:
        members = (fits[(fits @ free).argmax()] > 0) & free
        if members.sum() < max(0.012 * len(points), 6):
            break
        first_guess = members
        for _ in range(3):
            centre = surface.points[members].mean(0)
            normal = np.linalg.eigh(np.cov(surface.points[members].T))[1][:, 0]
            plane = Plane(normal, float(centre @ normal))
            close = np.abs(plane.heights(surface.points)) < tolerance
            agreeing = close & free & (np.abs(surface.normals @ normal) > 0.8)
            members = agreeing if agreeing.sum() >= 6 else members
        free &= ~(close | first_guess)
        planes.append(plane)
    return planes
