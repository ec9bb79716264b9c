"""Asking how large a picture of the 3D view should be."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from pcstudio.gui.widgets import label

DOTS_AN_INCH = 300
_SIDES = (64, 8192)


class PictureSizeDialog(QDialog):
    """Width and height in pixels, at first in the view's own proportions and as wide as a page."""

    def __init__(self, parent: QWidget, view: QSize) -> None:
        super().__init__(parent)
        self.setWindowTitle("Size of the picture")
        self._aspect = view.width() / view.height()
        self.across, self.down = (QSpinBox(minimum=_SIDES[0], maximum=_SIDES[1], suffix=" pixels") for _ in range(2))
        self.proportional, self._printed = QCheckBox("Keep the view's proportions"), label(role="muted")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("Width", self.across)
        form.addRow("Height", self.down)
        for widget in (self.proportional, self._printed, buttons):
            form.addRow(widget)
        for signal in (self.across.valueChanged, self.down.valueChanged, self.proportional.toggled):
            signal.connect(self._follow)
        self.proportional.setChecked(True)
        self.across.setValue(2400)

    @property
    def chosen(self) -> QSize:
        return QSize(self.across.value(), self.down.value())

    def _follow(self) -> None:
        self.down.setEnabled(not self.proportional.isChecked())
        if self.proportional.isChecked():
            self.down.setValue(round(self.across.value() / self._aspect))
        across, down = (2.54 * side.value() / DOTS_AN_INCH for side in (self.across, self.down))
        self._printed.setText(f"{across:.1f} × {down:.1f} cm at {DOTS_AN_INCH} dots an inch")
