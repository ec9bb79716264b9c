"""The upright box around an object."""

from typing import NamedTuple

import numpy as np
import shapely

from pcstudio.geometry.rotation import stand_upright

_ANGLES = np.radians(np.arange(0, 180, 0.5))
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


class Box(NamedTuple):
    """A box that stands upright, turned to any heading."""

    centre: np.ndarray
    size: np.ndarray
    """Length, width and height; the length is the longer level side."""
    heading: float
    """Of the length, in degrees from 0 to 180: anticlockwise from the x axis, seen from above."""


def upright_box(points: np.ndarray, up: np.ndarray) -> Box:
    """The one with the smallest footprint, to half a degree."""
    turn, origin = stand_upright(up), points[0]
    local = (points - origin) @ turn.T
    hull = shapely.get_coordinates(shapely.convex_hull(shapely.linestrings(np.vstack([local[:, :2], (0, 0)]))))
    widths = np.ptp(hull @ _DIRECTIONS, axis=0)
    across = np.roll(widths, len(_ANGLES) // 2)
    angle = _ANGLES[np.where(widths >= across, widths * across, np.inf).argmin()]
    axes = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    aligned = axes @ local.T
    low, high = aligned.min(1), aligned.max(1)
    return Box(origin + (low + high) / 2 @ axes @ turn, high - low, float(np.degrees(angle)))
