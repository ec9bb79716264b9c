"""PLY: text or either byte order, any elements, Gaussian splats."""

import io
import os
import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import NORMAL, RGB, XYZ, split, to_cloud
from pcstudio.formats.limits import check_count, check_held
from pcstudio.formats.numbering import as_numbers
from pcstudio.formats.output import atomic_write
from pcstudio.formats.ply_comments import LONGEST_COMMENT, stated_system, system_comments
from pcstudio.formats.polygons import counted, strips, triangles
from pcstudio.formats.records import read_records
from pcstudio.formats.splats import unpack_splats
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import Fields

TYPES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"}
CODES = TYPES | {np.dtype(code).name: code for code in "bBhHiIqQefd"} | {"half": "e"}
BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
HEADER_BYTES = 1 << 16
POINT_ELEMENTS = ("vertex", "point")
LONGEST_LIST = 64
WRITE_BLOCK = 1 << 16
LEFTOVER = "it is damaged: it holds more data than its header describes"

Parts = defaultdict[str, list[tuple[np.ndarray, np.ndarray]]]
"""For each column, groups of rows: their places and their values."""


@dataclass
class Element:
    """One kind of record, as the header declares it and then as read."""

    name: str
    count: int
    properties: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The type of a list's length ("" for a single value), and the type of the values."""
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    later: Fields = field(default_factory=dict)
    """Columns that are read on first use."""
    polygons: list[np.ndarray] = field(default_factory=list)

    @property
    def corners(self) -> str | None:
        """The list that holds a face's vertices."""
        lists = [name for name, (size, _) in self.properties.items() if size and self.name in ("face", "tristrips")]
        return min(lists, key=lambda name: not name.lower().startswith("vertex_ind"), default=None)

    @property
    def plural(self) -> str:
        """What messages call the records."""
        return "points" if self.name == "vertex" else f"{self.name[:40]}s"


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
                at += _read_plain(waiting.pop(0), path, at, order)
            file.seek(at)
            data = np.fromfile(file, np.uint8) if waiting else np.frombuffer(file.read(4096), np.uint8)
            for element in waiting:
                data = data[_read_binary(element, data, order) :]
            if data[:4096].tobytes().strip(b"\0\r\n\t \x1a"):
                raise ReadError(LEFTOVER)
        else:
            file.seek(start)
            with io.TextIOWrapper(file, "latin-1") as text:
                lines = rows.content_lines(text)
                for element in filled:
                    _read_text(element, lines)
                if re.match(r"\s*-?\d", next(lines, "")):
                    raise ReadError(LEFTOVER)
    named = {element.name: element for element in filled}
    if (vertex := named.get("vertex") or named.get("point")) is None:
        raise ReadError("it holds no points")
    polygons = named["face"].polygons if "face" in named else []
    polygons += map(strips, named["tristrips"].polygons if "tristrips" in named else [])
    if "chunk" in named and "packed_position" in (*vertex.columns, *vertex.later):
        chunks = named["chunk"]
        cloud = to_cloud(unpack_splats({**vertex.columns, **vertex.later}, {**chunks.columns, **chunks.later}))
    else:
        cloud = to_cloud(vertex.columns, triangles(polygons), later=vertex.later)
    return stated_system(head[:start].decode(errors="replace")).applied_to(cloud)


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


def _read_text(element: Element, lines: Iterator[str]) -> None:
    if not any(size for size, _ in element.properties.values()):
        table = rows.take_table(lines, element.count, len(element.properties), element.plural)
        element.columns = split(list(element.properties), table)
        return
    if element.corners is None and element.name not in POINT_ELEMENTS:
        for _ in rows.take(lines, element.count, element.plural):
            pass
        return
    parts: Parts = defaultdict(list)
    done = 0
    for batch in rows.take(lines, element.count, element.plural):
        for places, table in rows.tables(batch):
            _split_rows(element, table, list(element.properties), done + np.arange(len(batch))[places], parts)
        done += len(batch)
    element.columns = _in_order(parts, element.count)


def _split_rows(element: Element, table: np.ndarray, names: list[str], places: np.ndarray, parts: Parts) -> None:
    """Deals rows of one length out to the properties named, parting them again where their lists differ."""
    for at, name in enumerate(names):
        is_list = element.properties[name][0]
        if not is_list and table.shape[1]:
            parts[name].append((places, table[:, 0]))
            table = table[:, 1:]
            continue
        if is_list and not table.shape[1] and name != element.corners:
            continue  # some writers leave an empty list out
        lists = counted(table)
        if name == element.corners:
            element.polygons += lists
            return
        if len(lists) > 1:
            for size in np.unique(table[:, 0]):
                _split_rows(element, table[table[:, 0] == size], names[at:], places[table[:, 0] == size], parts)
            return
        for key, values in _items(element, name, lists[0]).items():
            parts[key].append((places, values))
        table = table[:, 1 + lists[0].shape[1] :]


