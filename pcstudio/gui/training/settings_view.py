"""Every setting of the recipe and the architecture, with an editor that follows from its type."""

from typing import Any, Literal, get_args, get_origin

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QScrollArea

from pcstudio.gui.jobs.fields import Choice, text_field
from pcstudio.gui.widgets import frame, label
from pcstudio.models.architecture import Architecture
from pcstudio.settings.recipe import GROUPS, Recipe, setting_text, setting_title

_ON_THE_FORM = ("kind", "epochs")


class SettingsView(QScrollArea):
    """Shows each default as a placeholder, so that only the user's changes are passed on."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.editors: dict[str, QLineEdit | Choice] = {}
        self._kind: type[Architecture] | None = None

    def changes(self) -> dict[str, str]:
        """Only what the user has set; an empty editor leaves its setting to the recipe."""
        texts = {
            name: editor.text().strip() if isinstance(editor, QLineEdit) else editor.currentData()
            for name, editor in self.editors.items()
        }
        return {name: text for name, text in texts.items() if text}

    def show_defaults(self, recipe: Recipe, architecture: Architecture) -> None:
        """What the user has set of the recipe stays when the model changes."""
        if type(architecture) is not self._kind:
            self._build(type(architecture))
        for name, value in (*recipe, *architecture):
            if isinstance(editor := self.editors.get(name), QLineEdit):
                editor.setPlaceholderText(setting_text(value))
            elif editor is not None:
                editor.setItemText(0, f"({setting_text(value)})")

    def _build(self, kind: type[Architecture]) -> None:
        kept = {name: text for name, text in self.changes().items() if name in Recipe.model_fields}
        fields, self._kind, self.editors = Recipe.model_fields | kind.model_fields, kind, {}
        grid = QGridLayout()
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(2, 1)
        for heading, names in {"The model": tuple(kind.model_fields), **GROUPS}.items():
            grid.addWidget(title := label(heading, "heading"), grid.rowCount(), 0, 1, 3)
            title.setContentsMargins(0, 8 * bool(self.editors), 0, 0)
            for name in (name for name in names if name not in _ON_THE_FORM):
                editor = self.editors[name] = self._editor(name, fields[name].annotation, kept.get(name, ""))
                editor.setFixedWidth(104)
                grid.addWidget(label(setting_title(name)), at := grid.rowCount(), 0)
                grid.addWidget(editor, at, 1)
                grid.addWidget(label(fields[name].description or "", "muted", wrap=True), at, 2)
        self.setWidget(frame(grid, "panel", (4, 5, 4, 4)))

    def _editor(self, name: str, kind: Any, text: str) -> QLineEdit | Choice:
        if kind is bool or get_origin(kind) is Literal:
            choice = Choice(name, {"": "", **{word: word for word in get_args(kind) or ("yes", "no")}})
            choice.choose(text)
            choice.currentIndexChanged.connect(self.edited)
            return choice
        line = text_field(name, "")
        line.setText(text)
        line.textChanged.connect(self.edited)
        return line
