"""A scene as its file holds it, beside the points that are split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.geographic import LENGTHS
from pcstudio.geometry.sampling import surface_points

MESH_POINTS = (200_000, 2_000_000)


@dataclass(frozen=True)
class Scene:
    original: Cloud

    @cached_property
    def surface(self) -> Cloud:
        """In the file's coordinates: its own points, or points spread over a mesh. Objects are made of these."""
        if self.original.faces is None:
            return self.original
        points, colors = surface_points(self.original, int(np.clip(len(self.original.points), *MESH_POINTS)))
        return Cloud(points, colors=colors, name=self.original.name, units=self.original.units)

    @cached_property
    def points(self) -> np.ndarray:
        """The surface in one unit of length."""
        return self.surface.in_lengths().points

    def part(self, indices: np.ndarray, *, in_lengths: bool) -> Cloud:
        whole = self.surface
        colors, normals, intensity = (
            v if v is None else v[indices] for v in (whole.colors, whole.normals, whole.intensity)
        )
        points, units = (self.points, LENGTHS) if in_lengths else (whole.points, whole.units)
        return Cloud(points[indices], colors=colors, normals=normals, intensity=intensity, name=whole.name, units=units)

    def nearest(self, places: np.ndarray) -> np.ndarray:
        """The index of the surface point nearest to each place, given in lengths."""
        from scipy.spatial import cKDTree

        return cKDTree(self.points, balanced_tree=False).query(places, workers=-1)[1]

    def per_point(self, instances: np.ndarray) -> np.ndarray:
        """From a number for each surface point to one for each of the original's points or vertices."""
        if self.surface is self.original:
            return instances
        return instances[self.nearest(self.original.in_lengths().points)]

    def per_record(self, instances: np.ndarray) -> np.ndarray:
        """A number for each point of the file, with 0 for those that were dropped as not finite."""
        if self.original.finite is None:
            return self.per_point(instances)
        numbers = np.zeros(len(self.original.finite), instances.dtype)
        numbers[self.original.finite] = self.per_point(instances)
        return numbers

    def in_file_coordinates(self, places: np.ndarray) -> np.ndarray:
        if self.points is self.surface.points:
            return places
        some = slice(None, None, len(self.points) // 1000 + 1)
        lengths, originals = self.points[some], self.surface.points[some]
        mapping = np.linalg.lstsq(lengths - lengths.mean(0), originals - originals.mean(0))[0]
        return (places - lengths.mean(0)) @ mapping + originals.mean(0)


def members(instances: np.ndarray) -> list[np.ndarray]:
    """The indices of the points of object 1, 2 and so on."""
    inside = np.flatnonzero(instances)
    order = inside[np.argsort(instances[inside], kind="stable")]
    return np.split(order, np.cumsum(np.bincount(instances[inside], minlength=1)))[1:-1]
