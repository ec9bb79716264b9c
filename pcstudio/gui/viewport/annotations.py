"""What is painted over the 3D picture: captions, axes and the colour legend."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QLinearGradient, QPainter, QPen

from pcstudio.gui.theme import colors
from pcstudio.gui.viewport.camera import Camera, Pane

_AXIS_COLORS = ("#e5484d", "#2fa866", "#3b82f6")
_AXIS_PIXELS = 19
_MOST_NAMES = 80
_TOP_LEFT = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft


class RampLegend(NamedTuple):
    """A colour ramp, with a word for each end."""

    ramp: np.ndarray
    """(256, 3) uint8."""
    low: str
    high: str


def paint_pane(painter: QPainter, pane: Pane, camera: Camera, cell: QRectF) -> None:
    """Its borders, caption, note, marks, ruler and axes."""
    painter.setPen(QColor(colors().border))
    if cell.left():
        painter.drawLine(cell.topLeft(), cell.bottomLeft())
    if cell.top():
        painter.drawLine(cell.topLeft(), cell.topRight())
    area, font = cell.adjusted(12, 9, -48, 0), painter.font()
    if pane.caption:
        bold = QFont(font)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setFont(bold)
        painter.setPen(QColor(colors().text))
        painter.drawText(area, _TOP_LEFT, pane.caption)
        area.adjust(0, painter.fontMetrics().height() + 1, 0, 0)
        painter.setFont(font)
    painter.setPen(QColor(colors().muted))
    painter.drawText(area, _TOP_LEFT | Qt.TextFlag.TextWordWrap, pane.note)
    _paint_marks(painter, pane, camera, cell)
    if pane.ruler:
        ends = [QPointF(*end) for end in camera.on_screen(np.array(pane.ruler) @ pane.turn.T, cell)]
        painter.setPen(QPen(QColor(colors().danger), 2))
        painter.setBrush(QColor(colors().panel))
        painter.drawLine(ends[0], ends[-1])
        for end in ends:
            painter.drawEllipse(end, 3, 3)
    if pane.axes is not None:
        _paint_axes(painter, camera.basis @ pane.axes, cell.bottomLeft() + QPointF(36, -34))


def _paint_marks(painter: QPainter, pane: Pane, camera: Camera, cell: QRectF) -> None:
    """A name is left out where an earlier one is in its way; those of picked objects come first."""
    metrics, taken = painter.fontMetrics(), list[QRectF]()
    for mark in sorted(pane.marks, key=lambda mark: not mark.picked):
        corners = camera.on_screen(mark.corners @ pane.turn.T, cell)
        painter.setPen(QPen(QColor(colors().text), 1))
        for start, end in [(at, at | bit) for at in range(8) for bit in (1, 2, 4) if at < at | bit] * mark.picked:
            painter.drawLine(QPointF(*corners[start]), QPointF(*corners[end]))
        text = metrics.elidedText(mark.text, Qt.TextElideMode.ElideRight, 140)
        pill = QRectF(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height() + 2)
        pill.moveCenter(QPointF(*corners[1::2].mean(0)))
        if text and cell.contains(pill) and len(taken) < _MOST_NAMES and not any(map(pill.intersects, taken)):
            taken.append(pill)
            painter.setPen(QPen(mark.color, 1.5))
            painter.setBrush(QColor(colors().panel))
            painter.drawRoundedRect(pill, 4, 4)
            painter.setPen(QColor(colors().text))
            painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)


def _paint_axes(painter: QPainter, seen: np.ndarray, origin: QPointF) -> None:
    for axis in np.argsort(seen[2]):
        step = QPointF(seen[0, axis], -seen[1, axis]) * _AXIS_PIXELS
        if step.manhattanLength() > 3:
            painter.setPen(QPen(QColor(_AXIS_COLORS[axis]), 1.6, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(origin, origin + step)
            place = origin + step * (1 + 7 / np.hypot(step.x(), step.y()))
            painter.drawText(QRectF(place.x() - 8, place.y() - 9, 16, 16), Qt.AlignmentFlag.AlignCenter, "xyz"[axis])


def paint_legend(painter: QPainter, legend: RampLegend, area: QRectF) -> None:
    """In the area's lower right corner."""
    metrics = painter.fontMetrics()
    width = max(110, metrics.horizontalAdvance(legend.low + legend.high) + 24)
    bar = QRectF(area.right() - width - 14, area.bottom() - 18, width, 6)
    gradient = QLinearGradient(bar.topLeft(), bar.topRight())
    for stop in range(0, 256, 51):
        gradient.setColorAt(stop / 255, QColor(*legend.ramp[stop].tolist()))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(gradient)
    painter.drawRoundedRect(bar, 3, 3)
    painter.setPen(QColor(colors().muted))
    above = QRectF(bar.left(), bar.top() - metrics.height() - 2, width, metrics.height())
    painter.drawText(above, Qt.AlignmentFlag.AlignLeft, legend.low)
    painter.drawText(above, Qt.AlignmentFlag.AlignRight, legend.high)
