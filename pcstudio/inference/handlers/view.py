"""The points that the viewport draws. It needs no model, so a cloud shows even where it cannot be classified."""

from typing import Any

import numpy as np

from pcstudio.geometry.sampling import surface_points
from pcstudio.inference.context import Context
from pcstudio.inference.source import Source

MESH_POINTS = 30_000
_FRAMING_POINTS = 10_000
# Framing leaves out this share of the points at each end, so that a stray cannot shrink the object to a dot.
_STRAYS = 0.003


def drawn(context: Context, source: Source, budget: int) -> dict[str, Any]:
    """At most `budget` points, shuffled so that every prefix is a fair sample, and scaled to about the unit ball."""
    cloud = context.cloud(source)
    points, colors = surface_points(cloud, min(budget, MESH_POINTS))
    reply: dict[str, Any] = {"total": len(points), "colors": colors}
    if points is cloud.points:
        indices = np.random.default_rng(0).choice(len(points), min(len(points), budget), replace=False)
        points, reply["indices"] = points.take(indices, axis=0), indices
        for name in ("colors", "intensity"):
            if (values := getattr(cloud, name)) is not None:
                reply[name] = values.take(indices, axis=0)
    sample = points[:_FRAMING_POINTS]
    centre = np.quantile(sample, (_STRAYS, 1 - _STRAYS), axis=0, method="nearest").mean(axis=0)
    scale = float(np.quantile(np.linalg.norm(sample - centre, axis=1), 1 - _STRAYS, method="nearest")) or 1.0
    if "indices" not in reply and cloud.faces is not None and len(cloud.faces) <= budget:
        vertices = ((cloud.points - centre) / scale).astype(np.float32)
        reply.update(vertices=vertices, faces=cloud.faces, vertex_colors=cloud.colors)
    return reply | {"points": ((points - centre) / scale).astype(np.float32), "centre": centre, "scale": scale}
