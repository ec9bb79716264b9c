"""From named columns to a Cloud: where every reader ends."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.invalid import invalid_points, marking_names
from pcstudio.formats.limits import check_count
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import Fields, LazyFields
from pcstudio.geometry.units import DEGREES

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
UNIT_NAMES = {name: name for name in ("m", "cm", "mm", "km", "ft")} | {"feet": "ft", "usft": "us-ft", "ftus": "us-ft"}
UNIT_NAMES |= dict.fromkeys(("meters", "metres"), "m") | dict.fromkeys(("deg", "degrees", "dd"), DEGREES)
UNIT = re.compile(rf"[\s_(\[/]+({'|'.join(UNIT_NAMES)})[)\]]?$|\s*[(\[].*")
HEIGHTS = {"elevation", "elev", "altitude", "alt", "höhe", "hoehe", "level", "rl", "up"}

FINITE = 3e38  # some programs mark a missing point with the largest float32
BLOCK = 1 << 14
FEWEST_LOOSE = 32
SPHERICAL_HARMONIC_0 = 0.28209479177387814


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Lower case, without unit, punctuation or CloudCompare's prefix: "//X (m)" is "x"."""
    return re.sub(r"[\W_]", "", UNIT.sub("", _folded(name))).removeprefix("scalar")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def find_roles(names: Iterable[str]) -> dict[str, str]:
    """Which of the names is "x", "red", "intensity" and so on."""
    known = sorted((_ROLES[plain], at, name) for at, name in enumerate(names) if (plain := plain_name(name)) in _ROLES)
    return {role: name for (_, role), _, name in reversed(known)}


def coordinate_roles(roles: Mapping[str, str]) -> tuple[str, str, str] | None:
    """The three roles that place a point, if all are there."""
    return next((axes for axes in (XYZ, ("longitude", "latitude", "z")) if set(axes) <= set(roles)), None)


def split(names: Sequence[str], table: np.ndarray | None) -> dict[str, np.ndarray]:
    """The first columns of a table, under the names given."""
    return {} if table is None else dict(zip(names, table.T, strict=False))


def needed_names(names: Collection[str]) -> set[str]:
    """The columns that `to_cloud` looks at; any others may be read later."""
    return {*find_roles(names).values(), *marking_names(names)}


