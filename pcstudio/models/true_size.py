"""What a network that reads true size is told besides its points."""

import numpy as np

from pcstudio.geometry.place import INDOOR_CLASSES
from pcstudio.geometry.prepare import PreparedCloud

UNITS_BY_RADIUS = ((150, 0.001), (8, 0.01))
"""Nothing in a room has an RMS radius of so many metres, so a file that states no unit is in one of these."""


def radius_in_metres(cloud: PreparedCloud) -> float:
    """By the unit of its room, else of its file, else the likeliest."""
    if cloud.place:
        return cloud.scale * cloud.place.metres
    likely = (metres for least, metres in UNITS_BY_RADIUS if cloud.scale > least and not cloud.unit_stated)
    return cloud.scale * next(likely, 1)


def place_row(cloud: PreparedCloud) -> np.ndarray:
    """The `lift`, `whole` and `votes` of its place; NaN, 1 and zeros for an object on its own."""
    if cloud.place:
        return np.array([cloud.place.lift, cloud.place.whole, *cloud.place.votes])
    return np.append([np.nan, 1], np.zeros(len(INDOOR_CLASSES)))
