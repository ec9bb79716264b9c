"""Writes the object on screen, as it is shown."""

from dataclasses import replace

import numpy as np

from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.inference.context import Context
from pcstudio.inference.source import Source


def turned(
    context: Context, path: str, source: Source, rotation: np.ndarray, centre: np.ndarray, points: np.ndarray | None
) -> None:
    """Every point of the source, or else `points`, turned about `centre`."""
    turns = not np.array_equal(rotation, np.eye(3))
    cloud = Cloud(points) if points is not None else context.cloud(source) if turns else context.original(source)
    if turns:
        normals = None if cloud.normals is None else (cloud.normals @ rotation.T).astype(np.float32)
        cloud = replace(cloud, points=(cloud.points - centre) @ rotation.T + centre, normals=normals)
    write_ply(path, cloud)
