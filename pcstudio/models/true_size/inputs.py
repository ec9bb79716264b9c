"""What a network that reads true size is told besides its points."""

import numpy as np

from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.models.architecture import Architecture


def radius_in_metres(cloud: PreparedCloud, architecture: Architecture) -> float:
    """By the unit of its scene, else of its file, else the likeliest."""
    if cloud.place:
        return cloud.scale * cloud.place.metres
    likely = (metres for least, metres in architecture.units_by_radius if cloud.scale > least and not cloud.unit_stated)
    return cloud.scale * next(likely, 1)


def place_row(cloud: PreparedCloud, architecture: Architecture) -> np.ndarray:
    """The `lift`, `whole` and `votes` of its place; NaN, 1 and zeros on its own, or in another kind of scene."""
    classes = len(architecture.place_classes)
    if cloud.place and len(cloud.place.votes) == classes:
        return np.array([cloud.place.lift, cloud.place.whole, *cloud.place.votes])
    return np.append([np.nan, 1], np.zeros(classes))
