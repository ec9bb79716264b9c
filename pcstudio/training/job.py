"""What a training run was asked to do."""

from typing import Any, Literal

from pydantic import Field

from pcstudio.models.architecture import Architecture
from pcstudio.models.card import ModelCard
from pcstudio.models.registry import AnyArchitecture
from pcstudio.settings.base import Settings, StoredPath
from pcstudio.settings.job import DEMO, BaseJob
from pcstudio.settings.recipe import Changes, Recipe
from pcstudio.training.recipes import named_recipe, resolve


class Start(Settings):
    """The model that is fine-tuned. Its card is kept here, since the model may move while the run is paused."""

    model: StoredPath
    card: ModelCard


class TrainingJob(BaseJob):
    """Training one network, from scratch or from another model's weights."""

    kind: Literal["train"] = "train"
    architecture: AnyArchitecture
    start: Start | None = None
    teachers: tuple[StoredPath, ...] = ()
    """Models whose answers are learned beside the labels."""
    recipe: str = "tuned"
    changes: dict[str, Any] = Field(default_factory=dict)
    test: bool = False
    """Score the finished model on the test split, once."""
    tensorboard: bool = False
    """Also write the curves as TensorBoard events."""

    def plan(self, objects: int, begun: Changes | None = None) -> tuple[Architecture, Recipe]:
        """`begun` holds the settings that the run started with, which then stand in for the named recipe."""
        short = {"epochs": 10} if self.dataset == DEMO and self.recipe == "tuned" else {}
        preset = named_recipe(self.architecture, self.recipe, objects) | short if begun is None else begun
        return resolve(self.architecture, {**preset, **self.changes})
