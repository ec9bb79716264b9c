"""What a job was asked to do: its job.json."""

from typing import Any, Literal, get_args

from pydantic import Field

from pcstudio.settings.architecture import Architecture, DagcnSettings, MomentSettings, RiaeSettings
from pcstudio.settings.base import Settings
from pcstudio.settings.names import ModelName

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


class BaseJob(Settings):
    format_version: int = FORMAT_VERSION
    dataset: str
    up: DataUp | None = None
    """None takes the data set's own."""
    device: str = "auto"
    seed: int = 0
    command: str = ""
    """The command line that does the same."""


class EvaluationJob(BaseJob):
    kind: Literal["evaluate"] = "evaluate"
    models: tuple[str, ...]
    protocols: tuple[Protocol, ...] = ()
    """Empty for every protocol that fits how the first model was trained."""
    points: int | None = None
    use_up: bool = False
    robustness: bool = False
    split: Scored | None = None
    """None for the test split or, where there is none, whatever the models did not learn from."""


class StudyJob(BaseJob):
    kind: Literal["study"] = "study"
    study: str
    recipe: str = "tuned"
    changes: dict[str, Any] = Field(default_factory=dict)
