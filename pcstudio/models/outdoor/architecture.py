"""outdoor's settings and traits."""

from typing import Literal

from pcstudio.geometry.place import OUTDOOR_CLASSES
from pcstudio.models.architecture import Architecture, Traits


class OutdoorSettings(Architecture):
    """A classifier of lidar objects by their true size and form, and by the classes of their points in a scene."""

    network = "pcstudio.models.outdoor.network:Outdoor"
    traits = Traits(invariant=False, takes_padding=True, fast=True, true_size=True)
    place_classes = OUTDOOR_CLASSES

    kind: Literal["outdoor"] = "outdoor"
