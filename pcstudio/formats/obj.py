"""Wavefront OBJ: every object in the file, as one mesh or cloud."""

import re
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import NORMAL, RGB, XYZ, split, to_cloud
from pcstudio.formats.numbers import regular_table
from pcstudio.formats.obj_colors import CornerColors
from pcstudio.formats.polygons import triangles
from pcstudio.formats.references import obj_materials
from pcstudio.geometry.cloud import Cloud

Corners = list[tuple[slice | list[int], np.ndarray]]
"""Tables of (face, corner, number), each with its faces' places. The numbers are the vertex, its texture and normal."""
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
            before = sum(map(len, vertices))
            for places, corners in _read_block(block, {"v": vertices, "vn": normals}, paint):
                indices = corners[..., 0]
                if indices.min() < 0:  # counted back from the last vertex above the face
                    is_vertex = np.array(VERTEX_OR_FACE.findall(_plain(block))) == "v"
                    above = before + np.cumsum(is_vertex)[~is_vertex][places, None]
                    indices = np.where(indices < 0, above + 1 + indices, indices)
                polygons.append(indices - 1)
                if paint:
                    paint.add(places, polygons[-1], corners)
                if corners.shape[2] == 3:
                    links.append((polygons[-1].ravel(), corners[..., 2].ravel() - 1))
    if not vertices:
        raise ReadError("it holds no points: no line starts with 'v'")
    table = rows.join(vertices, 3)
    # A fourth number alone is a weight.
    columns = split(XYZ + RGB if table.shape[1] > 5 else XYZ, table)
    columns |= split(NORMAL, _vertex_normals(len(table), rows.join(normals, 3), links))
    if paint and "red" not in columns:
        columns |= split(RGB, paint.colors(len(table)))
    return to_cloud(columns, triangles(polygons))


def _read_block(block: str, parts: dict[str, list[np.ndarray]], paint: CornerColors | None) -> Corners:
    """Adds its vertices and normals to `parts`, and gives its faces. Most blocks hold one kind of line alone."""
    for keyword, tables in parts.items():
        if (table := regular_table(block, " ", keyword)) is not None and table.shape[1] >= 3:
            tables.append(table)
            return []
    if not paint and block.startswith("f ") and (alike := _faces_alike(block)) is not None:
        return [(slice(None), alike)]
    block = _plain(block)
    for keyword, tables in parts.items():
        if lines := _lines(block, keyword):
            tables.append(rows.leading(lines, 3, "vertices"))
    if paint:
        paint.start(block, _lines(block, "vt"))
    return _corners(_lines(block, "f"))


def _plain(block: str) -> str:
    """A line break, and then whole lines with no comments or indents."""
    return re.sub(r"\n[ \t]+", "\n", "\n" + rows.tidied(block).replace("\\\n", " "))


def _lines(block: str, keyword: str) -> list[str]:
    """What follows the keyword on each line that starts with it."""
    return re.findall(rf"\n{keyword}[ \t](.*)", block) if keyword[-1] in block else []


def _faces_alike(text: str) -> np.ndarray | None:
    """(face, corner, number), if all its lines differ only in their numbers and so do all corners."""
    if "/" not in text:
        table = regular_table(text, " ", "f")
        return None if table is None else table[..., None]
    signs = text.encode(errors="replace").translate(None, b"-0123456789")
    line = signs[: signs.find(b"\n") + 1]
    corners = line[2:].rstrip().split(b" ")
    if not line or len(set(corners)) > 1 or signs != line * (len(signs) // len(line)):
        return None
    untextured = "//" in text[: text.find("\n")]
    table = regular_table((text.replace("//", " ") if untextured else text).replace("/", " "), " ", "f")
    if table is None or table.shape[1] != len(corners) * (len(corners[0]) + 1 - untextured):
        return None
    table = table.reshape(len(table), len(corners), -1)
    return np.insert(table, 1, 0, axis=2) if untextured else table


def _corners(faces: list[str]) -> Corners:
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
    """Whether every corner is so many slashes between numbers."""
    corner = r"[-\d]++" + r"/[-\d]++" * slashes
    return bool(re.fullmatch(rf"\s*+(?:{corner}\s++)*+", text))


def _vertex_normals(count: int, normals: np.ndarray, links: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray | None:
    """Normals belong to corners; a vertex takes that of its last corner."""
    if not links:
        return normals if len(normals) == count else None
    own = np.full(count, len(normals))
    for vertex, normal in links:
        valid = (vertex >= 0) & (vertex < count) & (normal >= 0) & (normal < len(normals))
        own[vertex[valid].astype(np.intp, copy=False)] = normal[valid]
    return np.vstack([normals[:, :3], np.zeros(3)], dtype=np.float32).take(own, axis=0)
