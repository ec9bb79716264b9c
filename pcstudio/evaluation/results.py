"""What an evaluation or a study found: its result.json, which the reports and the window read."""

import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from pcstudio.settings.base import Settings, StoredPath
from pcstudio.settings.job import FORMAT_VERSION, Protocol
from pcstudio.settings.names import SignedAxis, Turn

RESULT_FILE = "result.json"
REPORT_FILE = "report.html"
SERIES_COLORS = ("#2f7de1", "#e8710a", "#1a9c6b", "#b455d4", "#d9466f", "#8c8c1e")
RIGHT_COLOR, WRONG_COLOR = "#2f7de1", "#e5484d"

Damage = Literal["points", "noise", "occlusion"]
DAMAGE_TITLES: dict[Damage, str] = {
    "points": "Points kept",
    "noise": "Noise, % of the radius",
    "occlusion": "% cut away",
}


class ProtocolScores(Settings):
    """One model under one protocol. Intervals are 95%."""

    accuracy: float
    accuracy_interval: tuple[float, float]
    mean_class_accuracy: float
    mean_class_interval: tuple[float, float]
    count: int
    predictions: tuple[int, ...]
    """For each object, an index into the evaluation's classes."""
    confidences: tuple[float, ...]


class Curve(Settings):
    """Accuracy at each level of one kind of damage."""

    damage: Damage
    levels: tuple[float, ...]
    accuracies: tuple[float, ...]
    protocol: Protocol
    count: int


class Mistake(Settings):
    """A misclassified object, with its picture."""

    key: str
    label: str
    answer: str
    confidence: float
    picture: str = Field(repr=False)
    """A PNG file, in base 64."""


class ModelResult(Settings):
    """One model's part of an evaluation."""

    model: StoredPath
    """Its name or folder."""
    name: str
    trained_with: Turn
    """How the objects were turned that the model, or riae's SVM, learned from."""
    outcomes: dict[Protocol, ProtocolScores]
    curves: tuple[Curve, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    """Some of those under the first protocol."""


class Evaluation(Settings):
    """Every model's answer for every object."""

    format_version: int = FORMAT_VERSION
    dataset: StoredPath
    name: str
    up: SignedAxis | None
    command: str
    notes: tuple[str, ...]
    classes: tuple[str, ...]
    """Those of the scored objects, then the others that a model answered."""
    objects: tuple[str, ...]
    """Each as "split/name"."""
    labels: tuple[int, ...]
    models: tuple[ModelResult, ...]


class Mean(NamedTuple):
    """Over seeds."""

    mean: float
    standard_error: float | None
    """None from one seed."""

    @classmethod
    def of(cls, values: Sequence[float]) -> "Mean":
        """From at least one value."""
        return cls(statistics.fmean(values), statistics.stdev(values) / math.sqrt(len(values)) if values[1:] else None)


class StudyRow(Settings):
    """One variant, beside its published accuracy in percent."""

    title: str
    run: str = Field("", pattern=r"^[\w-]*$")
    """The folder of its first run, inside the study's."""
    published: float | None
    published_mean_class: float | None
    outcome: ProtocolScores | None
    """Of the first seed; None until it has been run."""
    repeated: tuple[ProtocolScores, ...] = ()
    """Of the later seeds."""

    @property
    def outcomes(self) -> tuple[ProtocolScores, ...]:
        """Of each seed that has been run."""
        return (self.outcome, *self.repeated) if self.outcome else ()

    @property
    def accuracy(self) -> Mean | None:
        """None until it has been run."""
        return Mean.of([one.accuracy for one in self.outcomes]) if self.outcome else None

    @property
    def mean_class_accuracy(self) -> Mean | None:
        """None until it has been run."""
        return Mean.of([one.mean_class_accuracy for one in self.outcomes]) if self.outcome else None


class StudyResult(Settings):
    """A row a variant."""

    format_version: int = FORMAT_VERSION
    title: str
    dataset: str
    protocol: Protocol
    published_on: str
    command: str
    notes: tuple[str, ...]
    rows: tuple[StudyRow, ...]
    repeats: int = 1

    @property
    def caption(self) -> str:
        return f"Run on {self.dataset} under {self.protocol}. Published: {self.published_on}."
