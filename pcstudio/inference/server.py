"""Takes requests off the pipe and runs them, the most urgent first."""

import contextlib
import os
import threading
from collections.abc import Generator
from importlib import import_module
from typing import IO, NoReturn

from pcstudio.inference import protocol
from pcstudio.inference.context import Caches, Context, explain
from pcstudio.inference.messages import Call, Cancel, Priority, Report


class Cancelled(BaseException):
    """Not an Exception, so that a handler's care for one bad file cannot swallow it."""


class Server:
    """The inference process's main loop, on these two pipes."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests = requests
        self._replies = replies
        self._caches = Caches()
        self._queue: list[Call] = []
        self._wanted: set[int] = set()
        self._writers: list[threading.Thread] = []
        self._arrival = threading.Condition()
        self._sending = threading.Lock()

    def serve(self) -> NoReturn:
        """Exits the process once the requests' pipe closes."""
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(Report("ready"))
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._queue)
            self._run_more_urgent_than(len(Priority))

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                self._accept(protocol.read(self._requests))
        # The window has gone, however it ended. A writer stops after the file that it is at, and leaves no draft.
        self._wanted.clear()
        for writer in self._writers:
            writer.join()
        os._exit(0)

    def _accept(self, call: Call | Cancel) -> None:
        if isinstance(call, Cancel):
            self._wanted.discard(call.number)
            return
        self._wanted.add(call.number)
        if call.request.threaded:
            (thread := threading.Thread(target=self._run, args=(call,), daemon=True)).start()
            self._writers += [thread] * call.writes
            return
        with self._arrival:
            self._queue.append(call)
            self._arrival.notify()

    def _run_more_urgent_than(self, priority: int) -> None:
        while True:
            with self._arrival:
                first = min(self._queue, key=lambda call: call.priority, default=None)
                if first is None or first.priority >= priority:
                    return
                self._queue.remove(first)
            self._run(first)

    def _run(self, call: Call) -> None:
        number, request = call.number, call.request

        def check() -> None:
            if not request.threaded:
                self._run_more_urgent_than(call.priority)
            if number not in self._wanted:
                raise Cancelled

        if number not in self._wanted:
            return
        self._send(Report("started", number))
        try:
            import_module(f"pcstudio.inference.handlers.{request.module}")
            context = Context(
                self._caches, check, lambda *step: self._send(Report("progress", number, step)), call.device
            )
            reply = type(request).handle(request, context)
            while isinstance(parts := reply, Generator):
                try:
                    self._send(Report("part", number, next(parts)))
                    check()
                except StopIteration as end:
                    reply = end.value
            self._send(Report("done", number, reply))
        except Cancelled:
            pass
        except Exception as error:
            self._send(Report("error", number, explain(error)))
        finally:
            self._wanted.discard(number)

    def _send(self, report: Report) -> None:
        parts = protocol.encode(report)
        with self._sending, contextlib.suppress(OSError):
            protocol.write(self._replies, parts)