def _items(element: Element, name: str, lists: np.ndarray) -> dict[str, np.ndarray]:
    """A column for each place in a point's list."""
    wanted = element.name in POINT_ELEMENTS and lists.shape[1] <= LONGEST_LIST
    return {f"{name}_{at}": values for at, values in enumerate(lists.T)} if wanted else {}


def _in_order(parts: Parts, count: int) -> dict[str, np.ndarray]:
    """Columns from groups of rows. Where a list is too short to have an item, that is NaN."""
    columns = {}
    for name, groups in parts.items():
        whole = sum(len(values) for _, values in groups) == count
        if whole and len(groups) == 1:
            columns[name] = groups[0][1]
            continue
        columns[name] = np.empty(count, groups[0][1].dtype) if whole else np.full(count, np.nan)
        for places, values in groups:
            columns[name][places] = values
    return columns


def _read_plain(element: Element, path: Path, start: int, order: str) -> int:
    """Fills in a binary element that has no lists, and returns the bytes that it took."""
    layout = np.dtype([(name, order + kind) for name, (_, kind) in element.properties.items()])
    columns, element.later = read_records(path, start, layout, element.count, element.plural)
    element.columns = dict(columns)
    return element.count * layout.itemsize


def _read_binary(element: Element, data: np.ndarray, order: str) -> int:
    """Fills the element in, and returns the bytes that it took."""
    properties = element.properties
    smallest = sum(struct.calcsize(order + (size or kind)) for size, kind in properties.values())
    check_held(element.count, len(data) // smallest, element.plural)
    check_count(element.count, element.plural)
    # Nearly always, every record's lists are as long as the first one's.
    (lengths,) = _walk(element, data, order, 1)[0]
    layout = _record_type(element, lengths, order)
    end = element.count * layout.itemsize
    groups = [(np.empty(0, int), data[:end].view(layout))] if end <= len(data) else []
    lists = [name for name, (size, _) in properties.items() if size]
    if not groups or any((groups[0][1][f"#{name}"] != size).any() for name, size in zip(lists, lengths, strict=True)):
        starts, end = _walk(element, data, order, element.count)
        groups, every_start = [], np.sort(np.concatenate(list(starts.values())))
        for lengths, offsets in starts.items():
            layout = _record_type(element, lengths, order)
            records = np.lib.stride_tricks.sliding_window_view(data, layout.itemsize)[offsets].view(layout)[:, 0]
            groups.append((every_start.searchsorted(offsets), records))
    parts: Parts = defaultdict(list)
    for (places, records), (name, (size, _)) in product(groups, properties.items()):
        if name == element.corners:
            element.polygons.append(records[f" {name}"])
        elif element.corners is None:
            stored = records[f" {name}"]
            for key, values in (_items(element, name, stored) if size else {name: stored}).items():
                parts[key].append((places, values))
    element.columns = _in_order(parts, element.count)
    return end


def _walk(element: Element, data: np.ndarray, order: str, count: int) -> tuple[dict[tuple[int, ...], list[int]], int]:
    """Where the first records start, grouped by the lengths of their lists, and where they end."""
    steps, gap = [], 0
    for size, kind in element.properties.values():
        if size:
            length = struct.Struct(f"{order}{gap}x{size.upper()}")
            steps.append((length.unpack_from, length.size, struct.calcsize(order + kind)))
        gap = 0 if size else gap + struct.calcsize(order + kind)
    starts, at, buffer = defaultdict(list), 0, data.data
    for done in range(count):
        start, lengths = at, []
        for unpack, before, each in steps:
            lengths.append(unpack(buffer, at)[0] if at + before <= len(buffer) else 0)
            at += before + lengths[-1] * each
        at += gap
        if at > len(buffer):
            check_held(element.count, done, element.plural)
        starts[tuple(lengths)].append(start)
    return starts, at


def _record_type(element: Element, lengths: tuple[int, ...], order: str) -> np.dtype:
    """Values are named " name", and the length of a list "#name"."""
    remaining = iter(lengths)
    layout: list[tuple] = []
    for name, (size, kind) in element.properties.items():
        if size:
            layout.append((f"#{name}", order + size.upper()))
        layout.append((f" {name}", order + kind, (next(remaining),) if size else ()))
    return np.dtype(layout)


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
