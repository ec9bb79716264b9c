"""Sweet Home 3D's furniture libraries, as stored."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np


def named_meshes(folder: Path, patterns: Mapping[str, str]) -> dict[str, list[tuple[np.ndarray, np.ndarray]]]:
    """For each kind, the meshes whose names fit: (triangles, 3, 3) in the unit cube, and their true size."""
    import h5py

    with (folder / "catalogue.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    with h5py.File(folder / "meshes.h5") as file:
        vertices, faces, v, f = (file[key][:] for key in ("vertices", "faces", "vertices_start", "faces_start"))

    def mesh(i: int) -> tuple[np.ndarray, np.ndarray]:
        size = np.array([rows[i][key] for key in ("width", "depth", "height")], float)
        return vertices[v[i] : v[i + 1]][faces[f[i] : f[i + 1]]] / 255, size

    return {
        kind: [mesh(i) for i, row in enumerate(rows) if re.search(pattern, row["name"].lower())]
        for kind, pattern in patterns.items()
    }
