"""A box that labels a lasso or a suggested group in one go."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit

from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import local_key
from pcstudio.workspace.wording import counted


class LabelBox(QLineEdit):
    """Enter labels the selection and lists all objects again; Esc gives up."""

    ended = Signal(bool)
    """Whether a label was given."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._workspace = workspace = studio.workspace
        self._release_focus = studio.focus_released.emit
        self.setAccessibleName("Label for the selected objects")
        self.setFixedWidth(200)
        self.returnPressed.connect(self._give)
        local_key(self, Qt.Key.Key_Escape, lambda: self._end(False))
        workspace.selection_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.clear()
        self.setPlaceholderText(f"Label {counted(len(self._workspace.selected), 'object')} as…")

    def _give(self) -> None:
        workspace, ids = self._workspace, self._workspace.selected
        if name := self.text().strip():
            workspace.set_labels(dict.fromkeys(ids, name), f"Label {counted(len(ids), 'object')}")
            self._end(True)
            # The other objects come back into view, to show what the label does to them.
            workspace.set_subset(None)
            workspace.select([workspace.current or ""])

    def _end(self, given: bool) -> None:
        self.clear()
        self._release_focus()
        self.ended.emit(given)
