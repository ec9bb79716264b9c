"""The window's end of the inference process: it sends requests, hands back replies, and restarts the process."""

import itertools
import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from subprocess import Popen
from typing import Any

from pcstudio.inference import protocol
from pcstudio.inference.launch import launch, log_path
from pcstudio.inference.messages import Call, Cancel, Priority, Report, Request
from pcstudio.inference.process import Process
from pcstudio.inference.requests import Preload

CRASHED = "The process that reads and classifies stopped twice on this. It may be damaged, or too large for the memory."
_STRIKES = 2
_FAILED_STARTS = 4


@dataclass(eq=False)
class _Pending:
    call: Call
    latest: bool
    on_done: Callable[[Any], object] | None
    on_error: Callable[[str], object] | None
    on_part: Callable[[Any], object] | None
    on_progress: Callable[[int, int], object] | None
    running: bool = False
    strikes: int = 0
    """How often the process died while it ran this."""


class Client:
    """Use it from one thread. Callbacks run inside `pump`, which is due whenever `wake` has been called."""

    def __init__(self) -> None:
        self.wake: Callable[[], None] = lambda: None
        """Called from a reader thread."""
        self.on_error: Callable[[str], object] = logging.getLogger(__name__).error
        """Takes the errors of requests that name no callback of their own."""
        self.device: str | None = None
        """Where the networks run for calls sent from now on; None until that is chosen."""
        self._process: Process | None = None
        self._inbox: deque[Report] = deque()
        self._pending: dict[int, _Pending] = {}
        self._writing: set[int] = set()
        self._numbers = itertools.count()
        self._failed_starts = 0

    @property
    def pid(self) -> int | None:
        """None until the first request starts the process."""
        return self._process.pid if self._process else None

    @property
    def busy(self) -> bool:
        """Whether any reply is still awaited."""
        return bool(self._pending)

    def preload(self, child: Popen[bytes]) -> None:
        """Takes over a process from `launch`, and has it load torch while this one loads Qt."""
        self._process = Process(child, self._receive)
        self.send(Preload())

    def send[R](
        self,
        request: Request[R],
        on_done: Callable[[R], object] | None = None,
        on_error: Callable[[str], object] | None = None,
        *,
        on_part: Callable[[R], object] | None = None,
        on_progress: Callable[[int, int], object] | None = None,
        priority: Priority = Priority.NORMAL,
        latest: bool = False,
        writes: bool = False,
    ) -> int:
        """Gives the call's number. With `latest`, it supersedes the last request of its type that was sent so."""
        if latest:
            self.cancel(type(request))
        call = Call(next(self._numbers), request, int(priority), writes, self.device or "auto")
        self._send(call)
        self._pending[call.number] = _Pending(call, latest, on_done, on_error, on_part, on_progress)
        return call.number

    def awaits(self, *kinds: type[Request[Any]]) -> list[int]:
        """The numbers of the unanswered calls of these types that were sent as the `latest`."""
        return [number for number, one in self._pending.items() if one.latest and isinstance(one.call.request, kinds)]

    def cancel(self, *kinds: type[Request[Any]]) -> None:
        """Withdraws the calls that `awaits` lists."""
        self.withdraw(*self.awaits(*kinds))

    def withdraw(self, *numbers: int) -> None:
        """None of these calls' callbacks runs after this."""
        for number in numbers:
            if self._pending.pop(number, None) and self._process:
                self._process.send(protocol.encode(Cancel(number)))

    def withdraw_all(self) -> None:
        """Leaves the process running, with nothing to do."""
        self.withdraw(*self._pending)

    def pump(self, seconds: float = 0.02) -> None:
        """Runs the callbacks of what has arrived, for at most about this long."""
        deadline = time.monotonic() + seconds
        try:
            while self._inbox and time.monotonic() < deadline:
                self._dispatch(self._inbox.popleft())
        finally:
            if self._inbox:
                self.wake()

    def close(self) -> None:
        """Ends the process: at once, unless that could leave half a file."""
        self.wake = lambda: None
        self._pending.clear()
        if self._process:
            self._process.stop(gently=bool(self._writing))
            self._process = None
        self._inbox.clear()

    def _send(self, call: Call) -> None:
        parts = protocol.encode(call)
        if self._process is None:
            self._failed_starts += 1
            self._process = Process(launch(), self._receive)
        if call.writes:
            self._writing.add(call.number)
        self._process.send(parts)

    def _receive(self, report: Report) -> None:
        self._inbox.append(report)
        self.wake()

    def _dispatch(self, report: Report) -> None:
        if report.kind in ("done", "error"):
            self._writing.discard(report.number)
        if report.kind == "ready":
            self._failed_starts = 0
        elif report.kind == "exit":
            self._restart()
        elif pending := self._pending.get(report.number):
            match report.kind:
                case "started":
                    pending.running = True
                case "progress" if pending.on_progress:
                    pending.on_progress(*report.value)
                case "part" if pending.on_part:
                    pending.on_part(report.value)
                case "error":
                    self._fail(pending, report.value)
                case "done":
                    del self._pending[report.number]
                    if pending.on_done:
                        pending.on_done(report.value)

    def _fail(self, pending: _Pending, text: str) -> None:
        if self._pending.pop(pending.call.number, None):
            (pending.on_error or self.on_error)(text)

    def _restart(self) -> None:
        self._process = None
        unanswered = list(self._pending.values())
        if self._failed_starts >= _FAILED_STARTS:
            self._failed_starts = 0
            for one in unanswered:
                self._fail(one, f"The inference process does not start. Run 'pcstudio doctor', or see {log_path()}")
            return
        # A request that was waiting for a more urgent one to finish is not to blame.
        queued = (one.call.priority for one in unanswered if one.running and not one.call.request.threaded)
        innermost = min(queued, default=None)
        for one in unanswered:
            one.strikes += one.running and (one.call.request.threaded or one.call.priority == innermost)
            one.running = False
            if one.strikes < _STRIKES:
                self._send(one.call)
        for one in unanswered:
            if one.strikes >= _STRIKES:
                self._fail(one, CRASHED)
