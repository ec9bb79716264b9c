"""Starts Qt and runs the window."""

import ctypes
import gc
import locale
import os
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject

from pcstudio.workspace.projects import open_project

os.environ["QT_API"] = "pyside6"

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from pcstudio.gui.launcher import ICON
from pcstudio.gui.viewport.opengl import request_format
from pcstudio.gui.window import Window
from pcstudio.workspace.session import Session


def application() -> QApplication:
    """The one QApplication, set up so that VTK can draw in it."""
    request_format()
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(["pcstudio"])
    # Qt adopts the user's locale, under which VTK would write decimal commas into its shaders.
    locale.setlocale(locale.LC_NUMERIC, "C")
    app.setWindowIcon(QIcon(str(ICON)))
    app.setDesktopFileName("pcstudio")
    if sys.platform == "win32":  # Or the taskbar shows Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("pcstudio")
    # Every call from Qt into Python waits this long for a busy background thread to hand over.
    sys.setswitchinterval(0.0005)
    return app


class Windows(QObject):
    """Keeps one window open, and replaces it when another project is asked for."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._make(session)

    def _make(self, session: Session) -> None:
        self.current = Window(session)
        # Not from within the menu or the drop that asked, which the old window still owns.
        self.current.studio.project_requested.connect(lambda to: QTimer.singleShot(0, self, lambda: self._switch(to)))

    def _switch(self, folder: Path) -> None:
        old, session = self.current, self.current.studio.session
        if session.writes.active:
            old.studio.notify(f"{session.writes.active[0].title}. Open {folder.name} when that is done.", error=True)
            return
        QApplication.setQuitOnLastWindowClosed(False)
        old.close()
        try:
            self._make(open_project(folder, session.client))
            self.current.start([])
        finally:
            QApplication.setQuitOnLastWindowClosed(True)
        old.deleteLater()


def run(paths: list[Path], session: Session) -> int:
    """Opens the window with these files, and gives the exit status once it has closed."""
    app = application()
    windows = Windows(session)

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if sys.stderr:
            traceback.print_exception(kind, error, trace)
        windows.current.studio.notify(f"Unexpected {kind.__name__}: {error}", error=True)

    sys.excepthook = report
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, windows.current.close))
    windows.current.start(paths)
    # What exists now lives as long as the window, and need not lengthen every collection.
    gc.freeze()
    gc.set_threshold(10_000, 5, 50)
    status = app.exec()
    windows.current.close()
    return status
