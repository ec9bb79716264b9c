"""Asking `pcstudio train --dry-run` what a data set holds and how long a run would take."""

from contextlib import suppress

from pydantic import ValidationError
from PySide6.QtCore import QObject, QProcess, Signal

from pcstudio.jobs.folder import adapter
from pcstudio.settings.events import Event
from pcstudio.system import PYTHON


class DryRun(QObject):
    """One child process at a time. `heard` carries its events, and `failed` its last line."""

    heard = Signal(object)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process: QProcess | None = None

    def start(self, arguments: list[str]) -> None:
        self.cancel()
        self._process = QProcess(self)
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self._finished)
        self._process.start(PYTHON, ["-P", "-m", "pcstudio", *arguments, "--dry-run", "--json"])

    def cancel(self) -> bool:
        """Says whether there was anything to cancel."""
        process, self._process = self._process, None
        if process:
            process.blockSignals(True)
            process.kill()
            process.waitForFinished(2000)
            process.deleteLater()
        return process is not None

    def _read(self) -> None:
        while self._process and self._process.canReadLine():
            with suppress(ValidationError):
                self.heard.emit(adapter(Event).validate_json(bytes(self._process.readLine().data())))

    def _finished(self, status: int) -> None:
        assert self._process
        self._read()
        lines = bytes(self._process.readAllStandardError().data()).decode(errors="replace").strip().splitlines()
        self.cancel()
        if status:
            self.failed.emit(lines[-1].removeprefix("pcstudio: ") if lines else "The data set could not be examined.")
