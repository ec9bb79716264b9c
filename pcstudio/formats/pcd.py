"""The Point Cloud Library's PCD: text, binary or compressed, of any version."""

import io
import re
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import XYZ, flattened, to_cloud
from pcstudio.formats.limits import check_count, check_held
from pcstudio.formats.records import read_records
from pcstudio.geometry.cloud import Cloud

HEADER_BYTES = 1 << 16
TYPES = {"f2", "f4", "f8", *(kind + size for kind in "iu" for size in "1248")}
LZF_BEST_RATIO = 88  # three bytes can stand for 264
PADDING = "_"
PACKED = ("rgb", "rgba")
MOST_VALUES = 1 << 16

Field = tuple[str, np.dtype, int]


def read(path: Path) -> Cloud:
    """Every field is kept; one with a COUNT becomes name_0, name_1 and so on."""
    with path.open("rb") as file:
        head = file.read(HEADER_BYTES)
        if not (last := re.search(rb"(?i)[\r\n][ \t]*DATA[ \t]+(\w+)[ \t]*(\r?\n|\r)", head)):
            raise ReadError("it is cut short or not a PCD file: its header has no DATA line")
        lines = (line.split() for line in head[: last.start()].decode("utf-8-sig", "replace").splitlines())
        header = {words[0].lower(): words[1:] for words in lines if len(words) > 1}
        layout, count, storage = _fields(header), _count(header), last[1].lower().decode()
        file.seek(last.end())
        if storage == "ascii":
            with io.TextIOWrapper(file, "latin-1") as text:
                return to_cloud(_text(text, layout, count))
        if storage == "binary":
            columns, others = read_records(path, last.end(), _record_type(layout), count)
            return to_cloud(columns, later=others)
        if storage != "binary_compressed":
            raise ReadError(f"its DATA is {storage[:40]!r}, not ascii, binary or binary_compressed")
        data, layout = _decompress(np.fromfile(file, np.uint8), layout, count)
    unpacked: dict[str, np.ndarray] = {}
    start = 0
    for name, dtype, repeat in layout:
        values = data[start : (start := start + dtype.itemsize * repeat * count)].view(dtype).reshape(count, repeat)
        # Copied, so that a field does not keep the whole buffer alive.
        unpacked |= {} if name == PADDING else flattened(name, values if name in XYZ else values.copy())
    return to_cloud(unpacked)


def _record_type(layout: list[Field]) -> np.dtype:
    places: dict[str, tuple[np.dtype, int]] = {}
    start = 0
    for name, dtype, repeat in layout:
        places |= {key: (dtype, start + at * dtype.itemsize) for at, key in enumerate(_names(name, repeat))}
        start += dtype.itemsize * repeat
    formats, offsets = [dtype for dtype, _ in places.values()], [offset for _, offset in places.values()]
    return np.dtype({"names": list(places), "formats": formats, "offsets": offsets, "itemsize": start})


def _names(name: str, repeat: int) -> list[str]:
    return [] if name == PADDING else [name] if repeat == 1 else [f"{name}_{at}" for at in range(repeat)]


def _fields(header: dict[str, list[str]]) -> list[Field]:
    names = header.get("fields") or header.get("columns", [])
    kinds, sizes, repeats = (
        header.get(key, [usual] * len(names)) for key, usual in (("type", "f"), ("size", "4"), ("count", "1"))
    )
    if not names or {len(kinds), len(sizes), len(repeats)} != {len(names)}:
        raise ReadError("its header is damaged: FIELDS, SIZE, TYPE and COUNT do not agree")
    types = [kind.lower() + size for kind, size in zip(kinds, sizes, strict=True)]
    counts = list(map(rows.whole_number, repeats))
    if not set(types) <= TYPES or not 0 < sum(counts) <= MOST_VALUES:
        raise ReadError("its header is damaged: a field has an unknown TYPE, SIZE or COUNT")
    # PCL keeps a colour in the bits of a float.
    types = ["u4" if kind == "f4" and name.lower() in PACKED else kind for name, kind in zip(names, types, strict=True)]
    return [(name, np.dtype("<" + kind), count) for name, kind, count in zip(names, types, counts, strict=True)]


def _count(header: dict[str, list[str]]) -> int:
    stated = {key: rows.whole_number(header[key][0]) for key in ("points", "width", "height") if key in header}
    count = stated.get("points", stated.get("width", 0) * stated.get("height", 1))
    if count == 0:
        raise ReadError("it holds no points")
    return count


def _text(file: io.TextIOWrapper, layout: list[Field], count: int) -> dict[str, np.ndarray]:
    lines = rows.content_lines(file)
    unpadded = [field for field in layout if field[0] != PADDING]
    table = rows.take_table(lines, count, max(sum(repeat for *_, repeat in unpadded), 1), "points")
    if re.match(r"\s*-?\d", next(lines, "")):
        raise ReadError(f"it is damaged: it holds more than the {count:,} points that its header claims")
    # Some writers print the padding and some leave it out.
    if table.shape[1] < sum(repeat for *_, repeat in layout):
        layout = unpadded
    starts = np.cumsum([0] + [repeat for *_, repeat in layout])
    fields = zip(layout, starts, strict=False)
    return {
        key: table[:, start + at] for (name, _, repeat), start in fields for at, key in enumerate(_names(name, repeat))
    }


def _decompress(data: np.ndarray, layout: list[Field], count: int) -> tuple[np.ndarray, list[Field]]:
    """The fields one after another, and which they are: PCL leaves the padding out."""
    import lzf

    packed, size = data[:8].view("<u4").tolist() if len(data) >= 8 else (1, 0)
    check_held(packed, len(data) - 8, "bytes")
    for fields in (layout, [field for field in layout if field[0] != PADDING]):
        record = sum(dtype.itemsize * repeat for _, dtype, repeat in fields)
        if size == count * record and 0 < size <= packed * LZF_BEST_RATIO:
            check_count(count)
            try:
                raw = lzf.decompress(data[8 : 8 + packed].tobytes(), size)
            except ValueError:
                break
            if raw and len(raw) == size:
                return np.frombuffer(raw, np.uint8), fields
    raise ReadError(f"it is damaged: its compressed data does not hold the {count:,} points that its header claims")
