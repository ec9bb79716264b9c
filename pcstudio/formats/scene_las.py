"""A scene as LAS or LAZ, with further attributes as extra bytes and their legend in a record of the header."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs
import numpy as np
from laspy.vlrs.known import WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList

from pcstudio.errors import UsageError
from pcstudio.formats.columns import NORMAL, RGB, split
from pcstudio.formats.crs import WKT_RECORD, wkt_of
from pcstudio.formats.las import CHUNK, open_las
from pcstudio.formats.numbering import as_numbers
from pcstudio.formats.output import atomic_write
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import Fields

OURS = "pcstudio"
RECORD_BYTES = 65535
NAME_BYTES, MOST_EXTRA = 32, 341  # what the record that describes extra bytes has room for
LASPY_NAMES = ("xyz", "points", "header", "vlrs", "evlrs", *laspy.point.dims.OLD_LASPY_NAMES)


def write_copy(
    source: Path, path: Path, added: Fields, legend: Sequence[str], wkt: str = "", codes: np.ndarray | None = None
) -> None:
    """Keeps the source's records byte for byte, and its coordinate system, whose definition is `wkt`.

    `codes` replace the classification wherever they are not 0.
    """
    with open_las(source) as reader:
        header = deepcopy(reader.header)
    # A COPC index describes the source's bytes, and would be wrong for these.
    for records in (header.vlrs, header.evlrs or []):
        records[:] = [record for record in records if record.user_id not in ("copc", "laszip encoded")]
    if header.point_format.id >= 6 and not header.global_encoding.wkt:
        _require_wkt(header, wkt)
    _declare(header, added, legend)
    names = header.point_format.dtype().names[-len(added) :]
    with (
        _las_file(path) as file,
        laspy.open(file, "w", header=header, do_compress=_is_laz(path), closefd=False) as writer,
    ):
        done = 0
        for old in _records(source):
            rows, new = (
                slice(done, done := done + len(old)),
                laspy.PackedPointRecord.zeros(len(old), header.point_format),
            )
            new.array.view(np.uint8).reshape(len(old), -1)[:, : old.itemsize] = old.view(np.uint8).reshape(len(old), -1)
            for name, values in zip(names, added.values(), strict=True):
                new.array[name] = values[rows]
            if codes is not None:
                new["classification"] = np.where(codes[rows] > 0, codes[rows], np.asarray(new["classification"]))
            writer.write_points(new)
        if header.evlrs:
            writer.write_evlrs(VLRList(header.evlrs))


def _records(source: Path) -> Iterator[np.ndarray]:
    with open_las(source) as reader:
        yield from (chunk.array for chunk in reader.chunk_iterator(CHUNK))


def write_new(cloud: Cloud, path: Path, added: Fields, legend: Sequence[str], codes: np.ndarray | None = None) -> None:
    """LAS 1.4, on the finest decimal grid that its 32-bit coordinates allow. Invalid points are withheld."""
    valid = np.ones(len(cloud.points), bool) if cloud.valid is None else cloud.valid
    cloud = cloud.with_invalid()
    header = laspy.LasHeader(version="1.4", point_format=6 if cloud.colors is None else 7)
    header.global_encoding.wkt = True  # These point formats require it, with or without a coordinate system.
    if wkt := wkt_of(cloud):
        header.vlrs.append(WktCoordinateSystemVlr(wkt))
    points = cloud.points
    low, high = points.min(0), points.max(0)
    header.scales = 10 ** np.ceil(np.log10(np.maximum(high - low, 1e-6) / 2e9))
    header.offsets = np.round((low + high) / 2 / header.scales, -6) * header.scales
    extra = split(NORMAL, cloud.normals)
    intensity = np.zeros(len(points)) if cloud.intensity is None else cloud.intensity
    whole = np.nan_to_num(intensity).clip(0, 65535).astype(np.uint16)
    if not np.array_equal(whole, intensity):
        extra["exact_intensity"] = intensity
    standard = {name: values for name, values in cloud.fields.items() if _fits(header.point_format, name, values)}
    others = {name: values for name, values in cloud.fields.items() if name not in standard}
    reserved = [*header.point_format.dimension_names, *header.point_format.dtype().names, *LASPY_NAMES]
    others, words = as_numbers(others, [*reserved, *extra, *added], NAME_BYTES)
    extra |= {name: values.astype(_extra_type(values)) for name, values in others.items()}
    if len(extra) + len(added) > MOST_EXTRA:
        raise UsageError(f"{cloud.name} has {len(extra)} fields, more than LAS can hold; save it as PLY")
    header.add_extra_dims([laspy.ExtraBytesParams(name, values.dtype) for name, values in extra.items()])
    _declare(header, added, [*legend, *words])
    data = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(points), header=header))
    data.x, data.y, data.z = points.T
    data.return_number[:] = data.number_of_returns[:] = 1
    data.intensity = whole
    if cloud.colors is not None:
        data.red, data.green, data.blue = cloud.colors.T.astype(np.uint16) * 257
    for name, values in standard.items():
        data[name] = values.astype(np.asarray(data[name]).dtype)
    for name, values in {**extra, **added}.items():
        data[name] = values
    if codes is not None:
        data.classification = np.where(codes > 0, codes, np.asarray(data.classification))
    data.withheld = np.asarray(data.withheld).astype(bool) | ~valid
    with _las_file(path) as file:
        data.write(file, do_compress=_is_laz(path))


@contextmanager
def _las_file(path: Path) -> Iterator[BinaryIO]:
    try:
        with atomic_write(path) as draft, draft.open("w+b") as file:
            yield file
    except lazrs.LazrsError as error:  # It hides the OSError of a failed write.
        raise OSError(str(error)) from None


def _is_laz(path: Path) -> bool:
    return path.suffix.lower() == ".laz"


def _fits(point_format: laspy.PointFormat, name: str, values: np.ndarray) -> bool:
    """Whether a field can go into LAS's own attribute of that name without loss."""
    if name in ("X", "Y", "Z") or name not in point_format.dimension_names or values.dtype.kind not in "iufb":
        return False
    if name in ("intensity", *RGB):
        return not values.any()
    if name == "gps_time":
        return True
    attribute = point_format.dimension_by_name(name)
    return bool(((values == np.floor(values)) & (values >= attribute.min) & (values <= attribute.max)).all())


