"""A bare Draco mesh or cloud."""

from pathlib import Path

import DracoPy
import numpy as np

from pcstudio.formats.columns import NORMAL, RGB, flattened, split, to_cloud
from pcstudio.formats.limits import library_errors
from pcstudio.geometry.cloud import Cloud

GENERIC = 4


def read(path: Path) -> Cloud:
    """With its colours, normals and any generic attributes."""
    with library_errors("a Draco file"):
        decoded = DracoPy.decode(path.read_bytes())
        columns = split(RGB, decoded.colors) | split(NORMAL, getattr(decoded, "normals", None))
        for each in decoded.attributes:
            if each["attribute_type"] == GENERIC:
                columns |= flattened(each.get("name") or f"attribute_{each['unique_id']}", each["data"])
        return to_cloud(columns, getattr(decoded, "faces", None), points=np.array(decoded.points, np.float64))
