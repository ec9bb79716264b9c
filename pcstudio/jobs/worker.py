"""The worker's side of a job folder: holding it, recording what happens, and saying how the job ended."""

import errno
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from pcstudio.errors import PcstudioError, is_out_of_memory
from pcstudio.jobs.folder import JobFolder
from pcstudio.jobs.log import describe
from pcstudio.monitor import Halted, HaltRequest, Monitor
from pcstudio.settings.base import legible
from pcstudio.settings.events import Event, State, Status
from pcstudio.settings.job import CHECKPOINT_FILE


def work(folder: JobFolder, task: Callable[[Monitor], Status], watcher: Monitor) -> Status:
    """Runs the task as this folder's job. `watcher` hears every event, and its requests count too."""

    def record(event: Event) -> None:
        folder.append(event)
        if line := describe(event):
            with folder.log.open("a", encoding="utf-8", errors="replace") as log:
                log.write(f"{time.strftime('%H:%M:%S')}  {line}\n")

    def end(status: Status, message: str = "") -> Status:
        # On a full disk nothing more can be said; the lock going free shows that the job has ended.
        with suppress(OSError):
            folder.ask(None)
            record(State(status=status, message=legible(message)))
            # Only now, or a crash just before the end would have the run start again.
            if status == "finished":
                (folder.path / CHECKPOINT_FILE).unlink(missing_ok=True)
        return status

    monitor = Monitor(record, watcher.emit, request=lambda: watcher.request() or folder.asked())
    lock = FileLock(folder.lock, timeout=2)
    try:
        lock.acquire()
    except Timeout:
        raise PcstudioError(f"{folder.path} is already running") from None
    except OSError as error:
        raise PcstudioError(f"{folder.path} cannot be written to: {error.strerror}") from error
    try:
        monitor.emit(State(status="running"))
        return end(task(monitor))
    except Halted as halt:
        return end("paused" if halt.request == "pause" else "cancelled")
    except Exception as error:
        message = explain(error)
        end("failed", message or f"{type(error).__name__}: {error}")
        if message is None:
            raise
        raise (type(error) if isinstance(error, PcstudioError) else PcstudioError)(message) from error
    finally:
        lock.release()


def explain(error: BaseException) -> str | None:
    """What the user can change, or None for a fault of ours."""
    text = str(error)
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "No space left on device" in text:
        return "the disk is full: free some space, then resume; the last checkpoint is intact"
    if isinstance(error, PcstudioError):
        return text
    if is_out_of_memory(error):
        return "out of memory: resume with a smaller batch size (--set batch_size=8), or on another device"
    if isinstance(error, OSError):
        return f"{error.filename or 'a file'} cannot be used: {error.strerror or error}; mend that, then resume"
    return None


@contextmanager
def pause_on_interrupt() -> Iterator[Callable[[], HaltRequest | None]]:
    """Ctrl+C or a polite kill asks for a pause, which loses nothing; a second one ends the process at once."""
    heard: list[HaltRequest] = []

    def hear(number: int, _: object) -> None:
        heard.append("pause")
        signal.signal(number, signal.SIG_DFL)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, hear) for number in numbers}
    try:
        yield lambda: heard[0] if heard else None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
