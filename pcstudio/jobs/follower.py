"""Following a job from outside, by reading what its worker appends."""

import time
from contextlib import suppress

from pydantic import ValidationError

from pcstudio.evaluation.history import History
from pcstudio.jobs.folder import JobFolder, adapter
from pcstudio.settings.events import ACTIVE, Begun, Event, Progress, State, Status, Step

START_UP = 60
"""Seconds that a launched worker has to take its lock."""


class Follower(History):
    """A job's status and curves as of the last `poll`."""

    def __init__(self, folder: JobFolder) -> None:
        super().__init__()
        self.folder = folder
        self.status: Status = "interrupted"
        self.state = State(status="interrupted")
        """The last that the worker said; `status` also knows whether it is still there."""
        self.progress: Progress | None = None
        self.started = 0.0
        """When it was first launched."""
        self._offset = 0
        self.poll()

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def epoch(self) -> float:
        return self.steps[-1].epoch if self.steps else 0

    def poll(self) -> bool:
        """Reads what is new, and says whether there was any."""
        before = self.status, self._offset
        self._read()
        starting = self.state.status == "starting" and time.time() - self.state.time < START_UP
        gone = self.state.status in ACTIVE and not starting and not self.folder.alive()
        # A worker that ended a moment ago has left its last word.
        self.status = "interrupted" if gone and not self._read() else self.state.status
        return before != (self.status, self._offset)

    def _read(self) -> bool:
        try:
            with self.folder.events.open("rb") as file:
                file.seek(self._offset)
                lines, newline, _ = file.read().rpartition(b"\n")
        except OSError:
            return False
        self._offset += len(lines + newline)
        for line in lines.splitlines():
            with suppress(ValidationError):
                self._apply(adapter(Event).validate_json(line))
        return bool(newline)

    def _apply(self, event: Event) -> None:
        match event:
            case State():
                self.state, self.progress = event, None
                self.started = self.started or event.time
            case Progress():
                self.progress = event
            case Begun() | Step():
                self.progress = None
        self.record(event)
