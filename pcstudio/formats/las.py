"""LAS and LAZ, with the units of their coordinate system."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import laspy
import lazrs
import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.columns import FINITE, NORMAL, RGB, flattened, to_cloud
from pcstudio.formats.crs import las_system
from pcstudio.formats.limits import check_count, check_held, library_errors
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import Fields, LazyFields, take_fields

CHUNK, LAZ_CHUNK = 1 << 17, 1 << 21
"""Points that are converted at once, within the cache, and that are decompressed at once, on all cores."""
LARGEST_CHUNK = 10 << 20
_LAYER = laspy.DecompressionSelection
ALL_LAYERS = _LAYER.all()
FIRST_LAYERS = ALL_LAYERS & ~(
    _LAYER.GPS_TIME | _LAYER.SCAN_ANGLE | _LAYER.USER_DATA | _LAYER.POINT_SOURCE_ID | _LAYER.NIR
)
"""LAZ 1.4 compresses each attribute apart, so those that are read later can be passed over."""
NORMALS = (*NORMAL, "NormalX", "NormalY", "NormalZ")
SURVEYED = ("classification", "return_number", "number_of_returns")
"""Splitting a tile reads these, so they are not left for a second pass."""
VLR_BYTES, EVLR_BYTES = 54, 60
LAYERS = {6: 9, 7: 10, 8: 11, 9: 10, 10: 12}  # in a compressed chunk of each point format, less extra bytes
POINTWISE = b"\1\0"
LAZ_POINTS_PER_BYTE = 200  # even one point repeated compresses less than this


def read(path: Path) -> Cloud:
    """The points that are neither withheld nor noise, with the units of the file's coordinate system."""
    with open_las(path, FIRST_LAYERS) as reader:
        header, count = reader.header, reader.header.point_count
        stored = _attributes(laspy.PackedPointRecord.zeros(1, header.point_format), header.point_format.dimension_names)
        needed = [name for name in stored if name in (*RGB, "intensity", "withheld", *SURVEYED, *NORMALS)]
        points, columns = np.empty((count, 3)), {name: np.empty(count, stored[name].dtype) for name in needed}
        done = 0
        for chunk in reader.chunk_iterator(LAZ_CHUNK if header.are_points_compressed else CHUNK):
            for start in range(0, len(chunk), CHUNK):
                records = chunk[start : start + CHUNK] if len(chunk) > CHUNK else chunk
                part = slice(done, done := done + len(records))
                for axis, name in enumerate("XYZ"):
                    values = records.array[name].astype(np.float64)
                    values *= header.scales[axis]
                    np.add(values, header.offsets[axis], out=points[part, axis])
                for name, values in _attributes(records, needed).items():
                    columns[name][part] = values
        check_held(count, done)
        others = LazyFields([name for name in stored if name not in needed], dict)
        bounded = bool((2**31 * np.abs(header.scales) + np.abs(header.offsets) < FINITE).all())
        cloud = to_cloud(columns, points=points, later=others, known_finite=bounded, in_place=True)
        cloud = las_system([*header.vlrs, *(header.evlrs or [])], cloud.points[0].tolist()).applied_to(cloud)

    # Any field but the surveyed ones is read again if it is asked for, since a tile's would fill the memory.
    fields: Fields = LazyFields(cloud.fields, partial(_all_attributes, path))
    fields = fields if cloud.finite is None else take_fields(fields, cloud.finite)
    if cloud.valid is None or cloud.left_out is None:
        return _reading_later(cloud, fields)
    left_out = _reading_later(cloud.left_out, take_fields(fields, ~cloud.valid))
    return replace(_reading_later(cloud, take_fields(fields, cloud.valid)), left_out=left_out)


def _reading_later(cloud: Cloud, fields: Fields) -> Cloud:
    ready = {name: cloud.fields[name] for name in SURVEYED if name in cloud.fields}
    return replace(cloud, fields=LazyFields(fields, lambda: fields, ready))


