"""The objects that a file marks itself, by an instance or a class for each point."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.label_fields import ASPRS_FIELD, LabelFields, label_fields
from pcstudio.geometry.cloud import Cloud

STRUCTURE = {"floor", "wall", "ceiling", "ground", "unlabeled", "unlabelled", "unclassified", "noise"}
"""Classes whose points are no object."""
ASPRS = {1: "", 2: "ground", 3: "shrub", 4: "shrub", 5: "tree", 6: "building", 7: "noise", 9: "ground", 11: "ground"}
FEWEST_POINTS = 10
MOST_OBJECTS = 200_000
_HEADER_BYTES = 8 << 20


class Marked(NamedTuple):
    """One such object."""

    indices: np.ndarray
    label: str
    """Empty where the file gives it no class, or says that it is unsure."""


def marked_objects(cloud: Cloud, path: Path | None = None) -> list[Marked]:
    """The largest first. Without instances, each connected piece of a class is one. `path` may hold class names."""
    if not (fields := label_fields(cloud.fields)):
        raise ReadError(f"{cloud.name or 'The cloud'} has no field of instances or labels, such as instance or label")
    names, classes = _classes(cloud, fields, path)
    instances = _instances(cloud.fields[fields.instance]) if fields.instance else np.zeros(len(classes), int)
    kept = ~np.isin(classes, [at for at, name in enumerate(names) if name.casefold() in STRUCTURE])
    if instances.any():
        kept &= instances > 0
        # Some data sets count each class's instances from 1.
        if fields.label != ASPRS_FIELD and kept.any() and _purity(instances[kept], classes[kept]) < 0.9:
            instances = instances * len(names) + classes
    else:
        kept &= np.array(list(map(bool, names)))[classes]
        instances = _pieces(cloud.in_lengths().points, classes, kept)
    rows = np.flatnonzero(kept)
    rows = rows[np.argsort(instances[rows], kind="stable")]
    groups = [one for one in np.split(rows, np.flatnonzero(np.diff(instances[rows])) + 1) if len(one) >= FEWEST_POINTS]
    if not 0 < len(groups) <= MOST_OBJECTS:
        found = f"{len(groups):,} objects, and at most {MOST_OBJECTS:,} can be listed" if groups else "no object"
        raise ReadError(f"{cloud.name or 'The cloud'}: its {fields.names} mark{'s' * (not all(fields[:2]))} {found}")
    doubted = cloud.fields[fields.unsure] if fields.unsure else np.zeros(len(classes), bool)
    labels = ("" if doubted[one[0]] else names[np.bincount(classes[one]).argmax()] for one in groups)
    return sorted(map(Marked, groups, labels), key=lambda one: -len(one.indices))


def _classes(cloud: Cloud, fields: LabelFields, path: Path | None) -> tuple[list[str], np.ndarray]:
    """Their names, and each point's place among them. A number with no name is called after its field."""
    if not fields.label:
        return [""], np.zeros(len(cloud.points), int)
    values, classes = np.unique(cloud.fields[fields.label], return_inverse=True)
    if values.dtype.kind in "SUO":
        texts = (text.decode(errors="replace") if isinstance(text, bytes) else text for text in values.tolist())
        return [text.strip() for text in texts], classes
    if (np.nan_to_num(values) % 1).any():
        raise ReadError(f"{cloud.name or 'The cloud'}: its {fields.label} holds fractions, and so no classes")
    legend = ASPRS if fields.label == ASPRS_FIELD else _legend(path, fields.label) if path else {}
    return [legend.get(value, f"{fields.label} {value:.0f}" if value > 0 else "") for value in values.tolist()], classes


def _instances(values: np.ndarray) -> np.ndarray:
    """From 1, or 0 for none: what is blank, negative or beyond counting, and 0 itself if nothing is negative."""
    if values.dtype.kind in "SUO":
        marked = ~np.isin(values.astype(str), ("", "0", "-1"))
    else:
        marked = (values >= (0 if (values < 0).any() else 1)) & (values < 2**31 - 1)
    return (np.unique(values, return_inverse=True)[1] + 1) * marked


def _purity(instances: np.ndarray, classes: np.ndarray) -> float:
    """The share of the points that are of their instance's commonest class."""
    pairs, counts = np.unique(instances * (classes.max() + 1) + classes, return_counts=True)
    commonest = np.zeros(instances.max() + 1, int)
    np.maximum.at(commonest, pairs // (classes.max() + 1), counts)
    return commonest.sum() / len(instances)


def _pieces(points: np.ndarray, classes: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """A number for each set of kept points that are of one class and lie in touching cells."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import cKDTree

    pieces, points = np.zeros(len(points), int), points[kept] - points[0]
    if len(points) >= FEWEST_POINTS:
        reach = np.median(cKDTree(points).query(points[:: len(points) // 2000 + 1], [FEWEST_POINTS])[0]) or 1.0
        places = np.column_stack([np.floor(points / reach), 3 * classes[kept]])
        cells, owners = np.unique(places, axis=0, return_inverse=True)
        first, second = cKDTree(cells).query_pairs(1, p=np.inf, output_type="ndarray").T
        links = coo_array((np.ones(len(first), bool), (first, second)), shape=(len(cells), len(cells)))
        pieces[kept] = connected_components(links, directed=False)[1][owners]
    return pieces


def _legend(path: Path, field: str) -> dict[int, str]:
    """Lines such as "class_id 9 chair", in a PLY's comments or in our own record of a LAS header."""
    lines: Iterable[str] = ()
    if path.suffix.lower() == ".ply":
        with path.open("rb") as file:
            header = file.read(_HEADER_BYTES).partition(b"\nend_header")[0].decode(errors="replace")
        lines = (line.removeprefix("comment ") for line in header.split("\n"))
    elif path.suffix.lower() in (".las", ".laz"):
        from pcstudio.formats.las import open_las
        from pcstudio.formats.scene_las import OURS

        field, run = (found[1], int(found[2])) if (found := re.fullmatch(r"(class_id)_(\d+)", field)) else (field, 1)
        with open_las(path) as reader:
            records = [record.record_data for record in reader.header.vlrs.get_by_id(OURS, [run])]
        lines = b"".join(records).decode(errors="replace").split("\n")
    entries = (re.fullmatch(rf"{re.escape(field)} (\d+) (.+)", line.strip()) for line in lines)
    return {int(entry[1]): entry[2] for entry in entries if entry}
