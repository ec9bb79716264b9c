"""The model card: all that a model folder holds besides its tensors."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from pcstudio.errors import ModelError, UsageError
from pcstudio.models.architecture import Traits
from pcstudio.models.registry import AnyArchitecture
from pcstudio.settings.base import Settings
from pcstudio.settings.names import SHIPPED_MODELS, SignedAxis, Turn
from pcstudio.settings.paths import SHIPPED_FOLDER

CARD_FILE = "card.json"
FORMAT_VERSION = 3


class UnknownModelError(ModelError, UsageError):
    """Neither a shipped model's name nor a path that exists."""


class Preparation(Settings):
    """How a cloud becomes the network's input."""

    method: Literal["even"] = "even"
    """Strays removed, then farthest-point sampling."""
    points: int = Field(1024, ge=32, le=1024)
    """The most points that the network reads."""
    fill_to: int = Field(0, ge=0, le=1024)
    """Sparser clouds are filled in to this many points."""
    normals: bool = False
    """Whether a file's own normals are read. Where it has none they are estimated, as they are otherwise."""


class Provenance(Settings):
    """Where the weights came from."""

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
    """A test result, as fractions of `count` objects."""

    accuracy: float
    mean_class_accuracy: float
    count: int


class Teaching(Settings):
    """What a taught head reads."""

    backbone: str
    """The model whose embeddings the head reads."""
    size: bool
    """Whether real size counts, so that files which state no unit must be in the examples'."""
    in_metres: bool = False
    """Whether a file that states its unit is measured in metres, as from format version 3 on, or else in that unit."""
    cross_validated: float | None = None
    """Class-mean accuracy with each example left out in turn."""


class Corrected(Settings):
    """One round of labels that was added to a model."""

    base: str
    """The model's name before."""
    examples: int
    size: bool
    """Whether real size counts, as for `Teaching`."""
    cross_validated: float | None = None
    """Class-mean accuracy with each example left out in turn."""


class ModelCard(Settings):
    """What a model is, knows and learned from."""

    format_version: int = FORMAT_VERSION
    name: str
    description: str = ""
    architecture: AnyArchitecture
    classes: tuple[str, ...] = ()
    """Empty for an auto-encoder that was trained without labels."""
    preparation: Preparation = Preparation()
    up: SignedAxis | None = None
    """The up axis of the files that it learned from, if it relies on one: assumed wherever no other is given."""
    finds_up: bool = False
    """Whether a cloud with no known up axis is first stood on the direction that `up_predictor_for` predicts."""
    training: Provenance = Provenance()
    teaching: Teaching | None = None
    corrections: tuple[Corrected, ...] = ()
    """In the order that they apply. Each appends its new classes to `classes`."""
    switched_off: tuple[str, ...] = ()
    """Classes that it never answers."""
    scores: dict[str, Score] = Field(default_factory=dict)
    """Test results by protocol."""
    checksum: str = Field("", pattern="^[0-9a-f]*$")
    """Names and checks the tensor file; it changes whenever the weights do."""

    @property
    def traits(self) -> Traits:
        """Those of its architecture."""
        return self.architecture.traits

    @property
    def taught(self) -> bool:
        """Whether a user's examples, and not the network alone, give its answers."""
        return bool(self.teaching or self.corrections)

    @property
    def taught_size(self) -> bool:
        """Whether the real size of those examples counts."""
        return any(step and step.size for step in (self.teaching, *self.corrections))

    @property
    def invariant(self) -> bool:
        """Whether it gives the same answer in any pose."""
        return self.traits.invariant and self.up is None

    @property
    def predicts_up(self) -> bool:
        """Whether it has learned which way is up."""
        return self.traits.predicts_up and self.training.knows_up


def model_folder(model: str | Path) -> Path:
    """The folder behind a shipped model's name, a model folder, or a run folder."""
    if isinstance(model, str) and model in SHIPPED_MODELS:
        return SHIPPED_FOLDER / model
    for folder in (Path(model), Path(model, "model")):
        if (folder / CARD_FILE).is_file():
            return folder
    raise (ModelError if Path(model).exists() else UnknownModelError)(
        f"{model} is not a model: give {', '.join(SHIPPED_MODELS)}, a model folder, or a run that has saved a model"
    )


def require_unused(folder: Path) -> None:
    """A new model goes where it overwrites nothing."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists, and is left as it is: name a new folder")


def read_card(model: str | Path) -> ModelCard:
    """Raises ModelError for a card that is damaged or too new."""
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


def autoencoder_for(model: str) -> str:
    """The model that rebuilds objects and draws their views for this one: itself if it can, else a shipped one."""
    return next(name for name in (model, *SHIPPED_MODELS) if not read_card(name).traits.supervised)


def up_predictor_for(model: str) -> str:
    """The model that finds which way is up for this one: itself if it can, else a shipped one."""
    return next(name for name in (model, *SHIPPED_MODELS) if read_card(name).predicts_up)


def model_stamp(model: str) -> str:
    """Tells one version of a model from the next, so that no cached answer outlives the weights that gave it."""
    return hashlib.blake2b(read_card(model).model_dump_json().encode(), digest_size=8).hexdigest()


class _Versioned(Settings):
    format_version: int
