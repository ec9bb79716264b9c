"""A point cloud or a mesh, as a file holds it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from pcstudio.errors import UsageError
from pcstudio.geometry.fields import Fields, LazyFields, take_fields
from pcstudio.geometry.geographic import local_metres, longitude_axis, map_correction
from pcstudio.geometry.place import Place
from pcstudio.geometry.units import DEGREES, METRES, metres_in
from pcstudio.settings.names import SignedAxis

ATTRIBUTES = ("colors", "normals", "intensity")


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points, or a mesh's vertices and triangles, with what their file says of them."""

    points: np.ndarray
    """(n, 3) float64, all finite, in the file's own coordinates and order; a mesh's vertices."""
    faces: np.ndarray | None = None
    """(m, 3) integer triangles; None for a point cloud."""
    colors: np.ndarray | None = None
    """(n, 3) uint8."""
    normals: np.ndarray | None = None
    """(n, 3) float32."""
    intensity: np.ndarray | None = None
    """(n,) float32."""
    name: str = ""
    """The file's name, for messages."""
    dropped: int = 0
    """Points left out because a coordinate was not finite."""
    invalid: int = 0
    """Points left out because the file marks them as withheld, noise or transparent."""
    fields: Fields = field(default_factory=dict)
    """Every other per-point field by name, each of shape (n,). The values may be read from the file on first use."""
    unit: str | None = None
    """Of x and y: "m", "ft", "degrees" (x is then the longitude) and so on; None where the file states none."""
    height_unit: str | None = None
    """Of z, where the file gives it a unit of its own."""
    up: SignedAxis | None = None
    """The axis that points up; None where the file does not say."""
    wkt: str = ""
    """The definition of the coordinate system; "" where the file has none."""
    axes: Literal["unnamed", "named", "lengths"] = "unnamed"
    """What is known of x and y besides their unit: nothing, which is which, or also that they are not degrees."""
    converted_by: float = 1.0
    """What `in_lengths` has multiplied the file's horizontal lengths by."""
    cut_out: bool = False
    """Whether it was taken out of a larger cloud, so that it has no floor to leave out."""
    place: Place | None = None
    """Where it stood, if it was cut out of a room."""
    finite: np.ndarray | None = None
    """A bool for each point of the file, False where it was dropped; None if none was."""
    valid: np.ndarray | None = None
    """A bool for each finite point of the file, False where it is marked invalid; None if none is."""
    left_out: "Cloud | None" = None
    """The invalid points."""

    @property
    def crs(self) -> str:
        """The name of the coordinate system; "" where the file has none."""
        return found[1] if (found := re.search(r'"([^"]*)"', self.wkt)) else ""

    @property
    def metres_per_file_unit(self) -> float:
        """The true length of one horizontal unit of the file, also after `in_lengths`; 1 if unknown or degrees."""
        if self._longitude_axis() is not None:
            return self.converted_by
        return self.converted_by * _horizontal_scale(self._to_metres())

    def with_unit(self, unit: str | None) -> "Cloud":
        """The cloud in `unit`, such as "m", "cm", "mm" or "ft", unless its file states a unit itself."""
        if unit is not None and unit not in METRES:
            raise UsageError(f"The unit {unit!r} is not one of {', '.join(METRES)}")
        return self if unit is None or self.unit else replace(self, unit=unit)

    def in_lengths(self) -> "Cloud":
        """The cloud in true metres or, if its unit is unknown, as it is: what every shape computation starts from.

        Points keep their order, and `up` its meaning. Raises ShapeError where degrees cannot be told from lengths.
        """
        up: SignedAxis | None
        if (longitude := self._longitude_axis()) is not None:
            height = self.height_unit or (self.unit if self.unit and self.unit != DEGREES else "m")
            east, north, z = self.points[:, longitude], self.points[:, 1 - longitude], self.points[:, 2]
            points, scale, up = local_metres(east, north, z * metres_in(height)), 1.0, self.up or "z"
        elif np.array_equal(matrix := self._to_metres(), np.eye(3)):
            return self
        else:
            points, scale, up = self.points @ matrix, _horizontal_scale(matrix), self.up
        converted = replace(self, points=points, unit="m", height_unit=None, up=up, wkt="", axes="lengths")
        return replace(converted, converted_by=self.converted_by * scale, finite=None, valid=None, left_out=None)

    def take(self, indices: np.ndarray) -> "Cloud":
        """The points that an index array or a mask picks, with their attributes and fields but no faces."""
        picked = {name: values[indices] for name in ATTRIBUTES if (values := getattr(self, name)) is not None}
        part = replace(self, points=self.points[indices], fields=take_fields(self.fields, indices), **picked)
        return replace(part, faces=None, cut_out=True, dropped=0, invalid=0, finite=None, valid=None, left_out=None)

    def followed_by(self, others: Sequence["Cloud"]) -> "Cloud":
        """With the points of others in its coordinates. They get zeros for what it has and they lack."""

        def joined(own: np.ndarray, theirs: Iterable[np.ndarray | None]) -> np.ndarray:
            blanks = (np.zeros((len(other.points), *own.shape[1:]), own.dtype) for other in others)
            return np.concatenate([own, *(b if a is None else a for a, b in zip(theirs, blanks, strict=True))])

        def joined_fields(fields: Fields) -> Fields:
            return {name: joined(own, (other.fields.get(name) for other in others)) for name, own in fields.items()}

        arrays: dict = {
            name: joined(own, (getattr(other, name) for other in others))
            for name in ("points", *ATTRIBUTES)
            if (own := getattr(self, name)) is not None
        }
        ready = joined_fields(getattr(self.fields, "ready", {}))
        fields = LazyFields(self.fields, lambda: joined_fields(self.fields), ready)
        return replace(self, fields=fields, finite=None, valid=None, left_out=None, **arrays)

    def with_invalid(self) -> "Cloud":
        """With the invalid points back in their places, for exports that must lose none."""
        if (kept := self.valid) is None or (rest := self.left_out) is None:
            return self

        def merged(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
            values = np.empty((len(kept), *inside.shape[1:]), inside.dtype)
            values[kept], values[~kept] = inside, outside
            return values

        arrays: dict = {
            name: merged(getattr(self, name), getattr(rest, name))
            for name in ("points", *ATTRIBUTES)
            if getattr(self, name) is not None
        }
        fields = LazyFields(
            self.fields, lambda: {key: merged(self.fields[key], rest.fields[key]) for key in self.fields}
        )
        faces = None if self.faces is None else np.flatnonzero(kept)[self.faces]
        return replace(self, faces=faces, fields=fields, invalid=0, valid=None, left_out=None, **arrays)

    def _longitude_axis(self) -> int | None:
        if self.axes == "lengths" or not len(self.points):
            return None
        if self.unit == DEGREES:
            return 0
        # Even beside a stated unit: files in degrees often carry the system that they had before.
        return longitude_axis(self.points, named=self.axes == "named", unit_stated=self.unit is not None)

    def _to_metres(self) -> np.ndarray:
        across = self.unit or self.height_unit or "m"
        matrix = np.diag([metres_in(across), metres_in(across), metres_in(self.height_unit or across)])
        if self.wkt and len(self.points):
            matrix[:2, :2] = metres_in(across) * map_correction(self.points, self.wkt)
        return matrix


def _horizontal_scale(matrix: np.ndarray) -> float:
    return float(np.sqrt(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))