def flattened(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """A field of several values a point as the columns name_0, name_1 and so on."""
    if values.ndim == 1:
        return {name: values}
    parts = values.reshape(len(values), -1).T if len(values) else values
    return {name: parts[0]} if len(parts) == 1 else {f"{name}_{at}": part for at, part in enumerate(parts)}


def fields(records: np.ndarray) -> dict[str, np.ndarray]:
    """The fields of a structured array that hold numbers or text."""
    usable = (name for name in records.dtype.names or () if records[name].dtype.kind in "iufbSU")
    return {key: column for name in usable for key, column in flattened(name, records[name]).items()}


def to_cloud(
    columns: Fields,
    faces: np.ndarray | None = None,
    points: np.ndarray | None = None,
    later: Fields | None = None,
    known_finite: bool = False,
    in_place: bool = False,
) -> Cloud:
    """Columns with no role become the cloud's fields, with those of `later`, whose values are not touched here.

    A reader that has built the (n, 3) float64 coordinates itself gives them as `points`. With `in_place`,
    the usable ones are moved up within that array, not copied.
    """
    roles = find_roles(name for name, column in columns.items() if column.dtype.kind in "iuf")
    named = {role: columns[name] for role, name in roles.items()}
    axes = coordinate_roles(roles) if points is None else None
    if points is None:
        if axes is None:
            held = ", ".join([*columns, *(later or ())])
            raise ReadError(f"it has no x, y and z; its columns are {held[:200] or 'missing'}")
        check_count(len(named["z"]))
        points = _stack([named[axis] for axis in axes], np.float64)
    if (count := len(points)) == 0:
        raise ReadError("it holds no points")
    faces = np.empty((0, 3), np.int64) if faces is None else np.asarray(faces, np.int64)
    if len(faces) and not 0 <= faces.min() <= faces.max() < count:
        raise ReadError(f"it is damaged: a face uses a vertex that is not among its {count:,}")
    cloud = Cloud(points, _surface(faces, count), _colors(named), _normals(named), _intensity(named), axes="named")
    cloud = replace(cloud, fields=_other_fields(columns, later or {}, _spent(cloud, roles, axes or [])))
    if axes:
        cloud = _with_named_units(cloud, roles["x" if axes == XYZ else "longitude"], roles["z"], degrees=axes != XYZ)
    return _without_unusable(cloud, invalid_points(columns), known_finite, in_place)


def _surface(faces: np.ndarray, count: int) -> np.ndarray | None:
    """None where the faces are a marker or a patch in what is really a cloud."""
    used = np.zeros(count if len(faces) else 0, bool)
    for some in (faces[::8], faces):  # For a real mesh a few faces settle it.
        used[some] = True
        meshed = int(np.count_nonzero(used))
        if meshed and count - meshed < max(3 * meshed, FEWEST_LOOSE):
            return faces
    return None


def _spent(cloud: Cloud, roles: Mapping[str, str], axes: Sequence[str]) -> set[str]:
    """The columns that the cloud holds in full as its points, colours, normals or intensity."""
    spent = {*axes, *(NORMAL if cloud.normals is not None else ())}
    if cloud.colors is not None and set(RGB) <= set(roles):
        spent |= set(RGB)
    names = {roles[role] for role in spent}
    # Under any other name these say more: a reflectance in decibels, or an alpha.
    whole = {"packed": "rgb"} | ({"intensity": "intensity"} if cloud.intensity is not None else {})
    return names | {roles[role] for role, name in whole.items() if roles.get(role, "").lower() == name}


def _other_fields(columns: Fields, later: Fields, spent: set[str]) -> Fields:
    now = {name: _compact(column) for name, column in columns.items() if name not in spent}
    return LazyFields([*now, *later], lambda: {**later, **now}, now) if later else now


def _compact(column: np.ndarray) -> np.ndarray:
    """Apart from its table, and as integers again where text made doubles of them."""
    if column.dtype == np.float64 and np.array_equal(whole := column.astype(np.int32), column):
        return whole
    return np.ascontiguousarray(column)


def _without_unusable(cloud: Cloud, invalid: np.ndarray | None, known_finite: bool, in_place: bool) -> Cloud:
    points, count = cloud.points, len(cloud.points)
    if not known_finite and not -FINITE < points.min() <= points.max() < FINITE:
        finite = np.logical_and.reduce([np.abs(axis) < FINITE for axis in points.T])
        if not finite.any():
            raise ReadError(f"none of its {count:,} points has finite coordinates (all are NaN or infinite)")
        cloud = replace(_only(cloud, finite, in_place), dropped=int(np.count_nonzero(~finite)), finite=finite)
        invalid = None if invalid is None else invalid[finite]
    if invalid is None or not invalid.any():
        return cloud
    if invalid.all():
        raise ReadError(f"it marks all its {len(invalid):,} points as withheld, noise or transparent")
    left_out = cloud.take(invalid)
    kept = replace(_only(cloud, ~invalid, in_place), dropped=cloud.dropped, finite=cloud.finite)
    return replace(kept, invalid=len(left_out.points), valid=~invalid, left_out=left_out)


def _only(cloud: Cloud, kept: np.ndarray, in_place: bool) -> Cloud:
    faces = None if cloud.faces is None else (np.cumsum(kept) - 1)[cloud.faces[kept[cloud.faces].all(axis=1)]]
    rest = replace(cloud, points=cloud.points[:, :0]).take(kept)  # All but the coordinates.
    points, done = cloud.points if in_place else np.empty((len(rest.points), 3)), 0
    for start in range(0, len(kept), BLOCK):
        block = cloud.points[start : start + BLOCK].compress(kept[start : start + BLOCK], 0)
        points[done : (done := done + len(block))] = block
    return replace(rest, points=points[:done], cut_out=False, faces=faces if faces is not None and len(faces) else None)


def _stack(columns: Sequence[np.ndarray], dtype: type) -> np.ndarray:
    """Block by block, so that interleaved columns cross the cache once; not at all if they are one such table."""
    count, owner = len(columns[0]), columns[0].base
    if isinstance(owner, np.ndarray) and owner.dtype == dtype and owner.size == count * len(columns):
        whole = owner.reshape(count, len(columns)) if owner.flags.c_contiguous and owner.flags.writeable else None
        if whole is not None and all(
            own.__array_interface__ == column.__array_interface__ for own, column in zip(whole.T, columns, strict=True)
        ):
            return whole
    table: np.ndarray = np.empty((count, len(columns)), dtype)
    for start in range(0, count, BLOCK):
        for axis, column in enumerate(columns):
            table[start : start + BLOCK, axis] = column[start : start + BLOCK]
    return table


def _with_named_units(cloud: Cloud, x_name: str, z_name: str, degrees: bool) -> Cloud:
    """What names such as "Easting (ft)" and "Elevation" say."""
    found = (UNIT.search(_folded(name)) for name in (x_name, z_name))
    across, height = (UNIT_NAMES.get(unit[1]) if unit else None for unit in found)
    if degrees or "deg" in x_name.lower():
        across = DEGREES
    on_a_map = across == DEGREES or plain_name(x_name).startswith(("east", "rechts"))
    upright = plain_name(z_name) in HEIGHTS or (on_a_map and plain_name(z_name) != "depth")
    return replace(
        cloud,
        unit=across,
        height_unit=None if height in (across, DEGREES) else height,
        up="z" if upright else None,
        axes="lengths" if across not in (None, DEGREES) else "named",
    )


def _colors(named: Fields) -> np.ndarray | None:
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


def _normals(named: Fields) -> np.ndarray | None:
    if not set(NORMAL) <= set(named):
        return None
    normals = _stack([named[name] for name in NORMAL], np.float32)
    if not np.isfinite(normals).all():
        normals = np.nan_to_num(normals, posinf=0, neginf=0)
    return normals if normals.any() else None


def _intensity(named: Fields) -> np.ndarray | None:
    if "intensity" not in named:
        return None
    intensity = _stack([named["intensity"]], np.float32)[:, 0]
    if not np.isfinite(intensity).all():
        intensity = np.nan_to_num(intensity, posinf=0, neginf=0)
    return intensity if intensity.any() else None