def _extra_type(values: np.ndarray) -> np.dtype:
    return np.dtype({"?": "B", "e": "f", "g": "d"}.get(values.dtype.char, values.dtype.char))


def _require_wkt(header: laspy.LasHeader, wkt: str) -> None:
    """The point formats of LAS 1.4 require the WKT bit, and readers then ignore GeoTIFF keys."""
    header.global_encoding.wkt = True
    if wkt and not any(record.record_id == WKT_RECORD for record in (*header.vlrs, *(header.evlrs or []))):
        header.vlrs.append(WktCoordinateSystemVlr(wkt))


def _declare(header: laspy.LasHeader, added: Fields, legend: Sequence[str]) -> None:
    """An attribute that the file has already is kept, and the new one is numbered."""
    taken, run = set(header.point_format.dimension_names), 1
    while any(_numbered(name, run) in taken for name in added):
        run += 1
    header.add_extra_dims(
        [laspy.ExtraBytesParams(_numbered(name, run), values.dtype) for name, values in added.items()]
    )
    text = "\n".join(legend).encode(errors="replace")
    for start in range(0, len(text) or 1, RECORD_BYTES):
        header.vlrs.append(laspy.VLR(OURS, run, "class names", text[start : start + RECORD_BYTES]))


def _numbered(name: str, run: int) -> str:
    return name if run == 1 else f"{name}_{run}"
