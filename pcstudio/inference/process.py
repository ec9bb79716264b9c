"""One life of the inference process, with the threads that keep its pipes from blocking the window."""

import contextlib
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from pcstudio.inference import protocol
from pcstudio.inference.messages import Report
from pcstudio.settings.paths import cache_folder

# -P keeps the working directory off the import path: a folder of scans may hold a numpy.py.
COMMAND = (sys.executable, "-P", "-m", "pcstudio.inference")
_LOG_LIMIT = 1 << 20


def log_path() -> Path:
    """Where the process's own output goes."""
    return cache_folder() / "inference.log"


class Process:
    """`receive` is called on a reader thread with each report, and last with "exit"."""

    def __init__(self, receive: Callable[[Report], None]) -> None:
        log = log_path()
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb" if log.exists() and log.stat().st_size > _LOG_LIMIT else "ab") as errors:
            self._child = subprocess.Popen(
                COMMAND,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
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
