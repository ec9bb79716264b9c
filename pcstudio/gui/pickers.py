"""The toolbar's model and up-axis pickers."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from pcstudio.errors import ModelError
from pcstudio.gui.widgets import dress_picker, plain_tip
from pcstudio.models.card import read_card
from pcstudio.settings.names import AXES, SHIPPED_MODELS

if TYPE_CHECKING:
    from pcstudio.gui.studio import Studio

_SETTING = "offered:"
_BROWSE = "Open a model…"


class ModelPicker(QComboBox):
    def __init__(self, studio: "Studio") -> None:
        super().__init__(maxVisibleItems=20)
        self._studio = studio
        dress_picker(self, "Model", characters=12)
        self.activated.connect(self._pick)
        studio.workspace.answers_reset.connect(self._fill)
        self._fill()

    def offer(self, folder: Path, select: bool = False) -> None:
        model = str(folder.absolute())
        try:
            read_card(model)
            if not self._studio.workspace.setting(_SETTING + model):
                self._studio.workspace.set_setting(_SETTING + model, True)
            if select or model == self._studio.workspace.model:
                self._studio.workspace.set_model(model)
        except ModelError as error:
            self._studio.notify(str(error), error=True)
        self._fill()

    def choose(self, model: str) -> None:
        try:
            self._studio.workspace.set_model(model)
        except ModelError as error:
            self._studio.notify(str(error), error=True)
        self._fill()

    def wheelEvent(self, event: object) -> None:
        """A stray scroll must not classify everything again."""

    def _pick(self, index: int) -> None:
        if model := self.itemData(index):
            self.choose(model)
        elif folder := self._studio.ask_folder("Open a model or run folder"):
            self.offer(folder, select=True)
        else:
            self._fill()

    def _fill(self) -> None:
        workspace = self._studio.workspace
        self.clear()
        for model in dict.fromkeys([*SHIPPED_MODELS, *workspace.settings_under(_SETTING), workspace.model]):
            try:
                card = read_card(model)
            except ModelError:
                continue
            name = card.name if self.findText(card.name) < 0 else f"{card.name} ({Path(model).name})"
            self.addItem(model if model in SHIPPED_MODELS else name, model)
            about = (card.description, f"{len(card.classes)} classes", "" if model in SHIPPED_MODELS else model)
            self.setItemData(self.count() - 1, plain_tip("\n".join(filter(None, about))), Qt.ItemDataRole.ToolTipRole)
        self.insertSeparator(self.count())
        self.addItem(_BROWSE)
        self.setCurrentIndex(self.findData(workspace.model))
        self.setToolTip(self.currentData(Qt.ItemDataRole.ToolTipRole) or "")
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 420))


class UpPicker(QComboBox):
    def __init__(self, studio: "Studio") -> None:
        super().__init__()
        self._studio = studio
        dress_picker(self, "Up axis", "Which axis of your files points up. Answers are better where it is known.")
        self.addItem("unknown", None)
        for axis in AXES:
            self.addItem(axis, axis)
        self.activated.connect(self._pick)
        studio.workspace.answers_reset.connect(self._show)
        self._show()

    def wheelEvent(self, event: object) -> None:
        """A stray scroll must not classify everything again."""

    def _pick(self) -> None:
        try:
            self._studio.workspace.set_up(self.currentData())
        except ModelError as error:
            self._studio.notify(str(error), error=True)
        self._show()

    def _show(self) -> None:
        self.setCurrentText(self._studio.workspace.up or "unknown")
