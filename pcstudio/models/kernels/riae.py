"""`riae.features.pair_features`, an edge at a time."""

import numpy as np

from pcstudio.models.kernels.jit import Vector, cross, dot, helper, kernel, length, plus, times, vector


@helper
def _unit(a: Vector) -> Vector:
    return times(a, 1 / (length(a) + 1e-6))


@kernel("f8[2], f8[2], i8[2], f4[3]")
def pair_features(points: np.ndarray, normals: np.ndarray, index: np.ndarray, out: np.ndarray) -> None:
    """`riae.features.pair_features`, for one cloud."""
    for i in range(len(points)):
        p, u = vector(points, i), vector(normals, i)
        outward, radius = _unit(p), length(p)
        for slot in range(index.shape[1]):
            q, n = vector(points, index[i, slot]), vector(normals, index[i, slot])
            offset = plus(q, p, -1.0)
            d = _unit(offset)
            v = _unit(cross(d, u))
            cosines = (dot(u, n), dot(u, d), dot(v, n), dot(d, n), dot(cross(u, v), n))
            features = cosines + (length(offset), dot(outward, d), radius, length(q))  # noqa: RUF005
            for feature in range(9):
                out[i, slot, feature] = features[feature]
