"""How a network is trained: every setting, and reading them from text."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from pcstudio.errors import UsageError
from pcstudio.settings.base import Settings
from pcstudio.settings.names import Turn

Changes = Mapping[str, Any]
"""Values by name, for any field of `Recipe` or of the architecture."""


class Augmentation(Settings):
    """Lengths are in RMS radii of the object, and shares are of the clouds in a batch."""

    points: int = Field(1024, ge=32, le=1024)
    """The most points that the network reads."""
    rotation: Turn = "z"
    """Leave each object as it is stored, or turn it about its up axis, or any way."""
    stretch: float = Field(0.0, ge=0, le=1)
    """Scale each axis by up to e to this power, either way."""
    jitter: float = Field(0.0, ge=0, le=0.2)
    """The most noise added to a cloud."""
    warp: float = Field(0.0, ge=0, le=0.5)
    """The most that a slow wave bends a cloud."""
    told_up: float = Field(0.0, ge=0, le=1)
    """Share for which the network is given the up direction, if it can use one."""
    file_normals: float = Field(0.0, ge=0, le=1)
    """Share given the data set's own normals, if the network can use them; the rest teach it to cope without."""
    thinned: float = Field(0.0, ge=0, le=1)
    """Share thinned to as few as fewest_points, if the network takes padding."""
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
    """How the weights are fitted."""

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


GROUPS = {
    "Optimisation": ("epochs", "batch_size", "optimiser", "learning_rate", "weight_decay", "mixed_precision"),
    "Schedule": ("schedule", "warm_up", "final_rate", "weight_averaging"),
    "Data": ("points", "pool", "validation", "file_normals", "told_up", "teacher_weight"),
    "Pose and shape": ("rotation", "stretch", "jitter", "warp"),
    "Sparse clouds": ("thinned", "sparse_batches", "fewest_points"),
    "Hidden parts": ("cut", "holed", "scanned", "floor", "room_scanned", "room_classes"),
}
"""The fields of `Recipe` under the headings that a form gives them."""


def setting_title(name: str) -> str:
    """As a form or a table heads it."""
    return name.replace("_", " ").capitalize()


def setting_text(value: object) -> str:
    """As `--set` would take it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple | list):
        return ",".join(map(str, value)) or "none"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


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
