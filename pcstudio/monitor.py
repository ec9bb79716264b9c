"""The line between long work and whoever watches it: events go out, requests come in."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from pcstudio.settings.base import legible
from pcstudio.settings.events import Event, Note, Progress

HaltRequest = Literal["pause", "stop", "cancel"]
"""`stop` ends a training early and keeps its best model."""
REPORT_SECONDS = 0.25


class Halted(Exception):
    """The work gave way to a request."""

    def __init__(self, request: HaltRequest) -> None:
        self.request = request


class Monitor:
    """Passes events on to its listeners; `request` says whether the work should give way."""

    def __init__(self, *listeners: Callable[[Event], None], request: Callable[[], HaltRequest | None] = lambda: None):
        self.listeners = listeners
        self.request = request
        self.failed = 0
        """How many inputs have been reported as unreadable."""

    def emit(self, event: Event) -> None:
        self.failed += getattr(event, "failed", 0)
        for listener in self.listeners:
            listener(event)

    def note(self, text: str, failed: int = 0) -> None:
        """A line for the user. `failed` counts the unreadable inputs that it tells of."""
        self.emit(Note(text=legible(text), failed=failed))

    def check(self) -> None:
        """Gives way to a pause or a cancel. A stop still needs its model finished, so the work goes on."""
        if (request := self.request()) and request != "stop":
            raise Halted(request)

    def track[T](self, stage: str, items: Sequence[T]) -> Iterator[T]:
        """The items, with progress reported and requests heard a few times a second."""
        due = 0.0
        for done, item in enumerate(items):
            if time.monotonic() >= due:
                self.check()
                self.emit(Progress(stage=stage, done=done, total=len(items)))
                due = time.monotonic() + REPORT_SECONDS
            yield item
        if items:
            self.emit(Progress(stage=stage, done=len(items), total=len(items)))
