"""indoor's settings and traits."""

from typing import Literal

from pydantic import Field

from pcstudio.geometry.place import INDOOR_CLASSES
from pcstudio.models.architecture import Architecture, Traits


class IndoorSettings(Architecture):
    """A classifier whose answer is the product of several: by size, by points, by shape and by surroundings."""

    network = "pcstudio.models.indoor.network:Indoor"
    traits = Traits(invariant=False, takes_padding=True, fast=True, true_size=True)
    place_classes = INDOOR_CLASSES
    units_by_radius = ((150, 0.001), (8, 0.01))  # Nothing in a room has a radius of so many metres.

    kind: Literal["indoor"] = "indoor"
    shape_weight: float = Field(0.8, ge=0)
    """The power of the answer from shape alone, against 1 for that from true size."""
    room_weight: float = Field(0.5, ge=0, le=1)
    """In a room, the share of the answer that comes from the object's surroundings."""
    doubt_weight: float = Field(1.0, ge=0)
    """How much the chance that a piece is not one whole object of its best class counts towards "other"."""
