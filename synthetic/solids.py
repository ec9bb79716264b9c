"""Points on simple solids, about `step` apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

Triple = Sequence[float] | np.ndarray


def turned(points: np.ndarray, angle: float) -> np.ndarray:
    c, s = np.cos(angle), np.sin(angle)
    return points @ np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]])


def extent(points: np.ndarray) -> np.ndarray:
    return np.ptp(points, axis=0)


def grounded(points: np.ndarray) -> np.ndarray:
    """Centred over the origin and resting on z = 0."""
    low, high = points.min(0), points.max(0)
    return points - [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2]]


@dataclass
class Solids:
    rng: np.random.Generator
    step: float

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def square(self, width: float, depth: float) -> np.ndarray:
        """A jittered grid on the unit square, as dense as a face of that size needs."""
        across, along = max(1, round(width / self.step)), max(1, round(depth / self.step))
        cells = np.indices((across, along)).reshape(2, -1).T
        return (cells + self.rng.random(cells.shape)) / (across, along)

    def sheet(self, corner: Triple, first: Triple, second: Triple) -> np.ndarray:
        sides = np.array([first, second], float)
        return corner + self.square(*np.linalg.norm(sides, axis=1)) @ sides

    def box(self, size: Triple, at: Triple = (0, 0, 0), rounding: float = 0) -> np.ndarray:
        """Stands on `at`, and has no underside."""
        size = np.asarray(size, float)
        x, y, z = np.diag(size)
        faces = [(z, x, y), (0 * x, x, z), (y, x, z), (0 * x, y, z), (x, y, z)]
        points = np.concatenate([self.sheet(*face) for face in faces])
        if rounding:
            radius = min(rounding, size.min() / 2)
            core = np.clip(points, radius, size - radius)
            points = core + radius * (points - core) / np.linalg.norm(points - core, axis=1, keepdims=True)
        return points + at - size * (0.5, 0.5, 0)

    def tube(self, radius: float, height: float, at: Triple = (0, 0, 0), taper: float = 1) -> np.ndarray:
        around, rise = self.square(2 * np.pi * radius * max(1, taper), height).T
        reach = radius * (1 + (taper - 1) * rise)
        angle = 2 * np.pi * around
        return np.column_stack([reach * np.cos(angle), reach * np.sin(angle), rise * height]) + at

    def disc(self, radius: float, at: Triple) -> np.ndarray:
        points = self.sheet((-radius, -radius, 0), (2 * radius, 0, 0), (0, 2 * radius, 0))
        return points[np.linalg.norm(points, axis=1) <= radius] + at

    def blob(self, radii: Triple, centre: Triple) -> np.ndarray:
        a, b, c = radii
        directions = self.rng.normal(size=(int(4.2 * (a * b + b * c + a * c) / self.step**2) + 4, 3))
        return directions / np.linalg.norm(directions, axis=1, keepdims=True) * radii + centre

    def filled(self, points: np.ndarray) -> np.ndarray:
        """A sparse cloud brought to this density, by drawing points between close neighbours."""
        distances, near = cKDTree(points).query(points, 11)
        count = min(int(len(points) * 1.5 * (np.median(distances[:, 4]) / self.step) ** 2), 60_000) + 20
        centre = self.rng.integers(len(points), size=count)
        others = near[centre[:, None], self.rng.integers(1, 11, size=(count, 2))]
        weights = self.rng.dirichlet((1, 1, 1), count)[:, :, None]
        return (points[np.column_stack([centre, others])] * weights).sum(1)
