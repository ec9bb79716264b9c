"""What a job was asked to do: its job.json."""

from typing import Any, Literal, get_args

from pydantic import Field

from pcstudio.settings.base import Settings, StoredPath
from pcstudio.settings.names import DataUp, Unit

JOB_FILE = "job.json"
EVENTS_FILE = "events.jsonl"
RECIPE_FILE = "recipe.json"
CHECKPOINT_FILE = "checkpoint.safetensors"
MODEL_FOLDER = "model"
SAMPLES_FOLDER = "samples"
FORMAT_VERSION = 3
DEMO = "demo"
"""The name of the generated data set, which a few epochs are enough to learn."""

Protocol = Literal["z/z", "z/SO3", "SO3/SO3", "none/none"]
"""How the training objects were turned / how the test objects are."""
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)
Scored = Literal["test", "train", "all"]


class BaseJob(Settings):
    """What every kind of job has."""

    format_version: int = FORMAT_VERSION
    dataset: StoredPath
    up: DataUp | None = None
    """None takes the data set's own."""
    units: Unit | None = None
    """Of files that state none."""
    classes: tuple[StoredPath, ...] = ()
    """Those of the data set's classes that count; empty for all."""
    per_class: int | None = None
    """The most objects of a class in each split."""
    device: str = "auto"
    seed: int = 0
    command: str = ""
    """The command line that does the same."""

    def shared(self) -> dict[str, Any]:
        """The data and the device, for a job that is part of this one."""
        return self.model_dump(include={"dataset", "up", "units", "classes", "per_class", "device"})


class EvaluationJob(BaseJob):
    """Scoring one or more models on the same objects."""

    kind: Literal["evaluate"] = "evaluate"
    models: tuple[StoredPath, ...]
    protocols: tuple[Protocol, ...] = ()
    """Empty for every protocol that fits how the first model was trained."""
    points: int | None = None
    use_up: bool = False
    robustness: bool = False
    split: Scored | None = None
    """None for the test split or, where there is none, whatever the models did not learn from."""


class StudyJob(BaseJob):
    """Training and scoring each variant of an ablation or a sweep."""

    kind: Literal["study"] = "study"
    study: str
    recipe: str = "tuned"
    changes: dict[str, Any] = Field(default_factory=dict)
    repeats: int = 1
    """Runs of each variant, with seeds that count up from `seed`."""
    tensorboard: bool = False
