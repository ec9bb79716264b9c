"""Small vocabularies, importable at no cost."""

from typing import Literal, get_args

from pcstudio.settings.paths import SHIPPED_FOLDER

Axis = Literal["x", "y", "z"]
SignedAxis = Literal["x", "y", "z", "-x", "-y", "-z"]
DataUp = Literal[SignedAxis, "unknown"]
Unit = Literal["m", "cm", "mm", "ft"]
"""What a user may say of files that state no unit."""
Turn = Literal["none", "z", "SO3"]
View = Literal["top", "side", "front"]

AXES: tuple[Axis, ...] = get_args(Axis)
SIGNED_AXES: tuple[SignedAxis, ...] = get_args(SignedAxis)
UNITS: tuple[Unit, ...] = get_args(Unit)
VIEWS: tuple[View, ...] = get_args(View)

DEFAULT_MODEL = "moment"
OUTDOOR_MODEL = "outdoor"
ROOM_MODEL = "indoor"
NOT_AN_OBJECT = "not an object"
"""The class of a scene's scraps, which a user teaches by discarding some. Exports leave it out."""
SHIPPED_MODELS = (
    DEFAULT_MODEL,
    *sorted({card.parent.name for card in SHIPPED_FOLDER.glob("*/card.json")} - {DEFAULT_MODEL}),
)
