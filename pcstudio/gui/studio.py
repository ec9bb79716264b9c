"""One open window with its state, and all that a panel may use of it."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFileDialog, QMainWindow, QWidget

from pcstudio.errors import ModelError
from pcstudio.gui.class_colors import ClassColors
from pcstudio.gui.drawer import Dock, Drawer
from pcstudio.gui.menus import Menus
from pcstudio.gui.notices import Notices, Offer
from pcstudio.gui.status import ProgressItem, Status
from pcstudio.gui.viewport.controller import ViewportController
from pcstudio.gui.viewport.opengl import graphics
from pcstudio.gui.widgets import Callback, claim_drops
from pcstudio.inference.source import Source
from pcstudio.settings.paths import EXAMPLE_SCENES, EXAMPLES
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.models import offer_model
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal


class Studio:
    """The state and the frame that panels share. Through it they reach one another without knowing one another."""

    def __init__(self, window: QMainWindow, session: Session) -> None:
        self.window, self.session, self.workspace = window, session, session.workspace
        self.loaded: Signal[[]] = Signal()
        """The slow imports, which run behind the open window, are done."""
        self.closing: Signal[[]] = Signal()
        self.project_requested: Signal[[Path]] = Signal()
        self.split_requested: Signal[[]] = Signal()
        self.own_labels_requested: Signal[[]] = Signal()
        self.inventory_requested: Signal[[]] = Signal()
        self.focus_released: Signal[[]] = Signal()
        """The keyboard is to go back to the table, so that the one-letter keys and the arrows work again."""
        self.models_changed: Signal[[]] = Signal()
        self.class_color = ClassColors(self.workspace)
        self.inspection = Inspection(session, graphics().still_points)
        self.viewport = ViewportController(self.workspace, self.inspection)
        self.menus = Menus(window)
        self.drawer = Drawer()
        self.status = Status(session, self.inspection, self.drawer.buttons)
        self.notices = Notices(window)
        session.told.connect(self.notify)
        session.complained.connect(lambda text: self.notify(text, error=True))
        self.viewport.view.pressed.connect(self.focus_released.emit)

    def add_dock(self, title: str, icon: str, build: Callable[[], QWidget], share: float = 0.53) -> Dock:
        """A page of the drawer, built when it is first opened."""
        dock = self.drawer.add(title, icon, build, share)
        dock.toggled.connect(lambda _: claim_drops(self.window))
        self.menus.add(self.menus.view, title, dock.toggle, f"Alt+{len(self.drawer.docks)}")
        return dock

    def notify(self, text: str, *, error: bool = False, action: Offer | None = None) -> None:
        self.notices.show(text, error, action)

    def progress(self, text: str, cancel: Callback | None = None) -> ProgressItem:
        return self.status.start(text, cancel)

    def offer_model(self, model: str | Path | None, *, select: bool = False) -> None:
        """Lists a model in the pickers, or says why it cannot be used. None is the automatic choice."""
        try:
            offer_model(self.workspace, model, select)
        except ModelError as error:
            self.notify(str(error), error=True)
        self.models_changed.emit()

    def thumbnail(self, id: str) -> QPixmap | None:
        png = self.workspace.thumbnail(id)
        return _decoded(png) if png else None

    @property
    def last_folder(self) -> str:
        return str(self.workspace.setting("folder", Path.home()))

    @last_folder.setter
    def last_folder(self, folder: str) -> None:
        self.workspace.set_setting("folder", folder)

    def open_files(self) -> None:
        from pcstudio.formats import EXTENSIONS

        patterns = " ".join(f"*{extension}" for extension in sorted(EXTENSIONS))
        kinds = f"Point clouds and meshes ({patterns});;All files (*)"
        names, _ = QFileDialog.getOpenFileNames(self.window, "Open files", self.last_folder, kinds)
        if names:
            self.last_folder = str(Path(names[0]).parent)
            self.session.open(names)

    def open_folder(self) -> None:
        if folder := self.ask_folder("Open a folder"):
            self.session.open([folder])

    def open_examples(self) -> None:
        def split_room() -> None:
            if room := self.workspace.find(Source(str(EXAMPLE_SCENES / "room.laz"))):
                self.workspace.select([room.id])
                self.split_requested.emit()

        self.session.open([EXAMPLES, EXAMPLE_SCENES])
        self.notify("The last two are scenes, which split into an inventory.", action=("Split the room", split_room))
        self.focus_released.emit()

    def find_folder(self) -> None:
        if folder := self.ask_folder("Where are the missing files now?"):
            self.session.relocate(folder)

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


@lru_cache(maxsize=256)
def _decoded(png: bytes) -> QPixmap:
    pixmap = QPixmap()
    pixmap.loadFromData(png)
    return pixmap
