"""What an outdoor point can be."""

from enum import IntEnum

import numpy as np


class Cover(IntEnum):
    """The outputs of the network that classes points."""

    GROUND = 0
    BUILDING = 1
    FOLIAGE = 2
    TRUNK = 3
    VEHICLE = 4
    PERSON = 5
    POLE = 6
    FENCE = 7
    OTHER = 8


FROM_ASPRS = {2: Cover.GROUND, 9: Cover.GROUND, 11: Cover.GROUND, 6: Cover.BUILDING}
"""The classes of a file that are believed: ground, water, road and building."""
COVER_NAMES = ("ground", "building", "tree", "tree", "car", "person", "pole", "fence", "other")
"""The class of a point that is in no object."""
CLASS_COVERS = {
    "building": Cover.BUILDING,
    "tree": Cover.FOLIAGE,
    "shrub": Cover.FOLIAGE,
    "car": Cover.VEHICLE,
    "truck": Cover.VEHICLE,
    "person": Cover.PERSON,
    "cyclist": Cover.PERSON,
    "pole": Cover.POLE,
    "fence": Cover.FENCE,
    "other": Cover.OTHER,
}
VEGETATION_HEIGHTS = (0.5, 2.0)
"""Where low vegetation ends, and where high vegetation begins."""


def asprs_codes(covers: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """2 for ground, 3 to 5 for vegetation, 6 for buildings, and 1 for all else."""
    codes = np.array([2, 6, 3, 3, 1, 1, 1, 1, 1], np.uint8)[covers]
    plants = codes == 3
    for height in VEGETATION_HEIGHTS:
        codes += plants & (heights >= height)
    return codes
