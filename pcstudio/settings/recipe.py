"""How a network is trained: every setting, and the named recipes that fill them in."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from pcstudio.errors import UsageError
from pcstudio.settings.architecture import Architecture
from pcstudio.settings.base import Settings
from pcstudio.settings.names import ModelName, Turn

RECIPES = ("tuned", "paper", "fine-tune")
Changes = Mapping[str, Any]
"""Values by name, for any field of `Recipe` or of the architecture."""


class Augmentation(Settings):
    """Lengths are in RMS radii of the object, and shares are of the clouds in a batch."""

    points: int = Field(1024, ge=32, le=1024)
    """The most points that the network reads."""
    rotation: Turn = "z"
    """Turn each object about its up axis, or any way."""
    stretch: float = Field(0.0, ge=0, le=1)
    """Scale each axis by up to e to this power, either way."""
    jitter: float = Field(0.0, ge=0, le=0.2)
    """The most noise added to a cloud."""
    warp: float = Field(0.0, ge=0, le=0.5)
    """The most that a slow wave bends a cloud."""
    told_up: float = Field(0.0, ge=0, le=1)
    """Share that the network is told stand upright (moment)."""
    thinned: float = Field(0.0, ge=0, le=1)
    """Share thinned to as few as fewest_points (moment)."""
    sparse_batches: float = Field(0.0, ge=0, le=1)
    """Share of batches thinned as a whole to as few as fewest_points."""
    fewest_points: int = Field(128, ge=32, le=1024)
    """The sparsest that thinning makes a cloud."""
    cut: float = Field(0.0, ge=0, le=1)
    """Share cut by a plane."""
    holed: float = Field(0.0, ge=0, le=1)
    """Share with a ball of points missing."""
    scanned: float = Field(0.0, ge=0, le=1)
    """Share seen through the depth buffers of one or two cameras."""
    room_scanned: float = Field(0.0, ge=0, le=1)
    """Share made to look like part of a room scan: one smooth sheet, with thin, low and hidden parts lost."""
    room_classes: tuple[str, ...] = ()
    """The classes that rooms are furnished with, if not all; the others are room-scanned a quarter as often."""
    floor: float = Field(1 / 3, ge=0, le=1)
    """Share of the scanned clouds that gain a patch of floor."""


class Optimisation(Settings):
    epochs: int = Field(50, ge=1, le=100_000)
    """Passes over the training objects."""
    batch_size: int = Field(32, ge=2, le=4096)
    """Objects a step, over all processes."""
    optimiser: Literal["muon", "adam", "sgd"] = "muon"
    """Muon for matrices with AdamW for the rest; AdamW alone; or SGD with momentum 0.9."""
    learning_rate: float = Field(3e-3, gt=0, allow_inf_nan=False)
    """The highest rate of the schedule."""
    weight_decay: float = Field(0.05, ge=0, le=10)
    """Pull of the weight matrices toward zero."""
    schedule: Literal["cosine", "steps"] = "cosine"
    """A cosine down to final_rate, or × 0.8 every 20 epochs."""
    warm_up: float = Field(0.04, ge=0, lt=1)
    """Share of the run over which the rate rises from zero."""
    final_rate: float = Field(0.0, ge=0, le=1)
    """Where the cosine ends, as a share of the highest rate."""
    weight_averaging: float = Field(0.0, ge=0, le=1)
    """Keep a moving average of the weights over about this share of the run; 0 keeps the weights themselves."""
    teacher_weight: float = Field(2.0, ge=0, le=100)
    """Weight of the teachers' answers against the labels, in a run that has teachers."""
    mixed_precision: bool = True
    """Compute features in 16 bits on CUDA."""
    validation: float = Field(0.1, ge=0, le=0.5)
    """Share of the training objects held out to choose the epoch and to calibrate confidence."""
    pool: int = Field(1024, ge=1024, le=4096)
    """Points kept of each object; with more than the network reads, each epoch draws a new sampling."""


class Recipe(Augmentation, Optimisation):
    """All that decides a run besides its data, its architecture and its seed."""


