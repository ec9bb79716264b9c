"""From named columns to a Cloud: where every reader ends."""

import mmap
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.limits import check_count
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.geographic import Units

Columns = Mapping[str, np.ndarray]

XYZ = ("x", "y", "z")
RGB = ("red", "green", "blue")
NORMAL = ("nx", "ny", "nz")
SPLAT_RGB = ("fdc0", "fdc1", "fdc2")

# The names that programs give each column, best first, as `plain_name` spells them.
_AXIS = "{0} pos{0} position{0} point{0} points{0} coord{0} vertex{0} cartesian{0} location{0} p{0} {0}pos {0}coord "
_AXIS += "{0}coordinate {0}position {0}axis {0}value field{0} points{1} pointsmxyz{1}"
_NORMAL = "n{0} normal{0} normals{0} norm{0} {0}normal normals{1}"
_COLOR = "{0} diffuse{0} color{0} colour{0} {0[0]} {0[0]}f color{0[0]}"
ALIASES = {
    "x": f"{_AXIS.format('x', 0)} easting eastings east rechtswert ost e",
    "y": f"{_AXIS.format('y', 1)} northing northings north hochwert nord n",
    "z": f"{_AXIS.format('z', 2)} elevation elev height altitude alt höhe hoehe level rl up h depth",
    "longitude": "longitude lon long lng",
    "latitude": "latitude lat",
    **{name: _NORMAL.format(name[1], axis) for axis, name in enumerate(NORMAL)},
    **{name: _COLOR.format(name) for name in RGB},
    **{name: name for name in SPLAT_RGB},
    "packed": "rgb rgba",
    "intensity": "intensity intensities reflectance reflectivity remission amplitude i",
}
_ROLES = {alias: (rank, role) for role, aliases in ALIASES.items() for rank, alias in enumerate(aliases.split())}
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048, "feet": 0.3048, "usft": 1200 / 3937}
UNIT = re.compile(rf"[\s_(\[/]+({'|'.join(METRES)}|deg|degrees|dd|meters|metres)[)\]]?$|\s*[(\[].*")

FINITE = 3e38  # some programs mark a missing point with the largest float32
BLOCK = 1 << 14
SPHERICAL_HARMONIC_0 = 0.28209479177387814


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Lower case, without unit, punctuation or CloudCompare's prefix: "//X (m)" is "x"."""
    return re.sub(r"[\W_]", "", UNIT.sub("", name.strip().lower())).removeprefix("scalar")


def find_roles(names: Iterable[str]) -> dict[str, str]:
    """Which of the names is "x", "red", "intensity" and so on."""
    known = sorted((_ROLES[plain], at, name) for at, name in enumerate(names) if (plain := plain_name(name)) in _ROLES)
    return {role: name for (_, role), _, name in reversed(known)}


def coordinate_roles(roles: Mapping[str, str]) -> tuple[str, str, str] | None:
    return next((axes for axes in (XYZ, ("longitude", "latitude", "z")) if set(axes) <= set(roles)), None)


def split(names: Sequence[str], table: np.ndarray | None) -> dict[str, np.ndarray]:
    """The first columns of a table, under the names given."""
    return {} if table is None else dict(zip(names, table.T, strict=False))


def fields(records: np.ndarray) -> dict[str, np.ndarray]:
    """The fields of a structured array that hold one number a record."""
    columns = {name: records[name] for name in records.dtype.names or ()}
    return {name: column for name, column in columns.items() if column.ndim == 1 and column.dtype.kind in "iuf"}


