"""Taking turns on a device: first come, first served, with no process in charge."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pcstudio.formats.output import safe_name
from pcstudio.jobs.folder import is_held
from pcstudio.monitor import Monitor
from pcstudio.settings.events import State
from pcstudio.settings.paths import data_folder


@contextmanager
def turn_on(device: str, monitor: Monitor) -> Iterator[None]:
    """Waits for every job that asked earlier. A job that died holds up no one."""
    folder = data_folder() / "queue" / safe_name(device)
    folder.mkdir(parents=True, exist_ok=True)
    ticket = folder / f"{time.time_ns():020}-{os.getpid()}.ticket"
    device_lock = FileLock(folder / "device.lock", blocking=False)
    with FileLock(ticket):
        if not _take(device_lock, ticket):
            monitor.emit(State(status="queued", message=f"Waiting for another job on {device}"))
            while not _take(device_lock, ticket):
                monitor.check()
                time.sleep(0.2)
            monitor.emit(State(status="running"))
    try:
        _discard(ticket)
        yield
    finally:
        device_lock.release()


def _take(device_lock: FileLock, ticket: Path) -> bool:
    for earlier in (other for other in ticket.parent.glob("*.ticket") if other.name < ticket.name):
        if is_held(earlier):
            return False
        _discard(earlier)
    with suppress(Timeout):
        device_lock.acquire()
    return device_lock.is_locked


def _discard(ticket: Path) -> None:
    with suppress(OSError):
        ticket.unlink()
