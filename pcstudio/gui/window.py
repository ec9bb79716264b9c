"""The main window: it puts the panels together, takes drops, and starts and ends the session."""

import gc
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, QSize, Qt, QTimer
from PySide6.QtCore import Signal as QtSignal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from pcstudio.gui import commands, embedding, evaluation, theme, training
from pcstudio.gui.class_switches import ClassSwitches
from pcstudio.gui.exports import Exports
from pcstudio.gui.pickers import ModelPicker, ReadingPicker
from pcstudio.gui.projects import ProjectCommands
from pcstudio.gui.scenes.tools import SceneTools
from pcstudio.gui.side.panel import SidePanel
from pcstudio.gui.stage.panel import StagePanel
from pcstudio.gui.studio import Studio
from pcstudio.gui.table.panel import TablePanel
from pcstudio.gui.teach.bar import TeachBar
from pcstudio.gui.viewport.opengl import graphics
from pcstudio.gui.widgets import Callback, claim_drops, frame, row
from pcstudio.settings.names import SIGNED_AXES, UNITS
from pcstudio.workspace.projects import first_project, is_project, title_of
from pcstudio.workspace.session import Session
from pcstudio.workspace.writes import Write

# With its frame and a task bar, this fits a screen of 1366 x 768.
_SIZE = QSize(1360, 700)
_TABLE_WIDTH, _SIDE_WIDTH = 432, 284
_CHECK_SECONDS = 2.0
_JOB_MODULES = ("pcstudio.gui.jobs.watch", "pcstudio.evaluation.results")
# pyvista would import the second on the GUI thread, as it builds its first plotter.
_CANVAS_MODULES = ("pcstudio.gui.viewport.canvas", "vtkmodules.vtkViewsContext2D")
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


