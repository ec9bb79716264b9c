"""The toolbar's pickers: the model, the up axis and the unit."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QComboBox, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from pcstudio.errors import ModelError
from pcstudio.gui import theme
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import dress_picker, plain_tip
from pcstudio.settings.names import DEFAULT_MODEL, SHIPPED_MODELS
from pcstudio.workspace.models import known_models

_BROWSE = "Open a model…"
_AUTOMATIC = f"{DEFAULT_MODEL} for an object on its own; for the objects of a scene, the model that suits it"
_PURPOSE = Qt.ItemDataRole.UserRole + 1
_READING = {
    "up": ("Up axis", "Which axis points up in all your files. On auto, each file's own is used where it has one."),
    "unit": ("Units", "The unit of the files that state none."),
}


class _Described(QStyledItemDelegate):
    """Writes what a model is for under its name."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        lines = [line for line in (index.data(), index.data(_PURPOSE)) if line]
        return option.fontMetrics.size(0, "\n".join(lines)) + QSize(16, 10)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        colors, area = theme.colors(), option.rect.adjusted(8, 5, -8, -5)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colors.selection))
        for text, ink, side in (
            (index.data(), colors.text, Qt.AlignmentFlag.AlignTop),
            (index.data(_PURPOSE) or "", colors.muted, Qt.AlignmentFlag.AlignBottom),
        ):
            painter.setPen(QColor(ink))
            painter.drawText(area, side, option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width()))


class ModelPicker(QComboBox):
    """The shipped models, the user's own, and a way to open any model's folder."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(maxVisibleItems=20)
        self._studio = studio
        dress_picker(self, "Model", characters=12)
        self.setItemDelegate(_Described(self))
        self.activated.connect(self._pick)
        studio.workspace.answers_reset.connect(self._fill)
        studio.models_changed.connect(self._fill)
        self._fill()

    def wheelEvent(self, event: object) -> None:
        """A stray scroll must not classify everything again."""

    def _pick(self, index: int) -> None:
        if index < self.count() - 1:
            self._studio.offer_model(self.itemData(index), select=True)
        elif folder := self._studio.ask_folder("Open a model or run folder"):
            self._studio.offer_model(folder, select=True)
        else:
            self._fill()

    def _fill(self) -> None:
        workspace = self._studio.workspace
        self.clear()
        self.addItem("automatic")
        self.setItemData(0, _AUTOMATIC, _PURPOSE)
        self.setItemData(0, plain_tip(_AUTOMATIC), Qt.ItemDataRole.ToolTipRole)
        for name, (model, card) in known_models(workspace).items():
            self.addItem(name, model)
            self.setItemData(self.count() - 1, card.description or f"{len(card.classes)} classes", _PURPOSE)
            about = (card.description, f"{len(card.classes)} classes", "" if model in SHIPPED_MODELS else model)
            self.setItemData(self.count() - 1, plain_tip("\n".join(filter(None, about))), Qt.ItemDataRole.ToolTipRole)
        self.addItem(_BROWSE)
        self.setCurrentIndex(self.findData(workspace.picked) if workspace.picked else 0)
        self.setToolTip(self.currentData(Qt.ItemDataRole.ToolTipRole) or "")
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 640))


class ReadingPicker(QComboBox):
    """Something that the user knows of their files, and that the answers depend on."""

    def __init__(self, studio: Studio, setting: str, values: Sequence[str], apply: Callable[[Any], None]) -> None:
        super().__init__()
        self._studio, self._setting, self._apply = studio, setting, apply
        dress_picker(self, *_READING[setting])
        self.addItem("auto", None)
        for value in values:
            self.addItem(value, value)
        self.activated.connect(self._pick)
        studio.workspace.answers_reset.connect(self._show)
        self._show()

    def wheelEvent(self, event: object) -> None:
        """A stray scroll must not classify everything again."""

    def _pick(self) -> None:
        try:
            self._apply(self.currentData())
        except ModelError as error:
            self._studio.notify(str(error), error=True)
        self._show()

    def _show(self) -> None:
        self.setCurrentIndex(max(self.findData(self._studio.workspace.setting(self._setting)), 0))
