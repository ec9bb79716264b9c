"""Showing a task's progress, in a terminal or a notebook."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from pcstudio.jobs.log import describe, duration
from pcstudio.monitor import Monitor
from pcstudio.settings.events import Begun, Event, Progress, State, Step

type ShowProgress = bool | Monitor
"""Whether to show bars and notes on standard error, or a monitor that takes the events instead."""


class ProgressBars:
    """A listener that keeps a bar for the training and one for any other stage, and prints the notes."""

    def __init__(self) -> None:
        self._bars: dict[str, Any] = {}
        self._visible = bool(sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules

    def __call__(self, event: Event) -> None:
        match event:
            case Progress() if not event.done or event.done == event.total:
                self._start("stage", event.stage, event.total if event.done < event.total else 0)
            case Progress():
                self._advance("stage", event.done)
            case Begun():
                self._start("training", "Training", event.epochs, bar_format="{l_bar}{bar}|{postfix}")
            case Step():
                pace = f"{event.objects_per_second:.0f} objects/s, {duration(event.seconds_left)} left"
                self._advance("training", event.epoch, f"loss {event.losses['total']:.3f}, {pace}")
        # How a job ended is for the caller to say.
        if (line := describe(event)) and not (isinstance(event, State) and event.status != "queued"):
            next((bar.write for bar in self._bars.values()), print)(line, file=sys.stderr)

    def close(self) -> None:
        """Takes the bars away."""
        while self._bars:
            self._bars.popitem()[1].close()

    def _start(self, name: str, title: str, total: int, **style: Any) -> None:
        if name in self._bars:
            self._bars.pop(name).close()
        if total > 1 and self._visible:
            from tqdm.auto import tqdm

            self._bars[name] = tqdm(desc=title, total=total, leave=False, unit="", **style)

    def _advance(self, name: str, done: float, detail: str = "") -> None:
        if name in self._bars:
            bar = self._bars[name]
            bar.set_postfix_str(detail, refresh=False)
            bar.update(min(done, bar.total) - bar.n)


@contextmanager
def monitoring(progress: ShowProgress) -> Iterator[Monitor]:
    """The given monitor, or a new one, which ends with a warning if inputs were left out."""
    if isinstance(progress, Monitor):
        yield progress
        return
    with closing(ProgressBars()) as bars:
        monitor = Monitor(bars) if progress else Monitor()
        yield monitor
    if monitor.failed:
        warnings.warn(f"{monitor.failed:,} of the objects could not be read, and were left out", stacklevel=4)
