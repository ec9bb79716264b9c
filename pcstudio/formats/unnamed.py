"""Works out what the columns of a bare table of numbers are."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.columns import NORMAL, RGB, XYZ, split, to_cloud
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import Fields

SAMPLE = 2048
MOST_COLUMNS = 31
NAME_THEM = "save it with a header that names the columns x, y and z, or with those three alone"
ORDINALS = ("first", "second", "third", "fourth")


def table_cloud(table: np.ndarray, places: Sequence[int], later: Fields) -> Cloud:
    """The cloud in a table that has no header, whose columns stand at `places` in their file."""
    return replace(to_cloud(name_columns(table, places), later=later), axes="unnamed")


def name_columns(table: np.ndarray, places: Sequence[int] = range(MOST_COLUMNS)) -> dict[str, np.ndarray]:
    """Coordinates first, perhaps after an id; then intensity, colours and normals, told apart by their values."""
    if table.shape[1] > MOST_COLUMNS and 3 <= len(table) <= 10:
        table, places = table.T, range(MOST_COLUMNS)
    if not 3 <= table.shape[1] <= MOST_COLUMNS:
        raise ReadError(f"it is a table of {table.shape[0]:,} by {table.shape[1]:,} numbers, not a list of x, y, z")
    first = int(starts_with_id(table))
    others, table = {f"column_{places[0] + 1}": table[:, 0]} if first else {}, table[:, first:]
    columns = split(XYZ, table)
    sample = _sample(table)
    free = list(range(3, table.shape[1]))
    tests: list[tuple[tuple[str, ...], Callable[[np.ndarray], bool]]]
    tests = [(NORMAL, _are_normals), (RGB, _are_byte_colors), (RGB, _are_unit_colors)]
    for names, test in tests if len(sample) else []:
        starts = [at for at in free if {at + 1, at + 2} <= set(free) and test(sample[:, at : at + 3])]
        if starts and names[0] not in columns:
            # Of "intensity r g b" and "r g b label", the colours are the three that vary together.
            at = min(starts, key=lambda at: np.ptp(sample[:, at : at + 3], axis=1).mean())
            columns |= split(names, table[:, at:])
            free = [other for other in free if not at <= other < at + 3]
    if doubt := _doubt(table, sample, first):
        raise ReadError(f"{doubt}; {NAME_THEM}")
    if 3 in free:
        columns["intensity"] = table[:, free.pop(0)]
    return columns | others | {f"column_{places[first + at] + 1}": table[:, at] for at in free}


def starts_with_id(table: np.ndarray) -> bool:
    """Whether the first of four or more columns numbers or times the points."""
    if table.shape[1] < 4 or len(sample := _sample(table)) < 3:
        return False
    whole = (sample == np.floor(sample)).all(axis=0)
    if not whole[0]:
        steps = np.diff(table[:SAMPLE, 0].astype(np.float64))
        clock = np.abs(sample[:, 0]).min() > 1e8 and np.abs(sample[:, 1:4]).max() < 1e7
        return bool(clock or (len(steps) > 8 and np.ptp(steps) < 0.01 * steps.min()))
    # The x of a grid repeats and an id does not.
    first = table[:, 0][np.isfinite(table[:, 0])].astype(np.float64)
    steps = np.diff(first)
    if (steps > 0).all():
        return True
    distinct = len(np.unique(first)) > 0.9 * len(first)
    return bool(distinct and (not whole[1:3].all() or (np.abs(steps) == 1).mean() > 0.5))


def _doubt(table: np.ndarray, sample: np.ndarray, skipped: int) -> str:
    """Why the first three columns may not be x, y and z, where three later ones could be as well; else nothing."""
    if table.shape[1] < 4 or len(sample) < 3:
        return ""
    whole = (sample == np.floor(sample)).all(axis=0)
    measured = ~whole | (sample.min(axis=0) < 0)
    for at in range(3, table.shape[1] - 2):
        triple = sample[:, at : at + 3]
        # Coordinates may lie between 0 and 1 too, so colours count only in their usual places.
        if _are_normals(triple) or (at == 3 and table.shape[1] in (6, 9) and _are_unit_colors(triple)):
            measured[at : at + 3] = False
    rivals = [at for at in range(1, table.shape[1] - 2) if measured[at : at + 3].all()]
    for at in range(min(rivals[-1], 3) if rivals else 0):
        column = f"its {ORDINALS[skipped + at]} column"
        fractional = any(not whole[rival : rival + 3].any() for rival in rivals if rival > at)
        if whole[at] and (fractional or not measured[at]):
            return f"{column} holds whole numbers, and could be a label or {XYZ[at]}"
        steps = np.diff(sample[:, at])
        if len(steps) > 30 and (steps >= 0).all() and (steps > 0).mean() > 0.5:
            return f"{column} only ever rises, and could be a time or {XYZ[at]}"
    if rivals and rivals[-1] >= 3 and _are_normals(sample[:, :3]):
        return "its first three columns have unit length, and could be normals or x, y and z"
    return ""


def _sample(table: np.ndarray) -> np.ndarray:
    sample = table[:: len(table) // SAMPLE + 1].astype(np.float64)
    return sample[np.isfinite(sample[:, :4]).all(axis=1)]


def _are_normals(triple: np.ndarray) -> bool:
    length = np.linalg.norm(triple, axis=1)
    length = length[length > 0]
    return bool(len(length) and (np.abs(length - 1) < 0.02).mean() > 0.9)


def _are_byte_colors(triple: np.ndarray) -> bool:
    return bool((triple == np.floor(triple)).all() and triple.min() >= 0 and 1 < triple.max() <= 65535)


def _are_unit_colors(triple: np.ndarray) -> bool:
    return bool(triple.min() >= 0 and 0 < triple.max() <= 1)
