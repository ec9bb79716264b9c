"""The records of one PLY element, from text or binary, as columns and polygons."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

from pcstudio.formats import rows
from pcstudio.formats.columns import split
from pcstudio.formats.limits import check_count, check_held
from pcstudio.formats.polygons import counted
from pcstudio.formats.records import read_records
from pcstudio.geometry.fields import Fields

POINT_ELEMENTS = ("vertex", "point")
LONGEST_LIST = 64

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
    textured: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    """Tables of corners, each with its table of their u and v."""

    @property
    def corners(self) -> str | None:
        """The list that holds a face's vertices."""
        lists = [name for name, (size, _) in self.properties.items() if size and self.name in ("face", "tristrips")]
        return min(lists, key=lambda name: not name.lower().startswith("vertex_ind"), default=None)

    @property
    def plural(self) -> str:
        """What messages call the records."""
        return "points" if self.name == "vertex" else f"{self.name[:40]}s"


def read_text(element: Element, lines: Iterator[str]) -> None:
    """Fills the element in from its lines."""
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
            if names[at + 1 : at + 2] == ["texcoord"] and len(lists) == 1:
                element.textured.append((lists[0], table[:, 2 + lists[0].shape[1] :][:, : 2 * lists[0].shape[1]]))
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


def read_plain(element: Element, path: Path, start: int, order: str) -> int:
    """Fills in a binary element that has no lists, and returns the bytes that it took."""
    layout = np.dtype([(name, order + kind) for name, (_, kind) in element.properties.items()])
    columns, element.later = read_records(path, start, layout, element.count, element.plural)
    element.columns = dict(columns)
    return element.count * layout.itemsize


def read_binary(element: Element, data: np.ndarray, order: str) -> int:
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
            if "texcoord" in properties:
                element.textured.append((records[f" {name}"], records[" texcoord"]))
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
