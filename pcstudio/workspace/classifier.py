"""Feeds unanswered objects to the inference process, a few batches at a time."""

import itertools
from collections import OrderedDict
from collections.abc import Callable, Iterable

from pcstudio.inference.client import CRASHED, Client
from pcstudio.inference.messages import Priority
from pcstudio.inference.replies import RowReading
from pcstudio.inference.requests import Classify
from pcstudio.inference.source import stamp_of
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.state import Workspace

BATCH = 32
# The second batch keeps the process at work while the window takes in the first.
_IN_FLIGHT = 2


class Classifier:
    """The queue. A batch that crashes the process is retried one object at a time."""

    def __init__(self, workspace: Workspace, client: Client, complain: Callable[[str], object]) -> None:
        self.progressed: Signal[[]] = Signal()
        self.switched: Signal[[]] = Signal()
        """It was paused or resumed."""
        self.done = 0
        """Objects finished since the queue was last empty."""
        self.paused = False
        self._workspace = workspace
        self._client = client
        self._complain = complain
        self._waiting: OrderedDict[str, None] = OrderedDict()
        self._batches: dict[int, set[str]] = {}
        self._suspects: set[str] = set()

    @property
    def remaining(self) -> int:
        """Objects that are waiting or under way."""
        return len(self._waiting) + sum(map(len, self._batches.values()))

    def enqueue(self, ids: Iterable[str]) -> None:
        """After a pause, these go ahead and the older ones with them."""
        entries, sent = self._workspace.entries, set().union(*self._batches.values())
        for id in ids:
            if not (entries[id].error or entries[id].missing or id in sent or self._workspace.is_answered(id)):
                self._waiting[id] = None
                self.paused = False
        self._feed()

    def hurry(self, id: str) -> None:
        """The object on screen goes first, even while the rest is paused."""
        if id in self._waiting:
            del self._waiting[id]
            self._send([id], Priority.URGENT)

    def withdraw(self, ids: Iterable[str]) -> None:
        """Replies that are on their way for these objects will be ignored."""
        withdrawn = set(ids)
        for id in withdrawn:
            self._waiting.pop(id, None)
        for call, batch in list(self._batches.items()):
            batch -= withdrawn
            if not batch:
                self._client.withdraw(call)
                del self._batches[call]
        self._feed()

    def pause(self) -> None:
        """Batches that are under way go back to the queue's front."""
        self.paused = True
        self.switched.emit()
        for call in list(self._batches):
            self._client.withdraw(call)
            self._put_back(self._batches.pop(call))
        self._feed()

    def resume(self) -> None:
        """Carries on after `pause`."""
        self.paused = False
        self.switched.emit()
        self._feed()

    def clear(self) -> None:
        """Empties the queue, and ignores the replies that are on their way."""
        self._waiting.clear()
        self.withdraw(set().union(*self._batches.values()))

    def _put_back(self, ids: Iterable[str]) -> None:
        for id in ids:
            self._waiting[id] = None
            self._waiting.move_to_end(id, last=False)

    def _feed(self) -> None:
        while self._waiting and not self.paused and len(self._batches) < _IN_FLIGHT:
            ids = list(itertools.islice(self._waiting, BATCH))
            if ids[0] in self._suspects:
                del ids[1:]
            for id in ids:
                del self._waiting[id]
            self._send(ids, Priority.BULK if self._batches or len(ids) > 1 or self._suspects else Priority.URGENT)
        if not self.remaining:
            self.done, self.paused = 0, False
            self._suspects.clear()
        self.progressed.emit()

    def _send(self, ids: list[str], priority: Priority) -> None:
        workspace = self._workspace
        rows = [workspace.row(id) for id in ids]

        def received(readings: list[RowReading]) -> None:
            batch = self._batches[call]
            wanted = [reading for reading in readings if reading.id in batch]
            batch.difference_update(reading.id for reading in wanted)
            self.done += len(wanted)
            workspace.record(wanted)
            self.progressed.emit()

        def finished(readings: list[RowReading]) -> None:
            received(readings)
            self._batches.pop(call, None)
            self._feed()

        def failed(text: str) -> None:
            if text == CRASHED and len(ids) == 1:
                finished([RowReading(ids[0], stamp_of(rows[0].source.path), text)])
                return
            unfinished = self._batches.pop(call)
            self._put_back(unfinished)
            if text == CRASHED:
                # Sent one by one, the file that does it is found and the others are answered.
                self._suspects |= unfinished
                self._feed()
            else:
                self.pause()
                self._complain(text)

        call = self._client.send(Classify(rows), finished, failed, on_part=received, priority=priority)
        self._batches[call] = set(ids)
