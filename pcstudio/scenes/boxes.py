"""The upright box around an object."""

from typing import NamedTuple

import numpy as np
import shapely

from pcstudio.geometry.rotation import stand_upright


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
    angles = np.radians(np.arange(0, 180, 0.5))
    hull = shapely.get_coordinates(shapely.convex_hull(shapely.linestrings(np.vstack([local[:, :2], (0, 0)]))))
    widths = np.ptp(hull @ np.array([np.cos(angles), np.sin(angles)]), axis=0)
    across = np.roll(widths, len(angles) // 2)
    angle = angles[np.where(widths >= across, widths * across, np.inf).argmin()]
    axes = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    aligned = local @ axes.T
    low, high = aligned.min(0), aligned.max(0)
    return Box(origin + (low + high) / 2 @ axes @ turn, high - low, float(np.degrees(angle)))
