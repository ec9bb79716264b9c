"""Feeds unanswered objects to the inference process, a few batches at a time."""

import itertools
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any

from pcstudio.inference.client import CRASHED, Priority, Request, Service
from pcstudio.inference.source import stamp_of
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.state import Workspace

BATCH = 32
# The second batch keeps the process at work while the window takes in the first.
_IN_FLIGHT = 2


class Classifier:
    def __init__(self, workspace: Workspace, service: Service, complain: Callable[[str], object]) -> None:
        self.progressed: Signal[[]] = Signal()
        self.switched: Signal[[]] = Signal()
        """It was paused or resumed."""
        self.done = 0
        """Objects finished since the queue was last empty."""
        self.paused = False
        self._workspace = workspace
        self._service = service
        self._complain = complain
        self._waiting: OrderedDict[str, None] = OrderedDict()
        self._batches: dict[Request, set[str]] = {}
        self._suspects: set[str] = set()

    @property
    def remaining(self) -> int:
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
        for request, batch in list(self._batches.items()):
            batch -= withdrawn
            if not batch:
                request.cancel()
                del self._batches[request]
        self._feed()

    def pause(self) -> None:
        self.paused = True
        self.switched.emit()
        for request in list(self._batches):
            request.cancel()
            self._put_back(self._batches.pop(request))
        self._feed()

    def resume(self) -> None:
        self.paused = False
        self.switched.emit()
        self._feed()

    def clear(self) -> None:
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
        entries = [workspace.entries[id] for id in ids]
        objects = [[entry.id, entry.source, workspace.up_of(entry.id), not entry.parent] for entry in entries]

        def received(replies: list[dict[str, Any]]) -> None:
            batch = self._batches[request]
            wanted = [reply for reply in replies if reply["id"] in batch]
            batch.difference_update(reply["id"] for reply in wanted)
            self.done += len(wanted)
            workspace.record(wanted)
            self.progressed.emit()

        def finished(replies: list[dict[str, Any]]) -> None:
            received(replies)
            self._batches.pop(request, None)
            self._feed()

        def failed(text: str) -> None:
            if text == CRASHED and len(ids) == 1:
                finished([{"id": ids[0], "stamp": stamp_of(entries[0].source.path), "error": text}])
                return
            unfinished = self._batches.pop(request)
            self._put_back(unfinished)
            if text == CRASHED:
                # Sent one by one, the file that does it is found and the others are answered.
                self._suspects |= unfinished
                self._feed()
            else:
                self.pause()
                self._complain(text)

        arguments = {"model": workspace.model, "objects": objects}
        request = self._service.request("classify.classify", arguments, finished, failed, received, priority=priority)
        self._batches[request] = set(ids)
