"""OFF meshes, with ModelNet's counts glued to the keyword."""

import re
from pathlib import Path

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import NORMAL, RGB, XYZ, split, to_cloud
from pcstudio.formats.polygons import counted, triangles
from pcstudio.geometry.cloud import Cloud

KEYWORD = re.compile(r"\s*(?:(?:ST)?(?P<kind>[CN]{0,2})OFF|(?=\d+\s+\d+\s+\d+\s*$))(?P<counts>.*)", re.IGNORECASE)


def read(path: Path) -> Cloud:
    """With any normals and colours that the keyword announces."""
    with rows.open_text(path) as file:
        lines = rows.content_lines(file)
        if not (start := KEYWORD.match(next(lines, ""))):
            raise ReadError("it is not an OFF file: it does not start with OFF")
        counts = start["counts"].split() or next(lines, "").split()
        if len(counts) < 2:
            raise ReadError("it is cut short or damaged: the counts of vertices and faces are missing")
        vertex_count, face_count = map(rows.whole_number, counts[:2])
        kind = (start["kind"] or "").upper()
        names = XYZ + NORMAL * ("N" in kind) + RGB * ("C" in kind)
        vertices = rows.take_table(lines, vertex_count, 3, "vertices")
        faces = triangles(
            corners
            for batch in rows.take(lines, face_count, "faces")
            for _, table in rows.tables(batch)
            for corners in counted(table)
        )
    return to_cloud(split(names, vertices), faces)
