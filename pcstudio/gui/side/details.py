"""What the current object's file says of itself."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from pcstudio.gui.widgets import label
from pcstudio.workspace.state import Workspace

_MOST_FIELDS = 24


class Details(QWidget):
    """Its unit, up axis, coordinate system and fields."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.values = {title: label(wrap=True) for title in ("Unit", "Up", "System", "Fields")}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 4)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(1, 1)
        for line, (title, value) in enumerate(self.values.items()):
            grid.addWidget(label(f"{title} ", "muted"), line, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(value, line, 1)
        workspace.current_changed.connect(self._show)

    def _show(self) -> None:
        entries = self._workspace.entries
        if (entry := entries.get(self._workspace.current or "")) and (facts := entries.get(entry.parent, entry).facts):
            more = [f"{len(facts.fields) - _MOST_FIELDS} more"] * (len(facts.fields) > _MOST_FIELDS)
            texts = facts.unit, facts.up, facts.crs, ", ".join([*facts.fields[:_MOST_FIELDS], *more]) or "none"
            for value, text in zip(self.values.values(), texts, strict=True):
                value.setText(text or "not stated")
