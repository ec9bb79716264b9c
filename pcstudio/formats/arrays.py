"""Finds the one cloud among the arrays of an NPY, NPZ or HDF5 file."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.columns import (
    NORMAL,
    RGB,
    coordinate_roles,
    fields,
    find_roles,
    flattened,
    plain_name,
    split,
    to_cloud,
)
from pcstudio.formats.limits import check_count
from pcstudio.formats.polygons import triangles
from pcstudio.formats.unnamed import MOST_COLUMNS, name_columns
from pcstudio.geometry.cloud import Cloud

POINTS = "points xyz vertices verts pointcloud pointclouds cloud pc pcd pts coords coord coordinates positions pos data"
POINTS += " point vertex v"
COMPANIONS = {
    **dict.fromkeys(["colors", "colours", "color", "colour", "rgb", "rgba", "vertexcolors"], RGB),
    **dict.fromkeys(["normals", "normal", "vertexnormals"], NORMAL),
}
FACES = ("faces", "triangles", "f")
MOST_VALUES = 1024


class Stored(NamedTuple):
    """An array that is not loaded until it is wanted."""

    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], np.ndarray]

    @property
    def sides(self) -> tuple[int, ...]:
        """The shape without leading axes of one."""
        return self.shape if len(self.shape) <= 2 or self.shape[0] > 1 else self._replace(shape=self.shape[1:]).sides

    def values(self) -> np.ndarray:
        """Loads the array, if it is within the limits."""
        check_count(
            math.prod(self.shape) // max(min(self.sides[-2:], default=1), 1) if self.sides[1:] else self.shape[0]
        )
        return self.load().reshape(self.sides)


def arrays_cloud(arrays: Mapping[str, Stored]) -> Cloud:
    """The points, with every other array that has a row for each of them."""
    usable = {key: array for key, array in arrays.items() if array.shape and _is_numeric(array.dtype)}
    leaves = {key: key.rpartition("/")[2] for key in arrays}
    vectors = {key: array for key, array in usable.items() if _is_vector(array)}
    roles = find_roles(leaves[key] for key in vectors)
    if coordinate_roles(roles):
        holders = [key for key in vectors if leaves[key] == roles["z"]]
        _refuse_many(len(holders))
        columns, grid = {leaves[holders[0]]: vectors[holders[0]].values().ravel()}, vectors[holders[0]].sides[:1]
    else:
        holders = _points_keys(usable, leaves, arrays)
        _refuse_many(len(holders))
        columns, grid = _columns(usable[holders[0]], len(arrays) == 1 or plain_name(leaves[holders[0]]) != "data")
    unnamed = holders[0] not in vectors and not usable[holders[0]].dtype.names
    faces, count = None, math.prod(grid)
    for key, array in arrays.items():
        name = plain_name(leaves[key])
        if key == holders[0] or array.dtype.kind not in "iufbSU":
            continue
        if name in FACES and array.sides[1:] in ((3,), (4,)) and array.dtype.kind in "iu":
            faces = triangles([array.values()])
        elif count and (array.sides[: len(grid)] == grid or array.sides[:1] == (count,)):
            values = array.values().reshape(count, -1)
            if name in COMPANIONS and values.shape[1] in (3, 4):
                columns |= split((*COMPANIONS[name], "alpha"), values)
            elif values.shape[1] <= MOST_VALUES:
                columns |= flattened(f"{key} {len(columns)}" if leaves[key] in columns else leaves[key], values)
    cloud = to_cloud(columns, faces)
    return replace(cloud, axes="unnamed") if unnamed else cloud


def _is_numeric(dtype: np.dtype) -> bool:
    return dtype.kind in "iuf" or (dtype.names is not None and not dtype.hasobject)


def _is_vector(array: Stored) -> bool:
    return not array.dtype.names and (len(array.sides) == 1 or array.sides[1:] == (1,))


def _points_keys(
    usable: Mapping[str, Stored], leaves: Mapping[str, str], everything: Mapping[str, Stored]
) -> list[str]:
    tables = [
        key
        for key, array in usable.items()
        if plain_name(leaves[key]) not in (*COMPANIONS, *FACES)
        and (array.dtype.names or any(3 <= side <= MOST_COLUMNS for side in array.sides[-2:] if array.sides[1:]))
    ]
    for name in POINTS.split():
        if named := [key for key in tables if plain_name(leaves[key]) == name]:
            return named
    # Poses and camera matrices often lie beside the points.
    tables = [key for key in tables if max(usable[key].shape) > 4] or tables
    if not tables:
        held = ", ".join(f"{key} {array.shape} {array.dtype}".strip() for key, array in everything.items())
        raise ReadError(f"it holds no array of x, y, z: it has {held[:200] or 'no arrays'}")
    return tables


def _columns(array: Stored, may_be_frame: bool) -> tuple[dict[str, np.ndarray], tuple[int, ...]]:
    """The columns, and the shape of the row or grid of points."""
    if array.dtype.names:
        return fields(array.values().ravel()), array.sides
    if len(array.sides) == 3 and may_be_frame and array.sides[2] <= MOST_COLUMNS and _is_frame(frame := array.values()):
        return name_columns(frame.reshape(-1, frame.shape[2])), array.sides[:2]
    if len(array.sides) > 2:
        _refuse_many(math.prod(array.sides[:-2]), f" (an array of shape {array.shape})")
    columns = name_columns(array.values())
    return columns, columns["x"].shape


def _is_frame(array: np.ndarray) -> bool:
    """In a depth camera's (height, width, 3), unlike a stack of clouds, neighbours on both axes are close in space."""
    if min(array.shape[:2]) < 4 or array.shape[2] < 3 or array.dtype == np.uint8:
        return False
    rng = np.random.default_rng(0)
    row, column = (rng.integers(side - 1, size=4096) for side in array.shape[:2])
    here, below, beside = (array[row + i, column + j, :3].astype(np.float64) for i, j in ((0, 0), (1, 0), (0, 1)))
    seen = np.logical_and.reduce([np.isfinite(each).all(1) & each.any(1) for each in (here, below, beside)])
    here, below, beside = here[seen], below[seen], beside[seen]
    down, across, anywhere = (np.linalg.norm(here - other, axis=1) for other in (below, beside, np.roll(here, 1, 0)))
    close = np.clip(6 / min(array.shape[:2]), 0.2, 0.5)
    return bool(seen.any() and max(np.median(down), np.median(across)) < close * np.median(anywhere))


def _refuse_many(clouds: int, detail: str = "") -> None:
    if clouds != 1:
        raise ReadError(
            f"it holds {clouds:,} clouds{detail}, not one: open it as a data set to train or evaluate on, "
            "or save each cloud as a file of shape (n, 3)"
        )
