"""The sparse points of a COLMAP reconstruction: points3D.txt and points3D.bin."""

import re
import struct
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import RGB, XYZ, fields, split, to_cloud
from pcstudio.formats.limits import check_count, check_held
from pcstudio.geometry.cloud import Cloud

NAMES = ("point_id", *XYZ, *RGB, "error", "track_length")
RECORD = np.dtype(list(zip(NAMES, ["<u8", *["<f8"] * 3, *["u1"] * 3, "<f8", "<u8"], strict=True)))
OBSERVATION_BYTES = 8


def read(path: Path) -> Cloud:
    """Of a point's track, only its length is kept."""
    return to_cloud(_binary(path.read_bytes()) if path.suffix.lower() == ".bin" else _text(path))


def _text(path: Path) -> dict[str, np.ndarray]:
    with rows.open_text(path) as file:
        stated = re.search(r"Number of points: (\d{1,18})", file.read(1024))
        file.seek(0)
        cells = (line.split() for line in rows.content_lines(file))
        heads = [" ".join([*row[:8], str(len(row) // 2 - 4)]) for row in cells]
    check_held(int(stated[1]) if stated else 0, len(heads))
    return split(NAMES, rows.leading(heads, len(NAMES), "points"))


def _binary(data: bytes) -> dict[str, np.ndarray]:
    count = int.from_bytes(data[:8], "little")
    check_held(count, (len(data) - 8) // RECORD.itemsize)
    check_count(count)
    heads, at, track = [], 8, struct.Struct(f"<{RECORD.itemsize - 8}xQ")
    for done in range(count):
        if at + RECORD.itemsize > len(data):
            check_held(count, done)
        heads.append(data[at : at + RECORD.itemsize])
        at += RECORD.itemsize + OBSERVATION_BYTES * track.unpack_from(data, at)[0]
    if at != len(data):
        raise ReadError("it is cut short or not COLMAP's points3D.bin: its tracks do not fill the file")
    return fields(np.frombuffer(b"".join(heads), RECORD))
