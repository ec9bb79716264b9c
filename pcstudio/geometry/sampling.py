"""Choosing points: from a mesh's surface, and evenly from a cloud."""

import numpy as np

from pcstudio.geometry.cloud import Cloud

FILL_NEIGHBOURS = 12


def surface_points(cloud: Cloud, count: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Points and their colours, spread over a mesh by area; the same spots however the mesh is turned.

    A cloud with no faces, or a mesh with no area, gives its own points.
    """
    if not (spots := surface_spots(cloud, count)):
        return cloud.points, cloud.colors
    corners, weights = spots

    def blend(values: np.ndarray) -> np.ndarray:
        return np.einsum("nc,ncx->nx", weights, values[corners])

    return blend(cloud.points), None if cloud.colors is None else blend(cloud.colors).round().astype(np.uint8)


def surface_spots(cloud: Cloud, count: int) -> tuple[np.ndarray, np.ndarray] | None:
    """For each of `surface_points`, its triangle's vertices and their weights; None where there is no surface."""
    if cloud.faces is None or not len(cloud.faces):
        return None
    first, second, third = (cloud.points[corner] for corner in cloud.faces.T)
    with np.errstate(over="ignore", invalid="ignore"):
        area = np.linalg.norm(np.cross(second - first, third - first), axis=1).cumsum()
    if not 0 < area[-1] < np.inf:
        return None
    rng = np.random.default_rng(0)
    corners = cloud.faces[area.searchsorted(rng.random(count) * area[-1], side="right")]
    return corners, rng.dirichlet(np.ones(3), count)


def farthest_points(points: np.ndarray, count: int, closest: float) -> np.ndarray:
    """Indices of up to `count` points, each the farthest from those before it and more than `closest` away.

    The first is the farthest from the origin, so that a centred cloud's pose does not matter.
    """
    squares = np.einsum("nx,nx->n", points, points)
    rows = np.vstack([points.T, squares, np.ones(len(points))])
    columns = np.column_stack([-2 * points, np.ones(len(points)), squares])
    distance = np.full(len(points), np.inf, np.float32)
    chosen = [squares.argmax()]
    while len(chosen) < count:
        np.minimum(distance, (columns[chosen[-1]] @ rows).astype(np.float32), out=distance)
        best = distance.argmax()
        if distance[best] <= closest**2:
            break
        chosen.append(best)
    return np.array(chosen)


def with_points_between(points: np.ndarray, count: int) -> np.ndarray:
    """The points and `count` more, on triangles between neighbours; the same spots however the cloud is turned."""
    k = min(FILL_NEIGHBOURS, len(points) // 6)
    # In order of index, since rounding could swap two neighbours that are nearly as near.
    nearest = np.sort((np.square(points).sum(1) - 2 * points @ points.T).argsort(1)[:, 1 : k + 1])
    rng = np.random.default_rng(0)
    bases = np.arange(count) % len(points)
    corners = np.column_stack([bases, nearest[bases[:, None], rng.integers(k, size=(count, 2))]])
    return np.vstack([points, np.einsum("nc,ncx->nx", rng.dirichlet(np.ones(3), count), points[corners])])
