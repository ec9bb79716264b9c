"""Boxes, tubes and turned profiles: the parts that generated objects are made of."""

from collections.abc import Sequence

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import stand_upright

Point = Sequence[float]
SEGMENTS = 24


def loft(rings: np.ndarray) -> Cloud:
    """The skin over (rings, corners, 3) closed outlines."""
    index = np.arange(rings.shape[0] * rings.shape[1]).reshape(rings.shape[:2])
    beside = np.roll(index, -1, 1)
    quads = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], -1).reshape(-1, 4)
    return Cloud(rings.reshape(-1, 3), np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]))


def prism(outline: np.ndarray, extrusion: Point) -> Cloud:
    """A closed solid swept from an outline that can be seen whole from its own mean."""
    middle = np.broadcast_to(outline.mean(0), outline.shape)
    return loft(np.stack([middle, outline, outline + extrusion, middle + extrusion]))


def box(base: Point, size: Point) -> Cloud:
    """`base` is the middle of its underside."""
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2
    return prism(corners * size + base, (0, 0, size[2]))


def lathe(profile: Sequence[Point] | np.ndarray) -> Cloud:
    """(radius, height) pairs turned about z."""
    angle = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    return loft(np.array([np.column_stack([r * np.cos(angle), r * np.sin(angle), 0 * angle + z]) for r, z in profile]))


def tube(start: Point, end: Point, radius: float) -> Cloud:
    """A closed cylinder between two points."""
    axis = np.subtract(end, start, dtype=float)
    length = float(np.linalg.norm(axis))
    return place(lathe([(0, 0), (radius, 0), (radius, length), (0, length)]), start, stand_upright(axis).T)


def place(part: Cloud, at: Point = (0, 0, 0), matrix: np.ndarray | None = None) -> Cloud:
    """The mesh, transformed and moved."""
    return Cloud((part.points if matrix is None else part.points @ matrix.T) + at, part.faces)


def join(parts: Sequence[Cloud]) -> Cloud:
    """Several meshes as one."""
    starts = np.cumsum([0, *(len(part.points) for part in parts)])
    faces = [part.faces + start for part, start in zip(parts, starts, strict=False)]
    return Cloud(np.vstack([part.points for part in parts]), np.vstack(faces))
