"""Solids as loose triangles, (n, 3, 3), in metres with z up."""

from dataclasses import dataclass

import numpy as np

from pcstudio.scenes.outdoors.classes import Cover

_BOX = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]])
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T - (0.5, 0.5, 0)


@dataclass(frozen=True)
class Part:
    """Triangles of one class."""

    cover: Cover
    triangles: np.ndarray
    porous: float = 0.0
    """The chance that a pulse which hits it also goes on."""
    dark: float = 0.0
    """The chance that a hit gives no point, as from glass."""


@dataclass(frozen=True)
class Thing:
    """An object, standing at the origin."""

    kind: str
    parts: list[Part]

    @property
    def corners(self) -> np.ndarray:
        """(n, 3)."""
        return np.vstack([part.triangles.reshape(-1, 3) for part in self.parts])

    def placed(self, at: np.ndarray, heading: float) -> "Thing":
        """Turned about z, then moved."""
        return Thing(self.kind, [Part(p.cover, moved(p.triangles, at, heading), p.porous, p.dark) for p in self.parts])


def moved(points: np.ndarray, at=(0, 0, 0), heading: float = 0.0) -> np.ndarray:
    """Turned about z, then moved."""
    c, s = np.cos(heading), np.sin(heading)
    return points @ np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]]) + at


def quads(corners) -> np.ndarray:
    """(..., 4, 3) -> two triangles each."""
    return np.reshape(corners, (-1, 4, 3))[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3).astype(float)


def box(base, size) -> np.ndarray:
    """`base` is the middle of its underside."""
    return quads((_CORNERS * size + base)[_BOX])


def tubes(starts, ends, radius, end_radius=None, sides: int = 5) -> np.ndarray:
    """Open cones between pairs of points."""
    starts, ends = np.broadcast_arrays(np.reshape(starts, (-1, 3)), np.reshape(ends, (-1, 3)))
    along = ends - starts + 1e-6
    u = np.cross(along, (0.31, 0.95, 0.02))
    v = np.cross(along, u)
    u, v = (w / np.linalg.norm(w, axis=1, keepdims=True) for w in (u, v))
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = u[:, None] * np.cos(angles) + v[:, None] * np.sin(angles)
    low = starts[:, None] + ring * np.reshape(radius, (-1, 1, 1))
    high = ends[:, None] + ring * np.reshape(radius if end_radius is None else end_radius, (-1, 1, 1))
    return quads(np.stack([low[:, :-1], low[:, 1:], high[:, 1:], high[:, :-1]], 2))


def ellipsoid(centre, radii) -> np.ndarray:
    """Of 96 triangles."""
    rise, around = np.meshgrid(np.linspace(-np.pi / 2, np.pi / 2, 7), np.linspace(0, 2 * np.pi, 9))
    grid = np.stack([np.cos(rise) * np.cos(around), np.cos(rise) * np.sin(around), np.sin(rise)], -1)
    return sheet(grid * radii + centre)


def sheet(grid: np.ndarray) -> np.ndarray:
    """The surface through an (n, m, 3) grid of points."""
    return quads(np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], 2))


def flakes(centres: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """A small triangle at each point, facing any way."""
    return centres[:, None] + rng.normal(0, size / 2, (len(centres), 3, 3))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """As likely to double as to halve."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
