"""What an empty window says."""

from collections.abc import Callable

import qtawesome
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame

from pcstudio.gui import theme
from pcstudio.gui.widgets import button, column, label, row

_FORMATS = "PLY, PCD, LAS, LAZ, E57, OBJ, OFF, STL, GLB, XYZ, CSV, NPY and more"


class Welcome(QFrame):
    """Invites a drop, and offers the examples."""

    def __init__(self, open_examples: Callable[[], object], open_files: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", "canvas")
        picture = qtawesome.IconWidget()
        picture.setIconSize(QSize(64, 64))
        theme.watch(self, lambda: picture.setIcon(theme.icon("mdi6.cube-scan", "accent")))
        self.examples_button = button("Try the examples", "mdi6.shape-outline", open_examples, role="primary")
        lines = (
            picture,
            label("Drop files or a folder here", "display"),
            label("Each point cloud or mesh gets its class, however it is turned.", wrap=True),
        )
        formats = label(_FORMATS, "muted", wrap=True)
        for line in (*lines, formats):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(None, self.examples_button, button("Open files…", "mdi6.file-outline", open_files), None)
        buttons.setContentsMargins(0, 12, 0, 12)
        self.setLayout(layout := column(None, *lines, buttons, formats, None, spacing=10))
        layout.setContentsMargins(40, 10, 40, 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.colors().border), 1.5, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(20, 20, -20, -20), 12, 12)
