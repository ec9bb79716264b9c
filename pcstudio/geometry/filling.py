"""Filling a sparse cloud in, for weights that learned from dense ones only."""

from dataclasses import replace

import numpy as np

from pcstudio.geometry.prepare import SAME_POINT, PreparedCloud, Sampler
from pcstudio.geometry.sampling import farthest_points, with_points_between

CANDIDATES_A_POINT = 4
NEARLY = 0.9


def filled(shape: PreparedCloud, count: int, sampler: Sampler = farthest_points) -> PreparedCloud:
    """`count` points spread over the surface that the shape's own suggest, unless it has nearly as many."""
    if len(shape.points) >= NEARLY * count:
        return shape
    # The new points follow from the order of the old, and rounding upsets this order less than farthest-point order.
    by_radius = shape.points[np.square(shape.points).sum(1).argsort()]
    points = with_points_between(by_radius, CANDIDATES_A_POINT * count)
    return replace(shape, points=points[sampler(points, count, SAME_POINT)], normals=None)
