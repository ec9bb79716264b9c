"""Where an object stands in the scene that it was cut from."""

from dataclasses import dataclass

INDOOR_CLASSES = (
    "bathtub", "bed", "bin", "box", "cabinet", "chair", "counter", "curtain", "desk", "door", "lamp", "monitor",
    "night_stand", "pillow", "plant", "refrigerator", "shelf", "sink", "sofa", "table", "toilet", "window", "other",
)  # fmt: skip
OUTDOOR_CLASSES = ("building", "tree", "shrub", "car", "truck", "person", "cyclist", "pole", "fence", "other")


@dataclass(frozen=True)
class Place:
    """What a scene tells of one of its objects, for a model that reads true size."""

    metres: float
    """In one length of the object's coordinates."""
    lift: float
    """Of its lowest point above the floor, in metres."""
    whole: float
    """The probability that it is one whole object, rather than a fragment or several."""
    votes: tuple[float, ...]
    """The log probability of each of INDOOR_CLASSES or OUTDOOR_CLASSES, judged from it and its surroundings."""

    @property
    def vouched_for(self) -> bool:
        """A user or a file made the object. A split is never certain of its own."""
        return self.whole == 1