_SCANS = {"stretch": 0.3, "jitter": 0.02, "told_up": 0.3, "thinned": 0.15, "cut": 0.1, "scanned": 0.15}
_TUNED: dict[ModelName, Changes] = {
    "moment": {"epochs": 50, "batch_size": 128, "learning_rate": 8e-3, "weight_decay": 0.3, **_SCANS},
    "riae": {"epochs": 68, "stretch": 0.1, "jitter": 0.01},
    "dagcn": {"epochs": 66, "stretch": 0.3},
}
_PAPER: dict[ModelName, Changes] = {
    "moment": {**_TUNED["moment"], "epochs": 93},
    "riae": {
        "epochs": 200,
        "batch_size": 16,
        "optimiser": "adam",
        "learning_rate": 1e-4,
        "weight_decay": 0,
        "schedule": "steps",
        "warm_up": 0,
        "chamfer": "sum",
        "reconstruction_weight": 1,
    },
    "dagcn": {
        "epochs": 250,
        "optimiser": "sgd",
        "learning_rate": 0.1,
        "weight_decay": 0,
        "warm_up": 0,
        "final_rate": 0.01,
        "stretch": 0.3,
        "jitter": 0.01,
        "label_smoothing": 0,
    },
}
_TUNED_OBJECTS = 9000
"""The size of data set that the tuned recipes were made on."""
_FEW_OBJECTS = 2000
_MORE_SCANS = {"thinned": 0.4, "cut": 0.35, "holed": 0.2, "scanned": 0.3}
"""Few objects show few ways of being hidden, so moment is shown more of them."""


def plan(architecture: Architecture, recipe: str, objects: int, changes: Changes) -> tuple[Architecture, Recipe]:
    """A named recipe, fitted to the number of training objects, with the user's changes on top."""
    return resolve(architecture, {**named_recipe(architecture.kind, recipe, objects), **changes})


def named_recipe(kind: ModelName, recipe: str, objects: int) -> dict[str, Any]:
    if recipe not in RECIPES:
        raise UsageError(f"the recipe is {recipe!r}; it must be {', '.join(RECIPES)} or a JSON file of settings")
    return dict(_PAPER[kind] if recipe == "paper" else _scaled(kind, objects, recipe))


def resolve(architecture: Architecture, settings: Changes) -> tuple[Architecture, Recipe]:
    values = dict(settings)
    for name, default in (*architecture, *Recipe()):
        if isinstance(default, tuple) and isinstance(text := values.get(name), str):
            values[name] = [part.strip() for part in text.split(",") if part.strip() not in ("", "none")]
    structure = {name: values.pop(name) for name in architecture_fields(architecture) if name in values}
    if unknown := values.keys() - Recipe.model_fields.keys():
        known = ", ".join([*Recipe.model_fields, *architecture_fields(architecture)])
        raise UsageError(f"{architecture.kind} has no setting {min(unknown)!r}; it has {known}")
    try:
        return type(architecture).model_validate(architecture.model_dump() | structure), Recipe.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{first['loc'][0]} is {first['input']!r}: {first['msg'].lower()}") from error


def architecture_fields(architecture: Architecture) -> list[str]:
    return [name for name in type(architecture).model_fields if name != "kind"]


def _scaled(kind: ModelName, objects: int, recipe: str) -> Changes:
    """A small data set gets smaller batches and more epochs, so that it still takes enough steps."""
    tuned = Recipe.model_validate(_TUNED[kind])
    batch_size = min(max(2 ** round(math.log2(max(objects, 1) / 24)), 8), tuned.batch_size)
    epochs = tuned.epochs * (_TUNED_OBJECTS / max(objects, 50)) ** (0.3 if objects > _TUNED_OBJECTS else 0.05)
    share = 0.25 if recipe == "fine-tune" else 1
    return {
        **_TUNED[kind],
        **(_MORE_SCANS if kind == "moment" and objects < _FEW_OBJECTS else {}),
        # Few data sets have their objects all facing one way, even if the starting weights' had.
        **({"heading_weight": 0} if kind == "moment" and recipe == "fine-tune" else {}),
        "batch_size": batch_size,
        "epochs": round(epochs * share),
        "learning_rate": float(f"{tuned.learning_rate * share * math.sqrt(batch_size / tuned.batch_size):.2g}"),
        "validation": round(min(max(500 / max(objects, 1), 0.02), 0.15), 2),
    }


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """`name=value` texts, as `--set` takes them."""
    changes = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set takes name=value, not {assignment!r}")
        changes[name.strip().replace("-", "_")] = value.strip()
    return changes


def read_recipe(path: Path) -> dict[str, Any]:
    """A JSON object of settings, such as a run's recipe.json."""
    try:
        settings = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"the recipe {path} cannot be read: {error}") from error
    if not isinstance(settings, dict):
        raise UsageError(f"the recipe {path} must hold one JSON object of settings")
    return settings
