"""One life of the inference process, with the threads that keep its pipes from blocking the window."""

import contextlib
import subprocess
import threading
from collections.abc import Callable
from queue import SimpleQueue

from pcstudio.inference import protocol
from pcstudio.inference.messages import Report


class Process:
    """`receive` is called on a reader thread with each report, and last with "exit"."""

    def __init__(self, child: subprocess.Popen[bytes], receive: Callable[[Report], None]) -> None:
        self._child = child
        self.pid = self._child.pid
        self._receive = receive
        self._outbox: SimpleQueue[list[bytes] | None] = SimpleQueue()
        self._threads = [threading.Thread(target=loop, daemon=True) for loop in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    def send(self, parts: list[bytes]) -> None:
        """Never blocks."""
        self._outbox.put(parts)

    def stop(self, gently: bool) -> None:
        """A gentle stop closes the pipe, and leaves the process to exit once it has tidied up."""
        if gently:
            self._outbox.put(None)
        else:
            self._child.kill()
        for thread in self._threads:
            thread.join(timeout=5)

    def _write(self) -> None:
        assert self._child.stdin
        with contextlib.suppress(OSError), self._child.stdin as pipe:
            while (parts := self._outbox.get()) is not None:
                protocol.write(pipe, parts)

    def _read(self) -> None:
        assert self._child.stdout
        with contextlib.suppress(EOFError, OSError, ValueError), self._child.stdout as pipe:
            while True:
                self._receive(protocol.read(pipe))
        self._outbox.put(None)
        self._child.kill()
        self._child.wait()
        self._receive(Report("exit"))
