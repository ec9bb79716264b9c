"""The list in which a user switches off the classes that cannot occur."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem

from pcstudio.errors import ModelError
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import button, column, label, row, tool_button
from pcstudio.models.card import ModelCard, read_card


class ClassSwitches:
    """A button beside the model picker, which opens the list and says how many classes are off."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self.button = tool_button("mdi6.format-list-checks", "Switch off the classes that cannot occur", self.open)
        studio.menus.add(studio.menus.tools, "Switch classes off…", self.open)
        studio.workspace.answers_reset.connect(self._count)
        self._count()

    def open(self) -> "ClassList | None":
        """For the current object's model."""
        try:
            dialog = ClassList(self._studio, read_card(self._studio.workspace.model))
        except ModelError as error:
            self._studio.notify(str(error), error=True)
            return None
        dialog.open()
        return dialog

    def _count(self) -> None:
        off = len(self._studio.workspace.without)
        self.button.setText(f"{off} off" if off else "")
        style = Qt.ToolButtonStyle
        self.button.setToolButtonStyle(style.ToolButtonTextBesideIcon if off else style.ToolButtonIconOnly)


class ClassList(QDialog):
    """A tick for each of a model's classes."""

    def __init__(self, studio: Studio, card: ModelCard) -> None:
        super().__init__(studio.window)
        self._studio = studio
        self.setWindowTitle("Classes – pcstudio")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.list = QListWidget()
        self.items: dict[str, QListWidgetItem] = {}
        for name in sorted(set(card.classes) - set(card.switched_off)):
            self.items[name] = item = QListWidgetItem(name, self.list)
            item.setCheckState(Qt.CheckState.Unchecked if name in studio.workspace.without else Qt.CheckState.Checked)
        self.list.setSpacing(2)
        done = button("Apply", callback=self.accept, role="primary")
        done.setDefault(True)
        buttons = row(
            button("All", callback=partial(self._set_all, Qt.CheckState.Checked)),
            button("None", callback=partial(self._set_all, Qt.CheckState.Unchecked)),
            None,
            button("Cancel", callback=self.reject),
            done,
        )
        self.list.itemChanged.connect(lambda: done.setEnabled(self._off() != set(self.items)))
        advice = label(f"Untick what cannot occur in this project, and {card.name} never answers it.", wrap=True)
        self.setLayout(layout := column(advice, self.list, buttons, spacing=10))
        layout.setContentsMargins(14, 14, 14, 14)
        self.resize(380, min(130 + 20 * len(self.items), 620))

    def accept(self) -> None:
        try:
            self._studio.workspace.set_without((set(self._studio.workspace.without) - set(self.items)) | self._off())
        except ModelError as error:
            self._studio.notify(str(error), error=True)
        super().accept()

    def _set_all(self, state: Qt.CheckState) -> None:
        for item in self.items.values():
            item.setCheckState(state)

    def _off(self) -> set[str]:
        return {name for name, item in self.items.items() if item.checkState() == Qt.CheckState.Unchecked}
