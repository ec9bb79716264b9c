"""Every setting of the recipe and the architecture, with an editor that follows from its type."""

from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QScrollArea

from pcstudio.gui.jobs.fields import Choice
from pcstudio.gui.widgets import frame, label
from pcstudio.settings.base import Settings

_ON_THE_FORM = ("kind", "epochs")


class SettingsView(QScrollArea):
    """Shows each default as a placeholder, so that only the user's changes are passed on."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.editors: dict[str, QLineEdit | Choice] = {}

    def changes(self) -> dict[str, str]:
        """Only what the user has set; an empty editor leaves its setting to the recipe."""
        texts = {
            name: editor.text().strip() if isinstance(editor, QLineEdit) else editor.currentData()
            for name, editor in self.editors.items()
        }
        return {name: text for name, text in texts.items() if text}

    def show_defaults(self, *groups: Settings) -> None:
        fields = {
            name: field
            for group in groups
            for name, field in type(group).model_fields.items()
            if name not in _ON_THE_FORM
        }
        if fields.keys() != self.editors.keys():
            self._build(fields)
        for name, value in (pair for group in groups for pair in group if pair[0] in fields):
            editor = self.editors[name]
            if isinstance(editor, QLineEdit):
                editor.setPlaceholderText(_shown(value))
            else:
                editor.setItemText(0, f"({_shown(value)})")

    def _build(self, fields: dict[str, FieldInfo]) -> None:
        grid = QGridLayout()
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(2, 1)
        self.editors = {name: self._editor(name, field.annotation) for name, field in fields.items()}
        for at, (name, editor) in enumerate(self.editors.items()):
            editor.setFixedWidth(104)
            grid.addWidget(label(name.replace("_", " ").capitalize()), at, 0)
            grid.addWidget(editor, at, 1)
            grid.addWidget(label(fields[name].description or "", "muted", wrap=True), at, 2)
        self.setWidget(frame(grid, "panel", (4, 5, 4, 4)))

    def _editor(self, name: str, kind: Any) -> QLineEdit | Choice:
        if kind is bool or get_origin(kind) is Literal:
            choice = Choice(name, {"": "", **{word: word for word in get_args(kind) or ("yes", "no")}})
            choice.currentIndexChanged.connect(self.edited)
            return choice
        line = QLineEdit()
        line.setAccessibleName(name)
        line.setAcceptDrops(False)
        line.textChanged.connect(self.edited)
        return line


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ",".join(value) or "none"
    return f"{value:.3g}" if isinstance(value, float) else str(value)
