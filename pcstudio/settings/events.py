"""What a job reports as it goes: a line each in its events.jsonl."""

import time
from typing import Annotated, Literal

from pydantic import Field

from pcstudio.settings.base import Settings
from pcstudio.settings.names import SignedAxis

Status = Literal["starting", "queued", "running", "paused", "finished", "stopped", "cancelled", "failed", "interrupted"]
ACTIVE: tuple[Status, ...] = ("starting", "queued", "running")


class State(Settings):
    """The job's status has changed."""

    event: Literal["state"] = "state"
    status: Status
    message: str = ""
    time: float = Field(default_factory=time.time)


class Note(Settings):
    """A line for the log."""

    event: Literal["note"] = "note"
    text: str
    failed: int = 0
    """How many unreadable inputs it tells of."""


class Progress(Settings):
    """Any stage that is not the training itself."""

    event: Literal["progress"] = "progress"
    stage: str
    done: int
    total: int


class Begun(Settings):
    """Training starts, or starts again: whatever was reported past `epoch` has been lost."""

    event: Literal["begun"] = "begun"
    epoch: float
    epochs: int
    device: str
    batch_size: int
    learning_rate: float


class Step(Settings):
    """Means over the steps since the last report."""

    event: Literal["step"] = "step"
    epoch: float
    losses: dict[str, float]
    accuracy: float | None
    learning_rate: float
    objects_per_second: float
    seconds_left: float
    memory: int
    """Bytes in use on the device."""


class Validated(Settings):
    """An epoch's score on the validation objects."""

    event: Literal["validated"] = "validated"
    epoch: int
    accuracy: float
    mean_class_accuracy: float


class ClassCount(Settings):
    """How many objects a class has in each split."""

    name: str
    train: int
    test: int
    sample: str
    """One object, as "split/name"."""


class DataSummary(Settings):
    """What a data set was found to hold."""

    event: Literal["data"] = "data"
    name: str
    layout: str
    up: SignedAxis | None
    train: int
    test: int
    classes: tuple[ClassCount, ...]
    """A data set without labels has one class, with no name."""
    unreadable: tuple[str, ...]
    """A message for each object that was left out."""
    duplicates: tuple[tuple[str, str], ...]
    """Training objects that were left out, each with the test object that it repeats."""
    failed: int = 0
    """How many of those left out could not be read."""

    @property
    def left_out(self) -> list[str]:
        return [*self.unreadable, *(f"{copy} repeats the test object {of}" for copy, of in self.duplicates)]


class Estimate(Settings):
    """A dry run's measure of the whole run."""

    event: Literal["estimate"] = "estimate"
    seconds_per_epoch: float
    epochs: int
    device: str


Event = Annotated[
    State | Note | Progress | Begun | Step | Validated | DataSummary | Estimate, Field(discriminator="event")
]
