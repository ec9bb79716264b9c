"""The model card: all that a model folder holds besides its tensors."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from pcstudio.errors import ModelError, UsageError
from pcstudio.settings.architecture import Architecture
from pcstudio.settings.base import Settings
from pcstudio.settings.names import SHIPPED_MODELS, Axis, Turn
from pcstudio.settings.paths import RESOURCES

CARD_FILE = "card.json"
FORMAT_VERSION = 2


class UnknownModelError(ModelError, UsageError):
    """Neither a shipped model's name nor a path that exists."""


class Preparation(Settings):
    method: Literal["even"] = "even"
    """Strays removed, then farthest-point sampling."""
    points: int = Field(1024, ge=32, le=1024)
    """The most points that the network reads."""
    fill_to: int = Field(0, ge=0, le=1024)
    """Sparser clouds are filled in to this many points."""


class Provenance(Settings):
    data: str = ""
    """What the model learned from."""
    terms: str = ""
    """That data's credit and terms of use."""
    objects: int = 0
    """How many objects it learned from."""
    rotation: Turn = "z"
    """How those objects were turned (for riae, those that fitted its SVM)."""
    knows_up: bool = True
    """Whether their up axis was known."""
    command: str = ""
    """What made the model."""


class Score(Settings):
    accuracy: float
    mean_class_accuracy: float
    count: int


class Teaching(Settings):
    backbone: str
    """The model whose embeddings the head reads."""
    size: bool
    """Whether real size counts, so that files must be in the examples' units."""
    cross_validated: float | None = None
    """Class-mean accuracy with each example left out in turn."""


class ModelCard(Settings):
    format_version: int = FORMAT_VERSION
    name: str
    description: str = ""
    architecture: Architecture
    classes: tuple[str, ...] = ()
    """Empty for an auto-encoder that was trained without labels."""
    preparation: Preparation = Preparation()
    up: Axis | None = None
    """The up axis of the files that it learned from, if it relies on one: assumed wherever no other is given."""
    training: Provenance = Provenance()
    teaching: Teaching | None = None
    scores: dict[str, Score] = Field(default_factory=dict)
    """Test results by protocol."""
    checksum: str = Field("", pattern="^[0-9a-f]*$")
    """Names and checks the tensor file; it changes whenever the weights do."""


def model_folder(model: str | Path) -> Path:
    """The folder behind a shipped model's name, a model folder, or a run folder."""
    if isinstance(model, str) and model in SHIPPED_MODELS:
        return RESOURCES / "models" / model
    for folder in (Path(model), Path(model, "model")):
        if (folder / CARD_FILE).is_file():
            return folder
    raise (ModelError if Path(model).exists() else UnknownModelError)(
        f"{model} is not a model: give {', '.join(SHIPPED_MODELS)}, a model folder, or a run that has saved a model"
    )


def require_unused(folder: Path) -> None:
    """A new model goes where it overwrites nothing."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists, and is left as it is: give the model a new folder")


def read_card(model: str | Path) -> ModelCard:
    path = model_folder(model) / CARD_FILE
    try:
        text = path.read_bytes()
        if (version := _Versioned.model_validate_json(text, extra="ignore").format_version) > FORMAT_VERSION:
            raise ModelError(f"{path} has format version {version}, from a newer pcstudio: upgrade to open it")
        return ModelCard.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path} is damaged: {'.'.join(map(str, first['loc']))} {first['msg']}") from error
    except OSError as error:
        raise ModelError(f"{path} cannot be read: {error.strerror}") from error


def model_stamp(model: str) -> str:
    """Tells one version of a model from the next, so that no cached answer outlives the weights that gave it."""
    return hashlib.blake2b(read_card(model).model_dump_json().encode(), digest_size=8).hexdigest()


class _Versioned(Settings):
    format_version: int
