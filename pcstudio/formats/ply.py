"""PLY: text or either byte order, any elements, Gaussian splats."""

import io
import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import NORMAL, RGB, XYZ, split, to_cloud
from pcstudio.formats.numbering import as_numbers
from pcstudio.formats.output import atomic_write
from pcstudio.formats.ply_comments import LONGEST_COMMENT, stated_system, system_comments
from pcstudio.formats.ply_elements import Element, read_binary, read_plain, read_text
from pcstudio.formats.polygons import strips, triangles
from pcstudio.formats.references import ply_textures
from pcstudio.formats.splats import unpack_splats
from pcstudio.formats.textures import texture_colors
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import Fields

TYPES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"}
CODES = TYPES | {np.dtype(code).name: code for code in "bBhHiIqQefd"} | {"half": "e"}
BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
HEADER_BYTES = 1 << 16
WRITE_BLOCK = 1 << 16
LEFTOVER = "it is damaged: it holds more data than its header describes"


def read(path: Path) -> Cloud:
    """The vertices and faces, with the unit, up axis and coordinate system that the comments state."""
    with path.open("rb") as file:
        head = file.read(HEADER_BYTES)
        if not re.search(rb"(?i)end_header\s*[\r\n].", head, re.DOTALL):  # The legend of a field of text can be long.
            head += file.read(1023 * HEADER_BYTES)
        order, elements, start = _header(head)
        filled = [element for element in elements if element.count and element.properties]
        if order:
            at, waiting = start, list(filled)
            while waiting and not any(size for size, _ in waiting[0].properties.values()):
                at += read_plain(waiting.pop(0), path, at, order)
            file.seek(at)
            data = np.fromfile(file, np.uint8) if waiting else np.frombuffer(file.read(4096), np.uint8)
            for element in waiting:
                data = data[read_binary(element, data, order) :]
            if data[:4096].tobytes().strip(b"\0\r\n\t \x1a"):
                raise ReadError(LEFTOVER)
        else:
            file.seek(start)
            with io.TextIOWrapper(file, "latin-1") as text:
                lines = rows.content_lines(text)
                for element in filled:
                    read_text(element, lines)
                if re.match(r"\s*-?\d", next(lines, "")):
                    raise ReadError(LEFTOVER)
    header = head[:start].decode(errors="replace")
    named = {element.name: element for element in filled}
    if (vertex := named.get("vertex") or named.get("point")) is None:
        raise ReadError("it holds no points")
    polygons = named["face"].polygons if "face" in named else []
    polygons += map(strips, named["tristrips"].polygons if "tristrips" in named else [])
    if "chunk" in named and "packed_position" in (*vertex.columns, *vertex.later):
        chunks = named["chunk"]
        cloud = to_cloud(unpack_splats({**vertex.columns, **vertex.later}, {**chunks.columns, **chunks.later}))
    else:
        colors = _texture_colors(vertex, named.get("face"), ply_textures(path, header))
        cloud = to_cloud(vertex.columns | split(RGB, colors), triangles(polygons), later=vertex.later)
    return stated_system(header).applied_to(cloud)


def _texture_colors(vertex: Element, face: Element | None, textures: list[Path | None]) -> np.ndarray | None:
    """From a single texture, by the vertices' coordinates or by those of each one's last corner."""
    if len(textures) != 1 or textures[0] is None:
        return None
    for names in (("s", "t"), ("u", "v"), ("texture_u", "texture_v")):
        if all(name in vertex.properties for name in names):
            stored = {**vertex.columns, **vertex.later}
            return texture_colors(textures[0], np.column_stack([stored[name] for name in names]))
    uv = np.zeros((vertex.count, 2))
    tables = [pair for pair in (face.textured if face else []) if pair[1].size == 2 * pair[0].size]
    for corners, coordinates in tables:
        uv[corners.ravel().astype(np.intp).clip(0, vertex.count - 1)] = coordinates.reshape(-1, 2)
    return texture_colors(textures[0], uv) if tables else None


