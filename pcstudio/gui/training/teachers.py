"""The training form's choice of models to distil from."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton

from pcstudio.gui.widgets import plain_caption, plain_tip
from pcstudio.workspace.models import known_models
from pcstudio.workspace.state import Workspace


class TeacherChoice(QPushButton):
    """A menu in which any number of models can be ticked."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("None")
        self._workspace = workspace
        self._offered: dict[str, str] = {}
        self.setStyleSheet("QPushButton { text-align: left; padding-left: 7px }")
        self.setMenu(QMenu(self))
        self.setToolTip(plain_tip("Distil: also learn the answers of trained models that have the same classes"))
        self.menu().triggered.connect(lambda: self.changed.emit())
        self.changed.connect(self._show)

    @property
    def models(self) -> list[str]:
        """Those that are ticked."""
        return [action.data() for action in self.menu().actions() if action.isChecked()]

    def offer(self, kind: str | None) -> None:
        """The models that can teach one of this architecture. Ticks stay where they still can."""
        able = {
            name: model
            for name, (model, card) in known_models(self._workspace).items()
            if card.architecture.kind == kind and card.traits.distils and not card.taught
        }
        if able != self._offered:
            self._offered, ticked = able, self.models
            self.menu().clear()
            for name, model in able.items():
                action = self.menu().addAction(plain_caption(name))
                action.setData(model)
                action.setCheckable(True)
                action.setChecked(model in ticked)
        self._show()

    def _show(self) -> None:
        names = [name for name, model in self._offered.items() if model in self.models]
        self.setText(f"{len(names)} models" if names[1:] else plain_caption(names[0][:24]) if names else "None")
        self.setEnabled(bool(self._offered))
