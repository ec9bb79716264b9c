"""Turning and damaging the object on screen."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFrame, QSlider, QSpinBox

from pcstudio.gui.widgets import button, column, frame, label, picker, plain_tip, row, slider
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.state import Workspace

_LAST_SEED = 9999
# The slider's last step, what one step is worth, and what it does.
_SLIDERS = {
    "thin": (96, 0.01, "Take out this share of the points that the model reads"),
    "jitter": (40, 0.005, "Add noise, as a share of the object's radius"),
    "cut": (90, 0.01, "Cut off this share of the object with a plane"),
}


class PerturbationControls(QFrame):
    """The strip under the 3D view. It mirrors `Inspection.perturbation`, however that was set."""

    def __init__(self, workspace: Workspace, inspection: Inspection) -> None:
        super().__init__()
        self._workspace = workspace
        self._inspection = inspection
        self._last_seed = 0
        self.rotate_button = button(
            "Random rotation", "mdi6.rotate-3d-variant", self.rotate, tip="Turn the object and classify it again (R)"
        )
        self.turn = picker("Kind of rotation")
        self.turn.addItem("Any axis", "SO3")
        self.turn.addItem("About z", "z")
        self.turn.activated.connect(lambda: self._turn_by(inspection.seed or self._last_seed + 1))
        self.seed = QSpinBox(prefix="Seed ", maximum=_LAST_SEED)
        self.seed.setSpecialValueText("Seed")
        self.seed.setKeyboardTracking(False)
        self.seed.setAccessibleName("Seed")
        self.seed.setFixedWidth(self.fontMetrics().horizontalAdvance("Seed 0000") + 32)
        self.seed.setToolTip(plain_tip("The same seed gives the same rotation"))
        self.seed.valueChanged.connect(self._turn_by)
        self.upright_button = button(
            "Stand upright",
            "mdi6.format-vertical-align-bottom",
            inspection.stand_upright,
            tip="Turn the object so that the up direction which moment predicts is z (U)",
        )
        self.reset_button = button("Reset", "mdi6.restore", inspection.reset, tip="Back to the file as it is (0)")
        self.sliders: dict[str, QSlider] = {}
        self._readouts = {name: label(role="muted") for name in _SLIDERS}
        sliders = row(spacing=7)
        for name, (steps, _, tip) in _SLIDERS.items():
            self.sliders[name] = slider(name, 0, steps, tip)
            self.sliders[name].valueChanged.connect(self._damage)
            self._readouts[name].setFixedWidth(self.fontMetrics().horizontalAdvance("00.0% "))
            for widget in (label(name.capitalize()), self.sliders[name], self._readouts[name]):
                sliders.addWidget(widget)
        self.slider_row = frame(sliders, margins=(2, 0, 0, 0))
        buttons = row(self.rotate_button, self.turn, self.seed, None, self.upright_button, self.reset_button)
        self.setProperty("role", "bottom-strip")
        self.setLayout(layout := column(buttons, self.slider_row, spacing=7))
        layout.setContentsMargins(10, 8, 10, 8)
        inspection.perturbation_changed.connect(self._show)
        self._show()

    def rotate(self) -> None:
        self._turn_by(self._last_seed % _LAST_SEED + 1)

    def _turn_by(self, seed: int) -> None:
        if seed:
            self._last_seed = seed
            self._inspection.rotate(self.turn.currentData(), seed)
        else:
            self._inspection.reset()

    def _damage(self) -> None:
        self._inspection.damage(**{name: each.value() * _SLIDERS[name][1] for name, each in self.sliders.items()})

    def _show(self) -> None:
        inspection = self._inspection
        self.setEnabled(inspection.subject is not None)
        self.reset_button.setEnabled(inspection.perturbation.active)
        up = self._workspace.up_of(inspection.subject) if inspection.subject else None
        self.turn.setItemText(1, "About up" if isinstance(up, tuple) else f"About {up or 'z'}")
        with QSignalBlocker(self.seed):
            self.seed.setValue(inspection.seed)
        for name, each in self.sliders.items():
            amount = getattr(inspection.perturbation, name)
            with QSignalBlocker(each):
                each.setValue(round(amount / _SLIDERS[name][1]))
            self._readouts[name].setText(f"{100 * amount:.3g}%")
