"""A run's curves, as its events give them."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from pcstudio.evaluation.results import StudyResult
from pcstudio.settings.events import Begun, Event, Step, Validated
from pcstudio.settings.job import EVENTS_FILE


class History:
    """The steps and validations that still stand."""

    def __init__(self) -> None:
        self.begun: Begun | None = None
        self.steps: list[Step] = []
        self.validations: list[Validated] = []

    def record(self, event: Event) -> None:
        """A run that begins again has lost what it reported since its checkpoint."""
        match event:
            case Begun():
                self.begun = event
                self.steps = [step for step in self.steps if step.epoch <= event.epoch]
                self.validations = [score for score in self.validations if score.epoch <= event.epoch]
            case Step():
                self.steps.append(event)
            case Validated():
                self.validations.append(event)


def read_history(run: Path) -> History:
    """Empty for a folder that is no run."""
    history = History()
    with suppress(OSError):
        lines, adapter = (run / EVENTS_FILE).read_bytes().splitlines(), TypeAdapter[Event](Event)
        for line in lines:
            with suppress(ValidationError):
                history.record(adapter.validate_json(line))
    return history


def study_histories(study: StudyResult, folder: Path) -> list[tuple[str, History]]:
    """Of each variant's first run."""
    return [
        (run, read_history(folder / run)) for run in dict.fromkeys(row.run for row in study.rows if row.outcome) if run
    ]