def to_cloud(
    columns: Columns, faces: np.ndarray | None = None, units: Units | None = None, points: np.ndarray | None = None
) -> Cloud:
    """Copies what it keeps of the columns, so they may be views of a mapped file.

    A reader that has built the (n, 3) float64 coordinates itself gives them as `points`.
    """
    roles = find_roles(columns)
    named = {role: columns[name] for role, name in roles.items()}
    if points is None:
        if (axes := coordinate_roles(roles)) is None:
            raise ReadError(f"it has no x, y and z; its columns are {', '.join(columns)[:200] or 'missing'}")
        check_count(len(named["z"]))
        points = _stack([named[axis] for axis in axes], np.float64)
        units = units or _units(roles[axes[0]], roles["z"], degrees=axes != XYZ)
    if (count := len(points)) == 0:
        raise ReadError("it holds no points")
    colors, normals, intensity = _colors(named), _normals(named), _intensity(named)
    faces = np.empty((0, 3), np.int64) if faces is None else np.asarray(faces, np.int64)
    if len(faces) and not 0 <= faces.min() <= faces.max() < count:
        raise ReadError(f"it is damaged: a face uses a vertex that is not among its {count:,}")
    finite = None
    if not -FINITE < points.min() <= points.max() < FINITE:
        finite = np.logical_and.reduce([np.abs(axis) < FINITE for axis in points.T])
        if not finite.any():
            raise ReadError(f"none of its {count:,} points has finite coordinates (all are NaN or infinite)")
        points = points.compress(finite, axis=0)
        colors, normals, intensity = (None if each is None else each[finite] for each in (colors, normals, intensity))
        if len(faces):
            faces = (np.cumsum(finite) - 1)[faces[finite[faces].all(axis=1)]]
    return Cloud(
        points,
        faces if len(faces) else None,
        colors,
        normals,
        intensity,
        dropped=count - len(points),
        units=units or Units("xy"),
        finite=finite,
    )


def _stack(columns: Sequence[np.ndarray], dtype: type) -> np.ndarray:
    """Block by block, so that interleaved columns cross the cache once."""
    table: np.ndarray = np.empty((len(columns[0]), len(columns)), dtype)
    for start in range(0, len(table), BLOCK):
        for axis, column in enumerate(columns):
            table[start : start + BLOCK, axis] = column[start : start + BLOCK]
        if start and not start % (16 * BLOCK):
            _let_go(columns[0])
    return table


def _let_go(column: np.ndarray) -> None:
    """The pages read from a mapped file would otherwise count as memory in use, beside their copy."""
    owner: object = column
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


def _units(x_name: str, z_name: str, degrees: bool) -> Units:
    found = (UNIT.search(name.strip().lower()) for name in (x_name, z_name))
    across, up = (METRES.get(unit[1]) if unit else None for unit in found)
    if degrees or "deg" in x_name.lower():
        return Units("degrees", up or 1.0)
    return Units("length", (up or across) / across) if across else Units("xy")


def _colors(named: Columns) -> np.ndarray | None:
    if set(RGB) <= set(named):
        channels = [named[name] for name in RGB]
        if not any(channel[:BLOCK].any() or channel.any() for channel in channels):
            return None
        if all(channel.dtype.itemsize == 1 for channel in channels):
            return _stack(channels, np.uint8)
        # The type says little: many programs put 8-bit colours in 16-bit or float fields.
        top = max(np.fmax.reduce(channel) for channel in channels)
        scale = 255 if top <= 1.001 else 1 if top <= 255 else 1 / 257
    elif set(SPLAT_RGB) <= set(named):
        channels, scale = [0.5 + SPHERICAL_HARMONIC_0 * named[name] for name in SPLAT_RGB], 255
    elif "packed" in named:
        return _unpack_rgb(named["packed"])
    else:
        return None
    return _stack(
        [np.clip(channel * np.float32(scale) + 0.5, 0, 255).astype(np.uint8) for channel in channels], np.uint8
    )


def _unpack_rgb(packed: np.ndarray) -> np.ndarray:
    """PCL keeps 0xAARRGGBB in the bits of a float, but prints it as an integer."""
    if packed.dtype.kind == "f" and not ((packed >= 0) & (packed < 2**32) & (packed == np.floor(packed))).all():
        packed = packed.astype(np.float32).view(np.uint32)
    return packed.astype(np.int64).astype("<u4").view(np.uint8).reshape(-1, 4)[:, 2::-1].copy()


def _normals(named: Columns) -> np.ndarray | None:
    if not set(NORMAL) <= set(named):
        return None
    normals = _stack([named[name] for name in NORMAL], np.float32)
    if not np.isfinite(normals).all():
        normals[~np.isfinite(normals)] = 0
    return normals if normals.any() else None


def _intensity(named: Columns) -> np.ndarray | None:
    if "intensity" not in named:
        return None
    intensity = _stack([named["intensity"]], np.float32)[:, 0]
    intensity[~np.isfinite(intensity)] = 0
    return intensity if intensity.any() else None
