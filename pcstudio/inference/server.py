"""Takes requests off the pipe and runs them, the most urgent first."""

import contextlib
import os
import re
import threading
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any, NoReturn

from pcstudio.errors import PcstudioError
from pcstudio.inference import protocol
from pcstudio.inference.context import Caches, Context
from pcstudio.inference.protocol import Message


class Cancelled(BaseException):
    """Not an Exception, so that a handler's care for one bad file cannot swallow it."""


def explain(error: Exception) -> str:
    """The text that the window shows for a failure."""
    if isinstance(error, PcstudioError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    traceback.print_exception(error)
    return f"Unexpected {type(error).__name__}: {error}"


class Server:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests = requests
        self._replies = replies
        self._caches = Caches()
        self._queue: list[Message] = []
        self._wanted: set[int] = set()
        self._arrival = threading.Condition()
        self._sending = threading.Lock()

    def serve(self) -> NoReturn:
        threading.Thread(target=self._listen, daemon=True).start()
        self._send({"event": "ready"})
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._queue)
            self._run_more_urgent_than(len(protocol.Priority))

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                self._accept(protocol.read(self._requests))
        # The window has gone, however it ended, and nobody is left to want an answer.
        os._exit(0)

    def _accept(self, message: Message) -> None:
        if "cancel" in message:
            self._wanted.discard(message["cancel"])
            return
        self._wanted.add(message["id"])
        if message["threaded"]:
            threading.Thread(target=self._run, args=(message,), daemon=True).start()
            return
        with self._arrival:
            self._queue.append(message)
            self._arrival.notify()

    def _run_more_urgent_than(self, priority: int) -> None:
        while True:
            with self._arrival:
                first = min(self._queue, key=lambda call: call["priority"], default=None)
                if first is None or first["priority"] >= priority:
                    return
                self._queue = [call for call in self._queue if call is not first]
            self._run(first)

    def _run(self, call: Message) -> None:
        number = call["id"]

        def report(value: object = None) -> None:
            if value is not None:
                self._send({"id": number, "event": "progress", "value": value})
            if not call["threaded"]:
                self._run_more_urgent_than(call["priority"])
            if number not in self._wanted:
                raise Cancelled

        if number not in self._wanted:
            return
        self._send({"id": number, "event": "started"})
        try:
            value = _handler(call["handler"])(Context(self._caches, report), **call["arguments"])
            self._send({"id": number, "event": "done", "value": value})
        except Cancelled:
            pass
        except Exception as error:
            self._send({"id": number, "event": "error", "value": explain(error)})
        finally:
            self._wanted.discard(number)

    def _send(self, message: Message) -> None:
        parts = protocol.encode(message)
        with self._sending, contextlib.suppress(BrokenPipeError):
            protocol.write(self._replies, parts)


def _handler(name: str) -> Callable[..., Any]:
    if not re.fullmatch(r"[a-z]\w*\.[a-z]\w*", name):
        raise PcstudioError(f"{name!r} is not a handler's name")
    module, function = name.split(".")
    return getattr(import_module(f"pcstudio.inference.handlers.{module}"), function)
