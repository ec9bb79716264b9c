"""The listed objects as a Qt model."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from pcstudio.gui.widgets import percent, plain_tip
from pcstudio.workspace.row_filter import Sort
from pcstudio.workspace.state import Workspace

COLUMNS: dict[Sort, str] = {"name": "Name", "class": "Class", "confidence": "%", "label": "Label"}
NAME, CLASS, CONFIDENCE, LABEL = range(len(COLUMNS))

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class Rows(QAbstractTableModel):
    """Holds only ids: every text is read from the workspace when it is asked for."""

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self.ids: list[str] = []
        self._workspace = workspace

    def list(self, ids: list[str]) -> None:
        count = len(self.ids)
        if ids[:count] != self.ids:
            self.beginResetModel()
            self.ids = ids
            self.endResetModel()
        elif len(ids) > count:
            self.beginInsertRows(_ROOT, count, len(ids) - 1)
            self.ids = ids
            self.endInsertRows()

    def id_at(self, index: Index) -> str | None:
        """None too for an object that has gone since the rows were listed."""
        return self.ids[index.row()] if index.isValid() and self.ids[index.row()] in self._workspace.entries else None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            if role == Qt.ItemDataRole.DisplayRole:
                return tuple(COLUMNS.values())[section]
            if role == Qt.ItemDataRole.ToolTipRole and section == CONFIDENCE:
                return "Confidence"
            if role == Qt.ItemDataRole.TextAlignmentRole and section == CONFIDENCE:
                return Qt.AlignmentFlag.AlignCenter
        return None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if (id := self.id_at(index)) is None:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return self.texts(id)[index.column()]
        if role == Qt.ItemDataRole.ToolTipRole:
            entry = self._workspace.entries[id]
            lines = (entry.source.path, entry.source.item, entry.trouble, *self._workspace.flags(id))
            return plain_tip("\n".join(filter(None, lines)))
        return None

    def texts(self, id: str) -> tuple[str, str, str, str]:
        workspace = self._workspace
        entry, result = workspace.entries[id], workspace.result(id)
        if result is None:
            return entry.name, "scene" if workspace.is_scene(id) else "", "", entry.label
        if result.unsure:
            return entry.name, f"{result.label}?" if entry.label else "unsure", "", entry.label
        return entry.name, result.label, percent(result.confidence), entry.label
