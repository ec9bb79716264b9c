"""A scene as its file holds it, beside the points that are split."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.place import Place
from pcstudio.geometry.sampling import surface_points

MESH_POINTS = (200_000, 2_000_000)
_AT_ONCE = 1 << 21


class Part(NamedTuple):
    """The points of one object."""

    indices: np.ndarray
    place: Place | None
    """None on a tabletop."""


class LabelledPart(NamedTuple):
    """An object, with the label that its file or another scan gives it, if any."""

    part: Part
    label: str = ""


@dataclass(frozen=True)
class Scene:
    """A file's cloud or mesh, in the forms that splitting and exporting need."""

    original: Cloud
    border: Cloud | None = None
    """The nearest points of the tiles that adjoin it, in the same coordinates."""

    @cached_property
    def surface(self) -> Cloud:
        """What objects are made of, in the file's coordinates: its points and its border's, or points on a mesh."""
        if self.original.faces is None:
            return self.original.followed_by([self.border]) if self.border else self.original
        points, colors = surface_points(self.original, int(np.clip(len(self.original.points), *MESH_POINTS)))
        bare = self.original.take(np.empty(0, int))
        return replace(bare, points=points, colors=colors, normals=None, intensity=None, fields={})

    @cached_property
    def measured(self) -> Cloud:
        """The surface in metres or, if its unit is unknown, as it is."""
        return self.surface.in_lengths()

    @property
    def points(self) -> np.ndarray:
        """The points of `measured`."""
        return self.measured.points

    @cached_property
    def mark(self) -> np.ndarray:
        """Sixteen bytes that recognise its points, wherever its file has moved."""
        points = self.surface.points
        sample = points[:: len(points) // 4096 + 1].tobytes() + str(len(points)).encode()
        return np.frombuffer(hashlib.blake2b(sample, digest_size=16).digest(), np.uint8)

    def part(self, indices: np.ndarray, *, in_lengths: bool, place: Place | None = None) -> Cloud:
        """Some of the surface's points, with their fields and unit."""
        if not in_lengths:
            return self.surface.take(indices)
        # A part too small to show that it is in lengths must not be taken for degrees.
        return replace(self.measured.take(indices), axes="lengths", wkt="", place=place)

    def nearest(self, places: np.ndarray) -> np.ndarray:
        """The index of the surface point nearest to each place, given in lengths."""
        from scipy.spatial import cKDTree

        return cKDTree(self.points, balanced_tree=False).query(places, workers=-1)[1]

    @cached_property
    def _nearest_to_vertices(self) -> np.ndarray:
        return self.nearest(self.original.in_lengths().points)

    def per_point(self, instances: np.ndarray) -> np.ndarray:
        """From a number for each surface point to one for each finite point or vertex, with 0 for invalid ones."""
        if self.original.faces is not None:
            instances = instances[self._nearest_to_vertices]
        return _spread(instances[: len(self.original.points)], self.original.valid)

    def per_record(self, instances: np.ndarray) -> np.ndarray:
        """A number for each point of the file, with 0 also for those that were dropped as not finite."""
        return _spread(self.per_point(instances), self.original.finite)

    def in_file_coordinates(self, places: np.ndarray) -> np.ndarray:
        """From places in lengths back to the file's own coordinates."""
        return places if self.points is self.surface.points else _mapped(places, self.points, self.surface.points)


def _mapped(places: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """By the affine map that takes the points `source` to `target`."""
    source, target = (points[:: len(points) // 1000 + 1] for points in (source, target))
    mapping = np.linalg.lstsq(source - source.mean(0), target - target.mean(0))[0]
    return (places - source.mean(0)) @ mapping + target.mean(0)


def _spread(numbers: np.ndarray, kept: np.ndarray | None) -> np.ndarray:
    if kept is None:
        return numbers
    spread = np.zeros((len(kept), *numbers.shape[1:]), numbers.dtype)
    spread[kept] = numbers
    return spread


def members(instances: np.ndarray) -> list[np.ndarray]:
    """The indices of the points of object 1, 2 and so on."""
    runs: list[list[np.ndarray]] = [[] for _ in range(instances.max(initial=0))]
    for start in range(0, len(instances), _AT_ONCE):
        inside = start + np.flatnonzero(instances[start : start + _AT_ONCE])
        numbers = instances[inside].astype(np.min_scalar_type(len(runs)))  # Sixteen bits sort by radix.
        inside, sizes = inside[np.argsort(numbers, kind="stable")], np.bincount(numbers)
        for number, end in zip(np.flatnonzero(sizes), np.cumsum(sizes[sizes > 0]), strict=True):
            runs[number - 1].append(inside[end - sizes[number] : end].astype(np.int32))
    return [np.concatenate([np.empty(0, np.int32), *runs.pop()]) for _ in range(len(runs))][::-1]
