"""Runs of binary records, read a block at a time.

A memory map would be shorter, but the system ends a process whose mapped file is saved again.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from pcstudio.formats.columns import NORMAL, RGB, XYZ, coordinate_roles, find_roles, needed_names, split
from pcstudio.formats.limits import check_count, check_held
from pcstudio.geometry.fields import Fields, LazyFields

BLOCK_BYTES = 1 << 18


def read_records(path: Path, start: int, layout: np.dtype, count: int, what: str = "points") -> tuple[Fields, Fields]:
    """The columns that a Cloud is built from, and the others, which are read on first use."""
    check_held(count, (path.stat().st_size - start) // layout.itemsize, what)
    check_count(count, what)
    names = layout.names or ()
    needed = needed_names(names)
    others = [name for name in names if name not in needed]
    load = partial(_columns, path, start, layout, count)
    return load([name for name in names if name in needed]), LazyFields(others, partial(load, others))


def _columns(path: Path, start: int, layout: np.dtype, count: int, names: Iterable[str]) -> dict[str, np.ndarray]:
    roles = find_roles(names)
    columns: dict[str, np.ndarray] = {}
    # Coordinates, normals and colours go straight into the tables that the Cloud will keep.
    for parts, dtype in ((coordinate_roles(roles) or XYZ, "f8"), (NORMAL, "f4"), (RGB, "u1")):
        if all(part in roles and (dtype == "f8" or layout[roles[part]] == dtype) for part in parts):
            columns |= split([roles[part] for part in parts], np.empty((count, 3), dtype))
    columns |= {name: np.empty(count, layout[name].newbyteorder("=")) for name in names if name not in columns}
    block = np.empty(BLOCK_BYTES // layout.itemsize + 1, layout)
    with path.open("rb") as file:
        file.seek(start)
        for done in range(0, count if columns else 0, len(block)):
            part = block[: count - done]
            if (held := file.readinto(part.view(np.uint8).data)) < part.nbytes:
                check_held(count, done + held // layout.itemsize)
            for name, column in columns.items():
                column[done : done + len(part)] = part[name]
    return columns
