"""The user's own label for the selected objects."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QInputDialog, QToolButton, QWidget
from superqt import QFlowLayout

from pcstudio.errors import ModelError
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import column, dot_icon, label, local_key, picker, plain_caption, plain_tip, row, tool_button
from pcstudio.models.card import read_card
from pcstudio.workspace.wording import counted

KEYS = 9
_KEY_TEXT_PIXELS = 150


class Labels(QWidget):
    """A box to type in, and a button for each number key. `step_on` moves to the table's next row."""

    def __init__(self, studio: Studio, step_on: Callable[[], object]) -> None:
        super().__init__()
        self._studio = studio
        self._workspace = workspace = studio.workspace
        self._step_on = step_on
        self._names: list[str] | None = None
        self._editing: frozenset[str] = frozenset()
        self.box = picker("Your label", characters=6)
        self.box.setEditable(True)
        self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        completer, editor = self.box.completer(), self.box.lineEdit()
        assert completer and editor
        # Inline completion would turn a new "car" into an existing "cart".
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        self._editor = editor
        editor.returnPressed.connect(self._enter)
        editor.editingFinished.connect(self._keep_typed)
        self.box.activated.connect(self._enter)
        local_key(self.box, Qt.Key.Key_Escape, self._abandon)
        self.keys = [self._key(number) for number in range(KEYS)]
        self._key_row = QWidget()
        flow = QFlowLayout(self._key_row)
        flow.setContentsMargins(0, 0, 0, 0)
        flow.setHorizontalSpacing(4)
        flow.setVerticalSpacing(4)
        for key in self.keys:
            flow.addWidget(key)
        self.setLayout(column(line := row(label("Your label", "heading"), self.box, spacing=10), self._key_row))
        line.setStretchFactor(self.box, 1)
        workspace.selection_changed.connect(self._follow)
        workspace.labels_changed.connect(lambda ids: self._show())
        for event in (workspace.model_changed, workspace.answers_reset):
            event.connect(self._offer_classes)
        self._classes: list[str] = []
        self._offer_classes()
        self._follow()

    def start_typing(self) -> None:
        self.box.setFocus()
        self._editor.selectAll()

    def press(self, number: int) -> None:
        """Gives the selection the label on that key, counted from 0, and steps on from a single object."""
        workspace = self._workspace
        selected = workspace.selected
        if number >= len(workspace.label_names):
            self.start_typing()
        elif selected:
            # The step comes first: the label may sort this row elsewhere.
            if len(selected) == 1:
                self._step_on()
            self.give(workspace.label_names[number], selected)

    def give(self, name: str, ids: frozenset[str]) -> None:
        text = f"{'Label' if name.strip() else 'Unlabel'} {counted(len(ids), 'object')}"
        self._workspace.set_labels(dict.fromkeys(ids, name), text)

    def _key(self, number: int) -> QToolButton:
        key = tool_button("", "", partial(self.press, number), text=str(number + 1), role="key")
        key.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        key.setIconSize(QSize(9, 9))
        key.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        key.addAction("Rename…").triggered.connect(lambda: self._rename(self._workspace.label_names[number]))
        key.addAction("Remove from all objects").triggered.connect(
            lambda: self._workspace.rename_label(self._workspace.label_names[number], "")
        )
        return key

    def _rename(self, name: str) -> None:
        new, accepted = QInputDialog.getText(self, "Rename label", "New name", text=name)
        if accepted and new.strip():
            self._workspace.rename_label(name, new.strip())

    def _enter(self) -> None:
        self._editor.setModified(False)
        # Enter in the blank box of a mixed selection must not wipe its labels.
        if self.box.currentText() or len(self._labels()) == 1:
            self.give(self.box.currentText(), self._editing)
        self._studio.focus_released.emit()

    def _keep_typed(self) -> None:
        """Text typed and left behind is a label all the same."""
        if self._editor.isModified() and self.box.currentText().strip():
            self._editor.setModified(False)
            self.give(self.box.currentText(), self._editing)

    def _abandon(self) -> None:
        self._show()
        self._studio.focus_released.emit()

    def _follow(self) -> None:
        self._keep_typed()
        self._editing = self._workspace.selected
        self._show()

    def _labels(self) -> set[str]:
        entries = self._workspace.entries
        return {entries[id].label for id in self._editing if id in entries}

    def _offer_classes(self) -> None:
        """The model's own follow the user's in the list, so that a correction is spelled as the model spells it."""
        with suppress(ModelError):
            self._classes, self._names = sorted(read_card(self._workspace.model).classes), None
            self._show()

    def _show(self) -> None:
        names, labels = self._workspace.label_names, self._labels()
        with QSignalBlocker(self.box):
            if names != self._names:
                self._names = list(names)
                self.box.clear()
                self.box.addItems(list(dict.fromkeys([*names, *self._classes])))
                self._show_keys(names)
            text = next(iter(labels)) if len(labels) == 1 else ""
            self.box.setCurrentIndex(self.box.findText(text))
            self._editor.setText(text)
        many = len(self._editing) > 1
        self._editor.setPlaceholderText(f"for {len(self._editing):,} objects" if many else "Type a class (L)")
        self.setEnabled(bool(self._editing))

    def _show_keys(self, names: list[str]) -> None:
        self._key_row.setVisible(bool(names))
        for number, key in enumerate(self.keys):
            key.setVisible(number < len(names))
            if number < len(names):
                short = self.fontMetrics().elidedText(names[number], Qt.TextElideMode.ElideRight, _KEY_TEXT_PIXELS)
                key.setText(plain_caption(f"{number + 1} {short}"))
                key.setIcon(dot_icon(self._studio.class_color(names[number])))
                key.setToolTip(plain_tip(f"Label as {names[number]} (key {number + 1}). Right-click to rename."))
