"""Esri's ASCII grid of heights, as a point in the middle of each cell."""

import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import to_cloud
from pcstudio.formats.crs import parse_system
from pcstudio.formats.limits import check_count, check_held
from pcstudio.formats.references import projection_file
from pcstudio.geometry.cloud import Cloud

KEYWORD = re.compile(r"(?i)\s*(ncols|nrows|[xy]llc\w+|cellsize|d[xy]|nodata_value)\s+(\S+)\s*")


def read(path: Path) -> Cloud:
    """Cells with no data are dropped. A .prj file of the same name gives the coordinate system."""
    with rows.open_text(path) as file:
        lines, header = rows.content_lines(file), {}
        while found := KEYWORD.fullmatch(line := next(lines, "")):
            header[found[1].lower()] = found[2]
        width, height = (rows.whole_number(header.get(key, "")) for key in ("ncols", "nrows"))
        check_held(width * height, path.stat().st_size, "cells")
        check_count(width * height)
        try:
            z = np.concatenate([np.array(each.split(), np.float64) for each in chain([line], lines)])
            x, y = _centres(header, "x", width), _centres(header, "y", height)[::-1]
            z[z == float(header.get("nodata_value", -9999))] = np.nan
        except (KeyError, ValueError) as error:
            raise ReadError(f"it is a damaged Esri ASCII grid ({str(error)[:100]})") from None
    check_held(width * height, len(z), "cells")
    if len(z) > width * height:
        raise ReadError(f"it is damaged: it holds more than the {width * height:,} cells that its header claims")
    cloud = replace(to_cloud({"x": np.tile(x, height), "y": np.repeat(y, width), "z": z}), up="z")
    system = projection_file(path)
    return parse_system(system.read_text(errors="replace") if system else "").applied_to(cloud)


def _centres(header: dict[str, str], axis: str, count: int) -> np.ndarray:
    step = float(header.get(f"d{axis}") or header["cellsize"])
    first = float(header.get(f"{axis}llcenter") or float(header[f"{axis}llcorner"]) + step / 2)
    return first + step * np.arange(count)
