"""Small vocabularies, importable at no cost."""

from typing import Literal, get_args

Axis = Literal["x", "y", "z"]
SignedAxis = Literal["x", "y", "z", "-x", "-y", "-z"]
Unit = Literal["m", "cm", "mm", "ft"]
ModelName = Literal["moment", "riae", "dagcn"]
Turn = Literal["z", "SO3"]
View = Literal["top", "side", "front"]

AXES: tuple[Axis, ...] = get_args(Axis)
SHIPPED_MODELS: tuple[ModelName, ...] = get_args(ModelName)
DEFAULT_MODEL: ModelName = "moment"
VIEWS: tuple[View, ...] = get_args(View)
