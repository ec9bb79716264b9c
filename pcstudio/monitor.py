"""The line between long work and whoever watches it: events go out, requests come in."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, TypeVar

from pcstudio.settings.events import Event, Note, Progress

HaltRequest = Literal["pause", "stop", "cancel"]
"""`stop` ends a training early and keeps its best model."""
T = TypeVar("T")


class Halted(Exception):
    """The work gave way to a request."""

    def __init__(self, request: HaltRequest) -> None:
        self.request = request


class Monitor:
    def __init__(self, *listeners: Callable[[Event], None], request: Callable[[], HaltRequest | None] = lambda: None):
        self.listeners = listeners
        self.request = request

    def emit(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def note(self, text: str) -> None:
        self.emit(Note(text=text))

    def check(self) -> None:
        """Gives way to a pause or a cancel. A stop still needs its model finished, so the work goes on."""
        if (request := self.request()) and request != "stop":
            raise Halted(request)

    def track(self, stage: str, items: Sequence[T]) -> Iterator[T]:
        """The items, with progress reported and requests heard about twice a second."""
        due = 0.0
        for done, item in enumerate(items):
            if time.monotonic() >= due:
                self.check()
                self.emit(Progress(stage=stage, done=done, total=len(items)))
                due = time.monotonic() + 0.5
            yield item
        if items:
            self.emit(Progress(stage=stage, done=len(items), total=len(items)))
