"""The sheet of mouse actions and keys."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from pcstudio.gui.widgets import label

_SHEET = {
    "3D view": {
        "Drag": "Orbit",
        "Right-drag, Shift+drag": "Pan",
        "Wheel": "Zoom",
        "Double-click": "Orbit about that point",
        "Arrows, +, −": "Orbit and zoom, once Tab has reached the view",
        "F, Z": "Fit all, zoom to a scene's picked objects",
        "Ctrl+1 to Ctrl+6": "Original, rotated, aligned, rebuilt, side by side, neighbours",
        "C, E, [, ]": "Colouring, eye-dome lighting, point size",
    },
    "Objects": {
        "Up, Down": "Previous and next object; with Shift, select several",
        "R, U, 0": "Random rotation, stand upright, reset",
        "T": "Test rotations",
        "A": "Accept the answer, and go to the next unsure object",
        "L": "Type a label",
        "1 to 9": "Give that label and go to the next object",
        "Backspace": "Clear the label",
        "Delete": "Remove from the table; the file stays",
        "Ctrl+Z": "Undo",
    },
}


def show_help(parent: QWidget) -> None:
    """Opens the sheet beside the window, without blocking it."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Mouse and keys – pcstudio")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = QGridLayout(dialog)
    grid.setContentsMargins(20, 6, 20, 18)
    grid.setHorizontalSpacing(24)
    for heading, lines in _SHEET.items():
        grid.addWidget(title := label(heading, "title"), grid.rowCount(), 0)
        title.setContentsMargins(0, 10, 0, 2)
        for keys, meaning in lines.items():
            grid.addWidget(label(keys), line := grid.rowCount(), 0)
            grid.addWidget(label(meaning, "muted"), line, 1)
    dialog.show()
