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


def duration(seconds: float) -> str:
    """In the largest unit that suits it."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"


def describe(event: Event) -> str:
    """The event as lines of a log; empty for those that only move a bar or a curve."""
    match event:
        case Note():
            return event.text
        case State() if event.status != "running":
            return ": ".join(filter(None, (event.status.capitalize(), event.message)))
        case Begun():
            return f"Training on {event.device} from epoch {event.epoch:.4g} to {event.epochs}"
        case Estimate():
            return (
                f"About {duration(event.epochs * event.seconds_per_epoch)} for {event.epochs} epochs on {event.device}"
            )
        case DataSummary():
            classes = f"{len(event.classes)} classes" if any(row.name for row in event.classes) else "no labels"
            lines = [f"{event.name}: {event.train} training and {event.test} test objects, {classes}"]
            lines[0] += f", {event.up} up" if event.up else ", up unknown"
            problems = event.left_out
            lines += [f"Left out: {problem}" for problem in problems[:10]]
            return "\n".join(lines + [f"Left out: {len(problems) - 10} more"] * (len(problems) > 10))
    return ""
