"""A shape's size and proportions, as a few logarithms."""

import numpy as np

from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import Up, stand_upright

COUNT = 12
RADIUS, ANY_POSE, UPRIGHT = 0, slice(1, 7), slice(7, 12)
"""The real radius; six proportions along the principal axes; five that need the up direction, or else are zero."""
THINNEST = 0.03
OUTLYING = 0.01
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_HEADINGS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def measure(shape: PreparedCloud, up: Up | None = None) -> np.ndarray:
    """(COUNT,) float32. Adding the radius to a proportion gives a real length."""
    points = (shape.points - shape.points.mean(0)).T
    measures = np.zeros(COUNT, np.float32)
    measures[RADIUS] = np.log(shape.scale)
    along = _principal(points)
    measures[ANY_POSE] = np.log(np.r_[along.std(1), _extents(along)] + THINNEST)
    if up is not None:
        upright = stand_upright(up) @ points
        heights = np.sort(upright[2])
        # The footprint is the smallest rectangle around the object, seen from above.
        sides = _extents(_HEADINGS @ _principal(upright[:2])).reshape(2, -1)
        footprint = np.sort(sides[:, sides.prod(0).argmin()])
        middle = heights[len(heights) // 2] - heights[int(OUTLYING * len(heights))]
        measures[UPRIGHT] = np.log(np.r_[_extents(heights[None]), heights.std(), middle, footprint] + THINNEST)
    return measures


def _principal(points: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(points @ points.T)[1].T @ points


def _extents(rows: np.ndarray) -> np.ndarray:
    ordered, left_out = np.sort(rows.astype(np.float32), axis=1), int(OUTLYING * rows.shape[1])
    return ordered[:, -1 - left_out] - ordered[:, left_out]
