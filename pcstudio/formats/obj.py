"""Wavefront OBJ: every object in the file, as one mesh or cloud."""

import re
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import NORMAL, RGB, XYZ, split, to_cloud
from pcstudio.formats.obj_colors import CornerColors
from pcstudio.formats.polygons import triangles
from pcstudio.formats.references import obj_materials
from pcstudio.geometry.cloud import Cloud

VERTEX_OR_FACE = re.compile(r"\n([vf])[ \t]")


def read(path: Path) -> Cloud:
    """With colours from the vertices or, failing that, from the materials' textures."""
    vertices: list[np.ndarray] = []
    normals: list[np.ndarray] = []
    polygons, links = [], []
    materials = obj_materials(path)
    paint = CornerColors(materials) if any(material.texture for material in materials.values()) else None
    with rows.open_text(path) as file:
        for block in rows.text_blocks(file):
            while block.endswith("\\\n"):
                block += file.readline() or "\n"
            block = re.sub(r"\n[ \t]+", "\n", "\n" + rows.tidied(block).replace("\\\n", " "))
            before = sum(map(len, vertices))
            for keyword, parts in (("v", vertices), ("vn", normals)):
                if lines := _lines(block, keyword):
                    parts.append(rows.leading(lines, 3, "vertices"))
            if paint:
                paint.start(block, _lines(block, "vt"))
            for places, corners in _corners(_lines(block, "f")):
                indices = corners[..., 0]
                if indices.min() < 0:  # counted back from the last vertex above the face
                    is_vertex = np.array(VERTEX_OR_FACE.findall(block)) == "v"
                    above = before + np.cumsum(is_vertex)[~is_vertex][places, None]
                    indices = np.where(indices < 0, above + 1 + indices, indices)
                polygons.append(indices - 1)
                if paint:
                    paint.add(places, indices - 1, corners)
                if corners.shape[2] == 3:
                    links.append((indices.ravel() - 1, corners[..., 2].ravel() - 1))
    if not vertices:
        raise ReadError("it holds no points: no line starts with 'v'")
    table = rows.join(vertices, 3)
    # A fourth number alone is a weight.
    columns = split(XYZ + RGB if table.shape[1] > 5 else XYZ, table)
    columns |= split(NORMAL, _vertex_normals(len(table), rows.join(normals, 3), links))
    if paint and "red" not in columns:
        columns |= split(RGB, paint.colors(len(table)))
    return to_cloud(columns, triangles(polygons))


def _lines(block: str, keyword: str) -> list[str]:
    """What follows the keyword on each line that starts with it."""
    if keyword[-1] not in block:
        return []
    if block.startswith(start := f"\n{keyword} "):
        # Most blocks hold one kind of line, and splitting is quicker than searching.
        lines = block.removesuffix("\n").split(start)[1:]
        if len(lines) == block.count("\n", 0, -1):
            return lines
    return re.findall(rf"\n{keyword}[ \t](.*)", block)


def _corners(faces: list[str]) -> list[tuple[slice | list[int], np.ndarray]]:
    """Tables of (face, corner, number), where the numbers are the vertex and perhaps its texture and normal."""
    if not faces:
        return []
    if "/" not in (text := "\n".join(faces) + "\n"):
        return [(places, table[..., None]) for places, table in rows.tables(faces)]
    slashes = (text.split(None, 1) or [""])[0].count("/")
    spaced = text.replace("//", "/0/")
    if not _corners_alike(spaced, slashes):
        slashes, spaced = 0, re.sub(r"/\S*", "", text)
    found = rows.tables(spaced.replace("/", " ").split("\n")[:-1])
    return [(places, table.reshape(len(table), -1, slashes + 1)) for places, table in found]


def _corners_alike(text: str, slashes: int) -> bool:
    """Whether every corner is so many slashes between numbers, as the characters that end the numbers show."""
    characters = np.frombuffer(text.encode(errors="replace"), np.uint8)
    digits = characters > ord("/")
    ends = characters[1:][digits[:-1] & ~digits[1:]] == ord("/")
    if len(ends) % (slashes + 1) or ends.sum() != text.count("/") or characters.max() > ord("9"):
        return False
    in_step = ends.reshape(-1, slashes + 1) == (np.arange(slashes + 1) < slashes)
    return bool(in_step.all()) and not re.search(r"/\s", text)


def _vertex_normals(count: int, normals: np.ndarray, links: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray | None:
    """Normals belong to corners; a vertex takes that of its last corner."""
    if not links:
        return normals if len(normals) == count else None
    result = np.zeros((count, 3), np.float32)
    for vertex, normal in links:
        valid = (vertex >= 0) & (vertex < count) & (normal >= 0) & (normal < len(normals))
        result[vertex[valid].astype(np.intp)] = normals[normal[valid].astype(np.intp), :3]
    return result