def _header(head: bytes) -> tuple[str, list[Element], int]:
    """The byte order ("" for text), the elements, and where their data starts."""
    if not (first := re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\r|\n)", head)):
        raise ReadError("it is not a PLY file: it does not start with 'ply'")
    # After a lone CR, a line feed is the first byte of the data.
    if not (
        end := re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*" + (rb"\r" if first[1] == b"\r" else rb"\r*\n"), head)
    ):
        raise ReadError("it is cut short: its header has no end")
    order, elements = None, []
    for line in head[first.end() : end.start()].splitlines():
        words = line.decode(errors="replace").split()
        match [word.lower() for word in words]:
            case ["format", name, *_] if name in BYTE_ORDERS:
                order = BYTE_ORDERS[name]
            case ["element", name, count]:
                elements.append(Element(name, rows.whole_number(count)))
            case ["property", "list", size, kind, _] if elements and kind in CODES and size in CODES:
                _declare(elements[-1], words[4], CODES[size], CODES[kind])
            case ["property", kind, _, *_] if elements and kind in CODES:
                _declare(elements[-1], " ".join(words[2:]), "", CODES[kind])
            case ["format" | "element" | "property", *_]:
                raise ReadError(f"its header is damaged at {line.decode(errors='replace')[:60]!r}")
    if order is None:
        raise ReadError("its header is damaged: it names no format")
    return order, elements, end.end()


def _declare(element: Element, name: str, size: str, kind: str) -> None:
    if size in ("e", "f", "d"):
        raise ReadError(f"its header is damaged: the list {name[:40]!r} has a fractional length")
    element.properties[f"{name} {len(element.properties)}" if name in element.properties else name] = (size, kind)


def write_ply(
    path: str | os.PathLike[str],
    cloud: Cloud,
    extra: Fields | None = None,
    comments: Iterable[str] = (),
) -> None:
    """Binary, with coordinates as doubles, the cloud's fields and then `extra` as properties, and units in comments."""
    columns = split(XYZ, cloud.points) | split(NORMAL, cloud.normals) | split(RGB, cloud.colors)
    if cloud.intensity is not None:
        columns["intensity"] = cloud.intensity
    fields, legend = as_numbers(cloud.fields, taken=[*columns, *(extra or {})])
    columns |= fields | {re.sub(r"[^!-~]", "_", name): np.asarray(values) for name, values in (extra or {}).items()}
    kinds = {name: _type_name(values) for name, values in columns.items()}
    notes = [*system_comments(cloud), *(" ".join(each.split())[:LONGEST_COMMENT] for each in (*comments, *legend))]
    header = ["ply", "format binary_little_endian 1.0", *(f"comment {note}" for note in notes)]
    header.append(f"element vertex {len(cloud.points)}")
    header += [f"property {kind} {name}" for name, kind in kinds.items()]
    if cloud.faces is not None:
        header += [f"element face {len(cloud.faces)}", "property list uchar int vertex_indices"]
    layout = np.dtype([(name, "<" + TYPES[kind]) for name, kind in kinds.items()])
    with atomic_write(path) as draft, draft.open("wb") as file:
        file.write("\n".join([*header, "end_header\n"]).encode(errors="replace"))
        for start in range(0, len(cloud.points), WRITE_BLOCK):
            file.write(np.rec.fromarrays([each[start : start + WRITE_BLOCK] for each in columns.values()], layout).data)
        if cloud.faces is not None:
            faces = np.empty(len(cloud.faces), [("size", "u1"), ("corners", "<i4", 3)])
            faces["size"], faces["corners"] = 3, cloud.faces
            file.write(faces.data)


def _type_name(values: np.ndarray) -> str:
    """PLY has no 64-bit integers."""
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8:
        return "int" if np.abs(values).max(initial=0) < 2**31 else "double"
    code = {"?": "B", "e": "f"}.get(values.dtype.char, values.dtype.char)
    return next((name for name, known in TYPES.items() if np.dtype(known) == np.dtype(code)), "double")
