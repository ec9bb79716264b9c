"""E57: every scan, moved by its pose."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from pye57 import libe57
from pye57.utils import get_fields
from pyquaternion import Quaternion

from pcstudio.errors import ReadError
from pcstudio.formats.columns import NORMAL, RGB, split, to_cloud
from pcstudio.formats.crs import System, parse_system
from pcstudio.formats.limits import check_count, check_held, library_errors
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import LazyFields

CHUNK = 1 << 18
CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
NORMALS = ("nor:normalX", "nor:normalY", "nor:normalZ")
EXTRAS = dict(
    zip(("colorRed", "colorGreen", "colorBlue", "intensity", *NORMALS), (*RGB, "intensity", *NORMAL), strict=True)
)


def read(path: Path) -> Cloud:
    """In metres, without the points that the file marks as having no position."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(24)
    if not head.startswith(b"ASTM-E57"):
        raise ReadError("it is not an E57 file: it does not start with ASTM-E57")
    check_held(int.from_bytes(head[16:], "little"), size, "bytes")
    with library_errors("an E57 file"):
        image = libe57.ImageFile(str(path), "r")
        try:
            scans = list(image.root()["data3D"])
            count = sum(scan["points"].childCount() for scan in scans)
            check_held(count, 8 * size)
            check_count(count)
            points, done = np.empty((count, 3)), 0
            columns: dict[str, np.ndarray] = {}
            for scan in scans:
                for placed, extras in _chunks(image, scan):
                    part = slice(done, done := done + len(placed))
                    points[part] = placed
                    for name, values in extras.items():
                        if name not in columns:
                            columns[name] = np.zeros(count, np.uint8 if name in RGB else np.float32)
                        columns[name][part] = values
            check_held(count, done)
            root = image.root()
            system = parse_system(root["coordinateMetadata"].value() if root.isDefined("coordinateMetadata") else "")
            others = list(dict.fromkeys(name for scan in scans for name in _other_names(scan)))
        finally:
            image.close()
    cloud = to_cloud(columns, points=points, later=LazyFields(others, partial(_other_fields, path, others, count)))
    # The standard fixes the metre, whatever unit the coordinate system has.
    return (system if system.unit == "m" else System("m", up=system.up)).applied_to(cloud)


def _other_names(scan: libe57.StructureNode) -> list[str]:
    prototype = libe57.StructureNode(scan["points"].prototype())
    numbers = (libe57.IntegerNode, libe57.ScaledIntegerNode, libe57.FloatNode)
    known = (*CARTESIAN, *SPHERICAL, *EXTRAS, "cartesianInvalidState", "sphericalInvalidState")
    return [name for name in get_fields(prototype) if name not in known and isinstance(prototype[name], numbers)]


def _other_fields(path: Path, names: list[str], count: int) -> dict[str, np.ndarray]:
    """NaN for the points of a scan that lacks the field."""
    columns, done = {name: np.full(count, np.nan) for name in names}, 0
    with library_errors("an E57 file"), closing(libe57.ImageFile(str(path), "r")) as image:
        for scan in image.root()["data3D"]:
            part = slice(done, done := done + scan["points"].childCount())
            buffers = libe57.VectorSourceDestBuffer()
            for name in _other_names(scan) if part.start < done else ():
                buffers.append(libe57.SourceDestBuffer(image, name, columns[name][part], done - part.start, True, True))
            if len(buffers):
                with closing(scan["points"].reader(buffers)) as reader:
                    reader.read()
    return columns


def _chunks(image: libe57.ImageFile, scan: libe57.StructureNode) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    """pye57's own reader squeezes colours into bytes, leaves out normals and takes a pose's parts by position."""
    if not (capacity := min(scan["points"].childCount(), CHUNK)):
        return
    prototype = libe57.StructureNode(scan["points"].prototype())
    present = get_fields(prototype)
    axes, state = (
        (CARTESIAN, "cartesianInvalidState") if CARTESIAN[0] in present else (SPHERICAL, "sphericalInvalidState")
    )
    arrays = {name: np.empty(capacity) for name in (*axes, state, *EXTRAS) if name in present}
    buffers = libe57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        buffers.append(libe57.SourceDestBuffer(image, name, array, capacity, True, True))
    quaternion = [_number(scan, f"pose/rotation/{part}", 0) for part in "wxyz"]
    rotation = Quaternion(quaternion).rotation_matrix if any(quaternion) else np.eye(3)
    translation = [_number(scan, f"pose/translation/{axis}", 0) for axis in "xyz"]
    reader = scan["points"].reader(buffers)
    try:
        while count := reader.read():
            values = {name: array[:count] for name, array in arrays.items()}
            a, b, c = (values[axis] for axis in axes)
            local = (
                (a, b, c)
                if axes == CARTESIAN
                else (a * np.cos(c) * np.cos(b), a * np.cos(c) * np.sin(b), a * np.sin(c))
            )
            points = np.column_stack(local) @ rotation.T + translation
            if state in values:
                points[values[state] != 0] = np.nan
            extras = {EXTRAS[name]: column for name, column in values.items() if name in EXTRAS}
            if set(NORMAL) <= set(extras):
                extras |= split(NORMAL, np.column_stack([extras[name] for name in NORMAL]) @ rotation.T)
            for name in set(RGB) & set(extras):
                field = f"color{name.title()}"
                top = _number(scan, f"colorLimits/{field}Maximum", 0) or _usual_top(prototype[field])
                extras[name] = np.clip(extras[name] * (255 / top) + 0.5, 0, 255)
            yield points, extras
    finally:
        reader.close()


def _number(node: libe57.StructureNode, path: str, default: float) -> float:
    for name in path.split("/"):
        if not node.isDefined(name):
            return default
        node = node[name]
    return node.scaledValue() if isinstance(node, libe57.ScaledIntegerNode) else node.value()


def _usual_top(field: libe57.Node) -> float:
    return (field.maximum() if 0 < field.maximum() <= 65535 else 255) if isinstance(field, libe57.IntegerNode) else 1
