"""What a job was asked to do: its job.json."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from pcstudio.settings.architecture import Architecture, DagcnSettings, MomentSettings, RiaeSettings
from pcstudio.settings.base import Settings
from pcstudio.settings.card import ModelCard
from pcstudio.settings.names import ModelName
from pcstudio.settings.recipe import Changes, Recipe, named_recipe, resolve

JOB_FILE = "job.json"
RECIPE_FILE = "recipe.json"
CHECKPOINT_FILE = "checkpoint.safetensors"
MODEL_FOLDER = "model"
SAMPLES_FOLDER = "samples"
FORMAT_VERSION = 2
DEMO = "demo"
"""The name of the generated data set, which a few epochs are enough to learn."""

Protocol = Literal["z/z", "z/SO3", "SO3/SO3"]
"""How the training objects were turned / how the test objects are."""
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)
DataUp = Literal["x", "y", "z", "unknown"]
Scored = Literal["test", "train", "all"]


def new_architecture(name: ModelName) -> Architecture:
    kinds: dict[ModelName, type[Architecture]] = {
        "moment": MomentSettings,
        "riae": RiaeSettings,
        "dagcn": DagcnSettings,
    }
    return kinds[name]()


class _Job(Settings):
    format_version: int = FORMAT_VERSION
    dataset: str
    up: DataUp | None = None
    """None takes the data set's own."""
    device: str = "auto"
    seed: int = 0
    command: str = ""
    """The command line that does the same."""


class Start(Settings):
    """The model that is fine-tuned. Its card is kept here, since the model may move while the run is paused."""

    model: str
    card: ModelCard


class TrainingJob(_Job):
    kind: Literal["train"] = "train"
    architecture: Architecture
    start: Start | None = None
    teachers: tuple[str, ...] = ()
    """Models whose answers are learned beside the labels."""
    recipe: str = "tuned"
    changes: dict[str, Any] = Field(default_factory=dict)
    test: bool = False
    """Score the finished model on the test split, once."""

    def plan(self, objects: int, begun: Changes | None = None) -> tuple[Architecture, Recipe]:
        """`begun` holds the settings that the run started with, which then stand in for the named recipe."""
        short = {"epochs": 10} if self.dataset == DEMO and self.recipe == "tuned" else {}
        preset = named_recipe(self.architecture.kind, self.recipe, objects) | short if begun is None else begun
        return resolve(self.architecture, {**preset, **self.changes})


class EvaluationJob(_Job):
    kind: Literal["evaluate"] = "evaluate"
    models: tuple[str, ...]
    protocols: tuple[Protocol, ...] = ()
    """Empty for every protocol that fits how the first model was trained."""
    points: int | None = None
    use_up: bool = False
    robustness: bool = False
    split: Scored | None = None
    """None for the test split or, where there is none, whatever the models did not learn from."""


class StudyJob(_Job):
    kind: Literal["study"] = "study"
    study: str
    recipe: str = "tuned"
    changes: dict[str, Any] = Field(default_factory=dict)


Job = Annotated[TrainingJob | EvaluationJob | StudyJob, Field(discriminator="kind")]
