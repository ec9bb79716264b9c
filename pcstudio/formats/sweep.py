"""Headerless lidar sweeps of float32: KITTI's x, y, z, reflectance, and nuScenes' with a fifth, the ring."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.columns import XYZ, split, to_cloud
from pcstudio.formats.limits import check_count
from pcstudio.formats.unnamed import name_columns
from pcstudio.geometry.cloud import Cloud

HEAD_BYTES = 1 << 16
WIDTHS = (3, 4, 5, 6, 7)


def read(path: Path) -> Cloud:
    """The values themselves show how many of them make a point."""
    head = _head(path)
    if not _are_measurements(head):
        raise ReadError("it is not a KITTI or nuScenes sweep: its bytes are not float32 coordinates")
    width = _width(head, path)
    check_count(path.stat().st_size // (4 * width))
    data = np.fromfile(path, np.uint8)
    if len(data) % (4 * width):
        raise ReadError(f"it is cut short: its size is not a whole number of points of {width} float32 values")
    table = data.view("<f4").reshape(-1, width)
    columns = name_columns(table) if width > 5 else split((*XYZ, "intensity", "ring"), table)
    return replace(to_cloud(columns), axes="lengths")


def looks_like(path: Path) -> bool:
    """Whether the file starts like float32 coordinates."""
    return _are_measurements(_head(path, 1024))


def _head(path: Path, size: int = HEAD_BYTES) -> np.ndarray:
    return np.fromfile(path, "<f4", size // 4)


def _are_measurements(values: np.ndarray) -> bool:
    """Text, integers, doubles and compressed data, read as float32, scatter over all magnitudes."""
    size = np.abs(values[np.isfinite(values) & (values != 0)])
    printable = np.isin(values.view(np.uint8), np.frombuffer(b"0123456789+-.,;eE \t\r\n", np.uint8))
    return len(size) > 0 and not printable.all() and ((size > 1e-7) & (size < 1e7)).mean() > 0.95


def _width(values: np.ndarray, path: Path) -> int:
    """The size alone cannot tell: 4 points of nuScenes are as long as 5 of KITTI."""
    values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    by_name = 5 if path.name.lower().endswith(".pcd.bin") else 4
    if len(values) < 100:
        return by_name
    # At the right width each column holds one quantity; at any other, every column is the same mixture.
    ranks = np.searchsorted(np.sort(values), values) / len(values)
    features = np.stack([ranks, np.abs(ranks - 0.5), values == np.floor(values), values < 0])
    features = (features - features.mean(axis=1, keepdims=True)) / (features.std(axis=1, keepdims=True) + 1e-9)
    scores = {}
    for width in WIDTHS:
        count = len(values) // width
        means = features[:, : count * width].reshape(len(features), count, width).mean(axis=1)
        scores[width] = (means**2).mean() - 1 / count  # less what chance gives
    best = max(scores.values())
    if best < 10 / len(values):
        return by_name
    return next(width for width, score in scores.items() if score > 0.8 * best)