def _attributes(records: laspy.PackedPointRecord, names: Iterable[str]) -> dict[str, np.ndarray]:
    wanted = (name for name in names if name not in ("X", "Y", "Z"))
    return {key: values for name in wanted for key, values in flattened(name, np.asarray(records[name])).items()}


def _all_attributes(path: Path) -> dict[str, np.ndarray]:
    with open_las(path) as reader:
        records = reader.read_points(-1)
    return _attributes(records, records.point_format.dimension_names)


@contextmanager
def open_las(path: Path, layers: laspy.DecompressionSelection = ALL_LAYERS) -> Iterator[laspy.LasReader]:
    """A reader whose header has been checked against the file. Errors in the block become ReadError."""
    with library_errors("a LAS file"), path.open("rb") as file:
        size = path.stat().st_size
        _check_records(file.read(256), size)
        file.seek(0)
        with laspy.open(file, closefd=False, decompression_selection=layers) as reader:
            header = reader.header
            stored = size - header.offset_to_point_data
            if not header.are_points_compressed:
                check_held(header.point_count, stored // header.point_format.size)
            elif header.point_count > stored * LAZ_POINTS_PER_BYTE:
                raise ReadError(f"it is cut short: its header claims {header.point_count:,} points in {size:,} bytes")
            check_count(header.point_count)
            for record in header.vlrs.get("LasZipVlr"):
                # The oldest LAZ has no chunks, which lazrs reads only if told that there is a single one.
                if record.record_data.startswith(POINTWISE):
                    single = struct.pack("<I", header.point_count)
                    record.record_data = record.record_data[:12] + single + record.record_data[16:]
                    reader.laz_backend = laspy.LazBackend.Lazrs
                elif header.point_count:
                    _check_chunks(path, header, lazrs.LazVlr(record.record_data))
            yield reader


def _check_records(head: bytes, size: int) -> None:
    """laspy would loop over as many records as the header claims."""
    if not head.startswith(b"LASF"):
        raise ReadError("it is not a LAS file: it does not start with LASF")
    if len(head) < 227 or struct.unpack_from("<I", head, 96)[0] > size:
        raise ReadError("it is cut short: its header is incomplete")
    check_held(struct.unpack_from("<I", head, 100)[0], size // VLR_BYTES, "records")
    if head[25] >= 4:
        start, extended = struct.unpack_from("<QI", head, 235)
        check_held(extended, max(size - start, 0) // EVLR_BYTES, "extended records")


def _check_chunks(path: Path, header: laspy.LasHeader, compression: lazrs.LazVlr) -> None:
    """lazrs allocates whatever a table or a chunk claims, and ends the process if it cannot."""
    start, size, point = header.offset_to_point_data, path.stat().st_size, header.point_format
    with path.open("rb") as file:

        def number(at: int, length: int) -> int:
            file.seek(at)
            return int.from_bytes(file.read(length), "little", signed=length == 8)

        table = number(start, 8) if number(start, 8) > start else number(size - 8, 8)
        if not start < table <= size - 8:
            raise ReadError("it is cut short: the table at the end of its compressed points is missing")
        check_held(number(table + 4, 4), table - start, "chunks")
        file.seek(start)
        chunks = lazrs.read_chunk_table(file, compression)
        check_held(header.point_count, sum(count for count, _ in chunks))
        at = start + 8
        for count, length in chunks:
            file.seek(at + point.size + 4)
            layers = file.read(4 * (LAYERS[point.id] + point.num_extra_bytes)) if point.id in LAYERS and count else b""
            at += length
            if (
                at > table
                or count > max(header.point_count, LARGEST_CHUNK)
                or np.frombuffer(layers, "<u4").sum() > length
            ):
                raise ReadError("it is damaged: its compressed chunks do not fit the file")
        if compression.item_size() != point.size:
            raise ReadError("it is damaged: its compressed points are not of the size that its header gives")


def plan_bounds(path: Path) -> np.ndarray:
    """The lowest and the highest x and y, (2, 2), as the header states them."""
    with open_las(path) as reader:
        return np.array([reader.header.mins[:2], reader.header.maxs[:2]])
