"""Tries the current object in many poses, under every model."""

from collections import Counter
from typing import TYPE_CHECKING

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from pcstudio.gui import theme
from pcstudio.gui.side.bars import Bar, Bars
from pcstudio.gui.widgets import button, column, label
from pcstudio.inference.client import Priority
from pcstudio.settings.names import SHIPPED_MODELS

if TYPE_CHECKING:
    from pcstudio.gui.studio import Studio

ROTATIONS = 32
_KEY = "rotations"
_PICKED = "picked model"


class Rotations(QWidget):
    def __init__(self, studio: "Studio") -> None:
        super().__init__()
        self._studio = studio
        self.answers: dict[str, tuple[str, list[str]]] = {}
        """By model: its class for the object as it lies, and for each rotation so far."""
        self.button = button("Test rotations", "mdi6.orbit-variant", self.test, tip=f"Try {ROTATIONS} poses (T)")
        self.bars = Bars()
        self.note = label(role="muted", wrap=True)
        self.setLayout(column(self.button, self.bars, self.note))
        studio.inspection.started_over.connect(self._clear)
        theme.watch(self, self._show)

    @property
    def running(self) -> bool:
        return self._studio.service.has(_KEY)

    def test(self) -> None:
        """Starts the test, or stops one that is running."""
        studio, subject = self._studio, self._studio.inspection.subject
        if self.running or subject is None:
            studio.service.cancel(_KEY)
        else:
            models = list(dict.fromkeys([studio.inspection.model, *SHIPPED_MODELS]))
            self.answers = {model: ("", []) for model in models}
            arguments = {"source": studio.workspace.entries[subject].source, "models": models, "count": ROTATIONS}
            studio.service.request(
                "inspect.rotations",
                arguments,
                lambda _: self._show(),
                self._fail,
                self._progress,
                key=_KEY,
                priority=Priority.NORMAL,
            )
        self._show()

    def _fail(self, text: str) -> None:
        self._studio.notify(text, error=True)
        self._show()

    def _progress(self, report: list) -> None:
        model, unturned, labels = report
        self.answers[model] = unturned, labels
        self._show()

    def _clear(self) -> None:
        self._studio.service.cancel(_KEY)
        self.answers = {}
        self._show()

    def _show(self) -> None:
        colors = theme.colors()
        bars, notes = [], []
        for model, (unturned, labels) in self.answers.items():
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
        self.button.setText("Stop" if self.running else "Test rotations")
