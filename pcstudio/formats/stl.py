"""STL, binary or text, with any number of solids."""

import re
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import BLOCK, XYZ, split, to_cloud
from pcstudio.formats.limits import check_count, check_held
from pcstudio.geometry.cloud import Cloud

HEADER_BYTES = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
VERTEX = re.compile(r"\svertex[ \t]+(\S+[ \t]+\S+[ \t]+\S+)")


def read(path: Path) -> Cloud:
    """Every triangle has three vertices of its own."""
    with rows.open_text(path) as file:
        head = file.read(512).lower()
    # Binary files may start with "solid" too, but their count of triangles has a zero byte.
    corners = _text(path) if "\0" not in head and re.search(r"^\s*solid|facet\s+normal", head) else _binary(path)
    return to_cloud(split(XYZ, corners), np.arange(len(corners)).reshape(-1, 3))


def _binary(path: Path) -> np.ndarray:
    size = path.stat().st_size
    with path.open("rb") as file:
        if len(head := file.read(HEADER_BYTES)) < HEADER_BYTES:
            raise ReadError("it is cut short or not an STL file: it is shorter than a header")
        claimed, held = int.from_bytes(head[80:], "little"), (size - HEADER_BYTES) // FACET.itemsize
        if claimed > held and all(head[80:]):
            raise ReadError("it is not an STL file")
        check_held(claimed, held, "triangles")
        # Programs that stream their triangles may leave the count at zero.
        count = claimed or held * (size == HEADER_BYTES + held * FACET.itemsize)
        check_count(3 * count)
        corners = np.empty((count, 3, 3))
        for start in range(0, count, BLOCK):
            part = corners[start : start + BLOCK]
            part[:] = np.frombuffer(file.read(len(part) * FACET.itemsize), FACET)["corners"]
    return corners.reshape(-1, 3)


def _text(path: Path) -> np.ndarray:
    parts, tail, facets = [], "", 0
    with rows.open_text(path) as file:
        for block in map(str.lower, rows.text_blocks(file)):
            parts.append(rows.leading(VERTEX.findall("\n" + block.replace(",", ".")), 3, "vertices"))
            facets += block.count("endloop")
            tail = (tail + block.rstrip())[-1024:]
    corners = rows.join(parts, 3)
    if not re.search(r"end ?solid.*\W*$", tail):
        raise ReadError("it is cut short: it does not end with 'endsolid'")
    if len(corners) % 3 or len(corners) < 3 * facets:
        raise ReadError("it is damaged: a facet does not have three vertices")
    return corners
