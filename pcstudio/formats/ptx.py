"""Leica's PTX: every scan, moved by its pose."""

from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import RGB, XYZ, split, to_cloud
from pcstudio.formats.limits import check_count
from pcstudio.geometry.cloud import Cloud


def read(path: Path) -> Cloud:
    """A direction that gave no echo is stored as 0 0 0, and is dropped."""
    scans: list[np.ndarray] = []
    with rows.open_text(path) as file:
        lines = rows.content_lines(file)
        for first in lines:
            count = rows.whole_number(first.strip()) * rows.whole_number(next(lines, "").strip())
            check_count(count + sum(map(len, scans)))
            rows.take_table(lines, 4, 3, "lines of the scanner's axes")
            pose = rows.take_table(lines, 4, 4, "lines of the pose")
            if not np.isfinite(pose).all() or abs(np.linalg.det(pose[:3, :3])) < 1e-12:
                raise ReadError("it is damaged: a scan's pose is not a transformation")
            if count:
                table = rows.take_table(lines, count, 3, "points")
                missed = ~table[:, :3].any(axis=1)
                table[:, :3] = table[:, :3] @ pose[:3, :3] + pose[3, :3]
                table[missed, :3] = np.nan
                scans.append(table)
    # One scan may have colours where another has none.
    width = max((scan.shape[1] for scan in scans), default=3)
    scans = [scan if scan.shape[1] == width else np.pad(scan, [(0, 0), (0, width - scan.shape[1])]) for scan in scans]
    return to_cloud(split((*XYZ, *RGB) if width == 6 else (*XYZ, "intensity", *RGB), rows.join(scans, 3)))
