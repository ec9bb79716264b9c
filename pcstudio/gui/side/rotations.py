"""Tries the current object in many poses, under every model."""

from collections import Counter

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from pcstudio.gui import theme
from pcstudio.gui.side.bars import Bar, Bars
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import button, column, label
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.workspace.rotations import ROTATIONS, RotationTest

_PICKED = "picked model"


class Rotations(QWidget):
    """The button that runs a `RotationTest`, and a bar a model for the poses that keep its class."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.test = RotationTest(studio.session, studio.inspection)
        self.button = button("Test rotations", "mdi6.orbit-variant", self.test.toggle, tip=f"Try {ROTATIONS} poses (T)")
        self.bars = Bars()
        self.note = label(role="muted", wrap=True)
        self.setLayout(column(self.button, self.bars, self.note))
        self.test.changed.connect(self._show)
        theme.watch(self, self._show)

    def _show(self) -> None:
        colors = theme.colors()
        bars, notes = [], []
        for model, poses in self.test.poses.items():
            unturned, labels = poses.unturned, poses.labels
            name = model if model in SHIPPED_MODELS else _PICKED
            agreeing = labels.count(unturned)
            color = QColor(colors.good if agreeing == len(labels) else colors.danger)
            bars.append(Bar(name, agreeing / ROTATIONS, f"{agreeing}/{len(labels)}" if labels else "", color))
            if others := [other for other, _ in Counter(labels).most_common() if other != unturned]:
                notes.append(f"{name} also says {', '.join(others[:2])}{'…' if len(others) > 2 else ''}")
        self.bars.show_bars(bars)
        self.bars.setVisible(bool(bars))
        self.note.setText("\n".join(notes) or "Poses in which each model keeps its class")
        self.note.setVisible(bool(bars))
        self.button.setText("Stop" if self.test.running else "Test rotations")
