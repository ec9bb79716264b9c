"""The window's end of the inference process: it sends requests, hands back replies, and restarts the process."""

import itertools
import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pcstudio.inference import protocol
from pcstudio.inference.process import Process, log_path
from pcstudio.inference.protocol import Priority

__all__ = ["CRASHED", "Priority", "Request", "Service"]

CRASHED = "The process that reads and classifies stopped twice on this. It may be damaged, or too large for the memory."
_STRIKES = 2
_FAILED_STARTS = 4


@dataclass(eq=False)
class Request:
    number: int
    parts: list[bytes]
    key: str | None
    priority: Priority
    threaded: bool
    on_done: Callable[[Any], object] | None
    on_error: Callable[[str], object] | None
    on_progress: Callable[[Any], object] | None
    cancel: Callable[[], None] = field(init=False)
    running: bool = False
    strikes: int = 0
    """How often the process died while it ran this."""


class Service:
    """Use it from one thread. Callbacks run inside `pump`, which is due whenever `wake` has been called."""

    def __init__(self) -> None:
        self.wake: Callable[[], None] = lambda: None
        """Called from a reader thread."""
        self.on_error: Callable[[str], object] = logging.getLogger(__name__).error
        """Takes the errors of requests that name no callback of their own."""
        self._process: Process | None = None
        self._inbox: deque[protocol.Message] = deque()
        self._pending: dict[int, Request] = {}
        self._numbers = itertools.count()
        self._failed_starts = 0

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def start(self) -> Process:
        if self._process is None:
            self._failed_starts += 1
            self._process = Process(self._receive)
        return self._process

    def request(
        self,
        handler: str,
        arguments: dict[str, Any],
        on_done: Callable[[Any], object] | None = None,
        on_error: Callable[[str], object] | None = None,
        on_progress: Callable[[Any], object] | None = None,
        *,
        key: str | None = None,
        priority: Priority = Priority.NORMAL,
        threaded: bool = False,
    ) -> Request:
        """Calls "module.function" of `pcstudio.inference.handlers`. It supersedes any request with the same `key`."""
        if key is not None:
            self.cancel(key)
        number = next(self._numbers)
        call = {"id": number, "handler": handler, "arguments": arguments, "priority": priority, "threaded": threaded}
        request = Request(number, protocol.encode(call), key, priority, threaded, on_done, on_error, on_progress)
        request.cancel = lambda: self._cancel(number)
        self._pending[number] = request
        self.start().send(request.parts)
        return request

    def has(self, key: str) -> bool:
        return any(request.key == key for request in self._pending.values())

    def cancel(self, key: str) -> None:
        for request in [request for request in self._pending.values() if request.key == key]:
            request.cancel()

    def cancel_all(self) -> None:
        for number in list(self._pending):
            self._cancel(number)

    def pump(self, seconds: float = 0.02) -> None:
        deadline = time.monotonic() + seconds
        try:
            while self._inbox and time.monotonic() < deadline:
                self._dispatch(self._inbox.popleft())
        finally:
            if self._inbox:
                self.wake()

    def close(self) -> None:
        self.wake = lambda: None
        self._pending.clear()
        if self._process:
            self._process.stop()
            self._process = None
        self._inbox.clear()

    def _receive(self, message: protocol.Message) -> None:
        self._inbox.append(message)
        self.wake()

    def _cancel(self, number: int) -> None:
        if self._pending.pop(number, None) and self._process:
            self._process.send(protocol.encode({"cancel": number}))

    def _dispatch(self, message: protocol.Message) -> None:
        event = message["event"]
        if event == "ready":
            self._failed_starts = 0
        elif event == "exit":
            self._restart()
        elif request := self._pending.get(message["id"]):
            if event == "started":
                request.running = True
            elif event == "progress":
                if request.on_progress:
                    request.on_progress(message["value"])
            elif event == "error":
                self._fail(request, message["value"])
            else:
                del self._pending[request.number]
                if request.on_done:
                    request.on_done(message["value"])

    def _fail(self, request: Request, text: str) -> None:
        if self._pending.pop(request.number, None):
            (request.on_error or self.on_error)(text)

    def _restart(self) -> None:
        self._process = None
        requests = list(self._pending.values())
        if self._failed_starts >= _FAILED_STARTS:
            self._failed_starts = 0
            for request in requests:
                self._fail(request, f"The inference process does not start. Run 'pcstudio doctor', or see {log_path()}")
            return
        # A request that was waiting for a more urgent one to finish is not to blame.
        innermost = min((each.priority for each in requests if each.running and not each.threaded), default=None)
        for request in requests:
            request.strikes += request.running and (request.threaded or request.priority == innermost)
            request.running = False
            if request.strikes < _STRIKES:
                self.start().send(request.parts)
        for request in requests:
            if request.strikes >= _STRIKES:
                self._fail(request, CRASHED)