class Window(QMainWindow):
    """The only class that knows every panel."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._closed = False
        self._pump = _Pump()
        session.wake, self._pump.work = self._pump.wake, session.pump
        theme.apply(session.workspace.setting("theme", "System"))
        self.studio = studio = Studio(self, session)
        self.exports = Exports(studio)
        self.objects = TablePanel(studio)
        self.stage = StagePanel(studio, self.exports.screenshot)
        self.side = SidePanel(studio, lambda: self.objects.table.step(1))
        self.model_picker = ModelPicker(studio)
        self.class_switches = ClassSwitches(studio)
        self.up_picker = ReadingPicker(studio, "up", SIGNED_AXES, studio.workspace.set_up)
        self.unit_picker = ReadingPicker(studio, "unit", UNITS, studio.workspace.set_unit)
        self._lay_out()
        self.projects = ProjectCommands(studio)
        model = frame(row(self.model_picker, self.class_switches.button, spacing=2))
        commands.add_file_commands(studio, {"Model": model, "Up": self.up_picker, "Units": self.unit_picker})
        commands.add_edit_commands(studio, self.objects, self.side.labels)
        commands.add_view_commands(studio, self.stage, self.side)
        self.teach_bar, self.scene_tools = TeachBar(studio), SceneTools(studio)
        for feature in (embedding, training, evaluation):
            feature.install(studio)
        self.setAcceptDrops(True)
        claim_drops(self)
        studio.workspace.selection_changed.connect(self._name_window)
        self._name_window()
        self._watch_files()
        self.objects.table.setFocus()
        self._pump.wake()

    def start(self, paths: list[Path]) -> None:
        """Shows the window. Most of VTK loads behind it, since it takes longer than all the rest."""
        # VTK's core holds the interpreter for over 100 ms as it loads, on whichever thread.
        import_module("vtkmodules.vtkCommonDataModel")
        import_module("numpy.ma")  # The first quantile would load it, in the middle of drawing a cloud.
        self.show()
        workspace = self.studio.workspace
        if paths:
            self.studio.session.open(paths)
        elif workspace.entries:
            last = workspace.setting("current")
            workspace.select([last if last in workspace.entries else next(iter(workspace.entries))])
        # The first layout calls into Python so often that it would crawl beside the imports.
        QTimer.singleShot(_LAYOUT_MILLISECONDS, self, self._load_the_rest)

    def _load_the_rest(self) -> None:
        def loaded(_: None) -> None:
            self.studio.loaded.emit()
            if graphics().renderer:
                self.studio.viewport.view.start()

        if self.isVisible():
            modules = _JOB_MODULES + _CANVAS_MODULES * bool(graphics().renderer)
            self.studio.session.background(lambda: _import_all(modules), loaded, wait=True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            claim_drops(self)
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]:
            # Accepting a move would tell the file manager to delete the originals.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if is_project(Path(paths[0])):
                self.studio.project_requested.emit(Path(paths[0]))
            else:
                self.studio.session.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        """Waits for exports and sorts, unless the user stops them."""
        if self._closed:
            return
        if writes := self.studio.session.writes.active:
            event.ignore()
            text = f"{writes[0].title}. The window closes when that is done."
            self.studio.notices.show(text, offer=("Stop and close now", self._abandon_writes), stays=True)
            writes[0].ended.connect(partial(self._close_after, writes[0], text))
            return
        self._closed, studio = True, self.studio
        studio.closing.emit()
        studio.workspace.set_setting("geometry", self.saveGeometry().toBase64().toStdString())
        studio.workspace.set_setting("current", studio.workspace.current)
        self._pump.work = lambda: None
        for timer in self.findChildren(QTimer):
            timer.stop()
        studio.viewport.view.release()
        studio.session.close()

    def _close_after(self, write: Write, notice: str) -> None:
        """A failure keeps the window open, so that it can be read."""
        self.studio.notices.dismiss(notice)
        if not write.failed:
            QTimer.singleShot(0, self, self.close)

    def _abandon_writes(self) -> None:
        for write in list(self.studio.session.writes.active):
            write.end()

    def _lay_out(self) -> None:
        drawer, left = self.studio.drawer, _TABLE_WIDTH
        halves = QSplitter(childrenCollapsible=False, handleWidth=1)
        _fill(drawer.above, self.stage, self.side, 0, [_SIZE.width() - left - _SIDE_WIDTH, _SIDE_WIDTH])
        _fill(halves, self.objects, drawer, 1, [left, _SIZE.width() - left])
        self.setCentralWidget(halves)
        self.setStatusBar(self.studio.status)
        self.studio.notices.float_over(self.objects.table)
        self.resize(_SIZE)
        self.restoreGeometry(QByteArray.fromBase64(str(self.studio.workspace.setting("geometry", "")).encode()))

    def _watch_files(self) -> None:
        """Looks for changed files again and again, resting long enough that a large or remote folder is no burden."""
        timer = QTimer(self, singleShot=True)

        def rest(seconds: float) -> None:
            timer.start(round(1000 * max(_CHECK_SECONDS, 30 * seconds)))

        timer.timeout.connect(self.studio.session.check_files)
        self.studio.session.checked.connect(rest)

    def _name_window(self) -> None:
        workspace = self.studio.workspace
        entry, named = workspace.entries.get(workspace.current or ""), workspace.folder != first_project()
        title = " – ".join([*([entry.name] if entry else ()), *[title_of(workspace.folder)] * named, "pcstudio"])
        # Qt reads a lone [*] in a title as its mark for unsaved changes.
        self.setWindowTitle(title.replace("[*]", "[*][*]"))


def _fill(splitter: QSplitter, left: QWidget, right: QWidget, growing: int, widths: list[int]) -> None:
    splitter.addWidget(left)
    splitter.addWidget(right)
    splitter.setStretchFactor(growing, 1)
    splitter.setSizes(widths)


def _import_all(modules: tuple[str, ...]) -> None:
    """With no collection meanwhile, which would stop the event loop to sweep objects that all stay."""
    gc.disable()
    try:
        for module in modules:
            import_module(module)
        gc.freeze()
    finally:
        gc.enable()
