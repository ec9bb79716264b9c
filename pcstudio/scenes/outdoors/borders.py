"""Survey tiles that adjoin, and the strips along their edges that each needs of the others."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from pcstudio.errors import ReadError
from pcstudio.formats import read
from pcstudio.formats.las import plan_bounds
from pcstudio.formats.output import atomic_write
from pcstudio.geometry.cloud import ATTRIBUTES, Cloud
from pcstudio.scenes.outdoors.detect import MAP_COORDINATES

REACH = 24.0
"""How far into its neighbours a tile reads, in metres."""
_FIELD = "field "


def adjoining(files: Sequence[Path | None]) -> list[list[int]]:
    """For each LAS file at map coordinates, those that touch it but, unlike other scans of it, hardly overlap it."""
    boxes = np.array([_bounds(file) for file in files]).reshape(-1, 2, 2)
    sides, found = boxes[:, 1] - boxes[:, 0], []
    for box, own in zip(boxes, sides, strict=True):
        shared = np.minimum(boxes[:, 1], box[1]) - np.maximum(boxes[:, 0], box[0])
        smaller = np.minimum(sides, own)
        found.append(np.flatnonzero((shared > -0.05 * smaller).all(1) & (shared < 0.02 * smaller).any(1)).tolist())
    return found


def save_strip(file: Path, path: Path) -> None:
    """The file's points within REACH of its edges."""
    cloud, (low, high) = read(file), plan_bounds(file)
    plan, reach = cloud.points[:, :2], REACH / cloud.metres_per_file_unit
    near = ((plan < low + reach) | (plan > high - reach)).any(1)
    strip = cloud.take(near)
    arrays = {name: values for name in ("points", *ATTRIBUTES) if (values := getattr(strip, name)) is not None}
    arrays |= {_FIELD + name: values for name, values in strip.fields.items()}
    with atomic_write(path) as draft:
        draft.write_bytes(save({"reach": np.array([reach]), **arrays}))


def border_of(file: Path, strips: Sequence[Path]) -> Cloud | None:
    """Those points of its neighbours' strips that lie within REACH of it."""
    low, high = plan_bounds(file)
    parts = []
    for strip in (load_file(path) for path in strips if path.is_file()):
        reach, plan = strip.pop("reach"), strip["points"][:, :2]
        near = ((plan > low - reach) & (plan < high + reach)).all(1)
        arrays: dict = {name: values[near] for name, values in strip.items()}
        fields = {name.removeprefix(_FIELD): arrays.pop(name) for name in strip if name.startswith(_FIELD)}
        parts.append(Cloud(**arrays, fields=fields))
    return parts[0].followed_by(parts[1:]) if parts else None


def _bounds(file: Path | None) -> np.ndarray:
    try:
        if (
            file
            and file.suffix.lower() in (".las", ".laz")
            and np.abs(bounds := plan_bounds(file)).max() > MAP_COORDINATES
        ):
            return bounds
    except (ReadError, OSError):  # Its own split says what is wrong with it.
        pass
    return np.full((2, 2), np.nan)
