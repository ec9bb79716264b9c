"""One object as the auto-encoder rebuilds and draws it, epoch by epoch."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QWidget
from safetensors import SafetensorError
from safetensors.numpy import load_file

from pcstudio.geometry.thumbnail import thumbnail
from pcstudio.gui import theme
from pcstudio.gui.inking import inked
from pcstudio.gui.jobs.views import pixmap_of
from pcstudio.gui.jobs.watch import Watched
from pcstudio.gui.widgets import column, label, row, slider
from pcstudio.settings.job import SAMPLES_FOLDER
from pcstudio.settings.names import VIEWS


class SampleView(QWidget):
    """A slider picks the epoch, and follows the newest while it rests at its end."""

    def __init__(self) -> None:
        super().__init__()
        self.pictures = _Pictures()
        self._files: list[Path] = []
        self._epoch = label(role="muted")
        self.slider = slider("Epoch", 0, 0)
        self.slider.valueChanged.connect(self._show)
        self._epoch.setMinimumWidth(70)
        self.setLayout(layout := column(self.pictures, row(self._epoch, self.slider), spacing=2))
        layout.setStretch(0, 1)

    def show_job(self, watched: Watched) -> None:
        files = sorted((watched.path / SAMPLES_FOLDER).glob("[0-9]*.safetensors"))
        if files != self._files:
            following = self.slider.value() == self.slider.maximum() or files[:1] != self._files[:1]
            self._files = files
            self.slider.setMaximum(max(len(files) - 1, 0))
            if following:
                self.slider.setValue(self.slider.maximum())
            self._show()

    def _show(self) -> None:
        try:
            file = self._files[self.slider.value()]
            arrays = {name: array.astype(np.float32) for name, array in load_file(file).items()}
            clouds = [pixmap_of(thumbnail(arrays[name], 160)) for name in ("aligned", "rebuilt")]
            ink = QColor(theme.colors().accent)
            views = [[QPixmap.fromImage(inked(view, ink)) for view in arrays[name]] for name in ("views", "generated")]
            self.pictures.show_pictures(clouds, views)
            self._epoch.setText(f"Epoch {file.stem.lstrip('0')}")
        except (IndexError, KeyError, ValueError, OSError, SafetensorError):
            self.pictures.show_pictures([], [])
            self._epoch.setText("No sample")


class _Pictures(QWidget):
    """The two clouds on the left; on the right, the projected views above the generated ones."""

    def __init__(self) -> None:
        super().__init__()
        self.clouds: list[QPixmap] = []
        self.views: list[list[QPixmap]] = []

    def show_pictures(self, clouds: list[QPixmap], views: list[list[QPixmap]]) -> None:
        self.clouds, self.views = clouds, views
        self.update()

    def paintEvent(self, event: object) -> None:
        gap, line, margin = 6, self.fontMetrics().height() + 6, self.fontMetrics().horizontalAdvance("Generated") + 24
        side = max(min(self.height() - line - 2, int((self.width() - margin - 5 * gap) / 3.5)), 2 * gap)
        small, colors = (side - gap) // 2, theme.colors()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(QColor(colors.muted))

            def draw(picture: QPixmap, area: QRect, title: str) -> None:
                painter.fillRect(area, QColor(colors.window))
                painter.drawPixmap(area, picture)
                painter.drawText(QRect(area.x(), 0, area.width(), line), Qt.AlignmentFlag.AlignCenter, title)

            for at, (cloud, title) in enumerate(zip(self.clouds, ("Object, PCA-aligned", "Rebuilt"), strict=False)):
                draw(cloud, QRect(at * (side + gap), line, side, side), title)
            left = 2 * (side + gap) + margin
            for level, (views, kind) in enumerate(zip(self.views, ("Projected", "Generated"), strict=False)):
                top = line + level * (small + gap)
                to_right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(QRect(left - margin, top, margin - gap, small), to_right, kind)
                for at, (view, name) in enumerate(zip(views, VIEWS, strict=False)):
                    draw(view, QRect(left + at * (small + gap), top, small, small), "" if level else name.capitalize())
