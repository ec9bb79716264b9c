"""Named shares as horizontal bars."""

from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from pcstudio.gui import theme
from pcstudio.gui.widgets import plain_tip


class Bar(NamedTuple):
    """`share`, from 0 to 1, is its length, and `value` the text at its end."""

    name: str
    share: float
    value: str
    color: QColor


class Bars(QWidget):
    """A line for each bar, painted as one widget."""

    double_clicked = Signal(str)
    """With a bar's name."""

    def __init__(self) -> None:
        super().__init__()
        self.bars: list[Bar] = []
        self._step = self.fontMetrics().height() + 6
        self.show_bars([])

    def show_bars(self, bars: list[Bar], rows: int = 0) -> None:
        """`rows` keeps room for that many, so that the panel below does not jump."""
        self.bars = bars
        self.setFixedHeight(max(len(bars), rows) * self._step)
        text = "\n".join(f"{bar.name}: {bar.value}" for bar in bars)
        self.setToolTip(plain_tip(text))
        self.setAccessibleName(text)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if 0 <= (index := int(event.position().y() // self._step)) < len(self.bars):
            self.double_clicked.emit(self.bars[index].name)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, metrics = theme.colors(), self.fontMetrics()
        values = max(metrics.horizontalAdvance(text) for text in (">99%", *(bar.value for bar in self.bars))) + 8
        names = 0.36 * self.width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, bar in enumerate(self.bars):
                line = QRectF(0, index * self._step, self.width(), self._step)
                painter.setPen(QColor(colors.text))
                name = metrics.elidedText(bar.name, Qt.TextElideMode.ElideRight, int(names) - 6)
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, name)
                painter.setPen(QColor(colors.muted))
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, bar.value)
                track = QRectF(names, line.center().y() - 4, line.width() - names - values, 8)
                painter.setPen(Qt.PenStyle.NoPen)
                for color, share in ((QColor(colors.hover), 1.0), (bar.color, bar.share)):
                    if share > 0:
                        painter.setBrush(color)
                        width = max(track.width() * share, 3)
                        painter.drawRoundedRect(QRectF(track.left(), track.top(), width, track.height()), 3, 3)
