"""The points that the viewport draws, and their export."""

from dataclasses import replace

import numpy as np

from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.sampling import surface_points
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context

MESH_POINTS = 30_000
_FRAMING_POINTS = 10_000
# Framing leaves out this share of the points at each end, so that a stray cannot shrink the object to a dot.
_STRAYS = 0.003


def drawn(request: requests.DrawPoints, context: Context) -> replies.Shown:
    """The points are shuffled, so that every prefix is a fair sample, and scaled to about the unit ball."""
    cloud, budget = context.cloud(request.source), request.budget
    points, colors = surface_points(cloud, min(budget, MESH_POINTS))
    total, indices, intensity = len(points), None, None
    if points is cloud.points:
        indices = np.random.default_rng(0).choice(total, min(total, budget), replace=False)
        points = points.take(indices, axis=0)
        colors, intensity = (v if v is None else v.take(indices, axis=0) for v in (cloud.colors, cloud.intensity))
    sample = points[:_FRAMING_POINTS]
    centre = np.quantile(sample, (_STRAYS, 1 - _STRAYS), axis=0, method="nearest").mean(axis=0)
    scale = float(np.quantile(np.linalg.norm(sample - centre, axis=1), 1 - _STRAYS, method="nearest")) or 1.0
    shown = replies.Shown(request.id, points, centre, scale, total, indices, colors, intensity)
    shown.points = shown.normalised(points)
    if indices is None and cloud.faces is not None and len(cloud.faces) <= budget:
        shown.vertices, shown.faces, shown.vertex_colors = shown.normalised(cloud.points), cloud.faces, cloud.colors
    return shown


requests.DrawPoints.handler(drawn)


@requests.ReadField.handler
def _read_field(request: requests.ReadField, context: Context) -> np.ndarray:
    return context.original(request.source).fields[request.name][request.indices]


@requests.ExportCloud.handler
def _export(request: requests.ExportCloud, context: Context) -> None:
    rotation, centre = request.rotation, request.centre
    cloud = context.original(request.source) if request.points is None else Cloud(request.points)
    if not np.array_equal(rotation, np.eye(3)):
        cloud = cloud.in_lengths() if request.points is None else cloud
        normals = None if cloud.normals is None else (cloud.normals @ rotation.T).astype(np.float32)
        cloud = replace(cloud, points=(cloud.points - centre) @ rotation.T + centre, normals=normals, up=None, wkt="")
    write_ply(request.path, cloud)
