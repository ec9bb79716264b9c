"""One open window with its state, and all that a feature folder may use of it."""

import gc
import pkgutil
import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtCore import Signal as QtSignal
from PySide6.QtGui import QAction, QPixmap
from PySide6.QtWidgets import QFileDialog, QWidget

from pcstudio import gui
from pcstudio.gui import theme
from pcstudio.gui.class_colors import ClassColors
from pcstudio.gui.drawer import Dock
from pcstudio.gui.menus import Condition, Menus
from pcstudio.gui.notices import Offer
from pcstudio.gui.side.panel import Section
from pcstudio.gui.stage.viewport import Viewport
from pcstudio.gui.status import Progress
from pcstudio.gui.viewport.opengl import graphics
from pcstudio.gui.widgets import Callback
from pcstudio.gui.window import Window
from pcstudio.inference.client import Service
from pcstudio.settings.paths import data_folder
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.state import Workspace

_CHECK_SECONDS = 2.0

_LAYOUT_MILLISECONDS = 250


class _Pump(QObject):
    """Brings a call from any thread over to the GUI thread; calls that pile up there count as one."""

    _woken = QtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.work: Callback = lambda: None
        self._due = False
        self._woken.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def wake(self) -> None:
        if not self._due:
            self._due = True
            self._woken.emit()

    def _run(self) -> None:
        self._due = False
        self.work()


class Studio:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.workspace = workspace = Workspace(data_folder() / "workspace")
        self.closing: Signal[[]] = Signal()
        self.split_scene: Callable[[str], object] | None = None
        """Set by the feature that can split a scene, given its id."""
        self.class_color = ClassColors(workspace)
        self._closed = False
        self._pump = _Pump()
        self.session = Session(workspace, service, self._pump.wake)
        self._pump.work = self.session.pump
        self.inspection = Inspection(workspace, service, graphics().still_points)
        theme.apply(workspace.setting("theme", "System"))
        self.viewport = Viewport(workspace, self.inspection)
        self.window = Window(self)
        self.menus = Menus(self)
        self.window.exports.offer()
        self.session.told.connect(self.notify)
        self.session.complained.connect(lambda text: self.notify(text, error=True))
        self._watch_files()
        self._install_features()
        self.window.claim_drops()
        self._pump.wake()

    def start(self, paths: list[Path]) -> None:
        """Shows the window. Most of VTK loads behind it, since it takes longer than all the rest."""
        # VTK's core holds the interpreter for over 100 ms as it loads, on whichever thread.
        import_module("vtkmodules.vtkCommonDataModel")
        import_module("numpy.ma")  # The first quantile would load it, in the middle of drawing a cloud.
        self.window.show()
        if paths:
            self.session.open(paths)
        elif self.workspace.entries:
            last = self.workspace.setting("current")
            self.workspace.select([last if last in self.workspace.entries else next(iter(self.workspace.entries))])
        if graphics().renderer:
            # The first layout calls into Python so often that it would crawl beside the import.
            QTimer.singleShot(_LAYOUT_MILLISECONDS, self.window, self._load_viewport)

    def _load_viewport(self) -> None:
        if self.window.isVisible():
            self.session.background(_import_canvas, lambda _: self.viewport.view.start(), wait=True)

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self.closing.emit()
        self.workspace.set_setting("current", self.workspace.current)
        self._pump.work = lambda: None
        for timer in self.window.findChildren(QTimer):
            timer.stop()
        self.viewport.view.release()
        self.session.close()

    def add_action(
        self,
        text: str,
        icon: str,
        callback: Callback,
        *,
        shortcut: str = "",
        tip: str = "",
        order: int = 50,
        toolbar: bool = True,
    ) -> QAction:
        return self.menus.add_tool(text, icon, callback, shortcut, tip, order, toolbar)

    def add_dock(self, title: str, icon: str, build: Callable[[], QWidget], *, order: int = 50) -> Dock:
        dock = self.window.drawer.add(title, icon, build, order)
        dock.toggled.connect(lambda _: self.window.claim_drops())
        self.menus.add(self.menus.view, title, dock.toggle, f"Alt+{order // 10}")
        return dock

    def add_section(self, title: str, widget: QWidget, *, order: int = 50) -> Section:
        return self.window.side.add_section(title, widget, order)

    def add_export(
        self, text: str, callback: Callback, *, enabled: Condition | None = None, shortcut: str = ""
    ) -> QAction:
        return self.menus.add(self.menus.export, text, callback, shortcut, enabled=enabled)

    def add_row_action(
        self, text: str, callback: Callback, *, enabled: Condition | None = None, shortcut: str = ""
    ) -> QAction:
        return self.menus.add_row_action(text, callback, shortcut, enabled)

    def notify(self, text: str, *, error: bool = False, action: Offer | None = None) -> None:
        self.window.notices.show(text, error, action)

    def progress(self, text: str, cancel: Callback | None = None) -> Progress:
        return self.window.status.start(text, cancel)

    def offer_model(self, folder: Path, *, select: bool = False) -> None:
        self.window.model_picker.offer(Path(folder), select)

    def thumbnail(self, id: str) -> QPixmap | None:
        png = self.workspace.thumbnail(id)
        return _decoded(png) if png else None

    @property
    def last_folder(self) -> str:
        return str(self.workspace.setting("folder", Path.home()))

    @last_folder.setter
    def last_folder(self, folder: str) -> None:
        self.workspace.set_setting("folder", folder)

    def ask_folder(self, title: str) -> Path | None:
        if not (name := QFileDialog.getExistingDirectory(self.window, title, self.last_folder)):
            return None
        self.last_folder = str(Path(name).parent)
        return Path(name)

    def ask_save_path(self, title: str, suggested_name: str, kinds: str) -> Path | None:
        """Never one of the files in the table."""
        dialog = QFileDialog(self.window, title, self.last_folder, kinds)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(suggested_name).suffix)
        dialog.selectFile(suggested_name)
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        if path and self.workspace.reads(path):
            self.notify(
                f"{path.name} is one of your open files, so it was left as it is. Pick another name.", error=True
            )
            return None
        if path:
            self.last_folder = str(path.parent)
        return path

    def _watch_files(self) -> None:
        """Looks for changed files again and again, resting long enough that a large or remote folder is no burden."""
        timer = QTimer(self.window, singleShot=True)

        def rest(seconds: float) -> None:
            timer.start(round(1000 * max(_CHECK_SECONDS, 30 * seconds)))

        timer.timeout.connect(self.session.check_files)
        self.session.checked.connect(rest)

    def _install_features(self) -> None:
        for module in pkgutil.iter_modules(gui.__path__, f"{gui.__name__}."):
            if module.ispkg:
                try:
                    getattr(import_module(module.name), "install", lambda studio: None)(self)
                except Exception:
                    # The rest of the window still works.
                    sys.excepthook(*sys.exc_info())


@lru_cache(maxsize=256)
def _decoded(png: bytes) -> QPixmap:
    pixmap = QPixmap()
    pixmap.loadFromData(png)
    return pixmap


def _import_canvas() -> None:
    """With no collection meanwhile, which would stop the event loop to sweep objects that all stay."""
    gc.disable()
    try:
        # pyvista would import the second on the GUI thread, as it builds its first plotter.
        for module in ("pcstudio.gui.viewport.canvas", "vtkmodules.vtkViewsContext2D"):
            import_module(module)
        gc.freeze()
    finally:
        gc.enable()
