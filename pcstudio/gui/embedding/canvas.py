"""The map on screen: hover, click, lasso, pan and zoom."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from pcstudio.geometry.region import Region
from pcstudio.gui import theme
from pcstudio.gui.embedding.drawing import MapExtent, MapPicture, paint_map

REACH = 10
"""Pixels: how near a dot counts as on it, and how far a drag must go to be a lasso."""
_CARD_WIDTH, _THUMBNAIL = 230, 64


class MapCanvas(QWidget):
    """Draws a `MapPicture`. `describe` gives a row's thumbnail and lines for the card under the pointer."""

    clicked = Signal(int, bool)
    """A row or -1, and whether it adds to the selection."""
    lassoed = Signal(list, bool)

    def __init__(self, describe: Callable[[int], tuple[QPixmap | None, list[str]]]) -> None:
        super().__init__(mouseTracking=True, accessibleName="Map of the embeddings")
        self.picture = MapPicture()
        self.view = MapExtent.around(self.picture.places)
        self.message = ""
        self.hovered = -1
        self._describe = describe
        self._drawn: QPixmap | None = None
        self._moved_by_hand = False
        self._lasso: list[QPointF] = []
        self._grip: QPointF | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setCursor(Qt.CursorShape.CrossCursor)

    @property
    def pixels(self) -> np.ndarray:
        return self.view.pixels(self.picture.places, QRectF(self.rect()))

    def show_picture(self, picture: MapPicture) -> None:
        """The view stays as it is unless something has landed outside it."""
        if picture.places is not self.picture.places:
            self.hovered = -1
        self.picture, area = picture, QRectF(self.rect())
        pixels = self.view.pixels(self._everything(), area)
        if not self._moved_by_hand and not ((pixels > 4) & (pixels < (area.width() - 4, area.height() - 4))).all():
            self.view = MapExtent.around(self._everything())
        self._look(self.view)

    def fit(self) -> None:
        self._moved_by_hand = False
        self._look(MapExtent.around(self._everything()))

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio, colors = self.devicePixelRatioF(), theme.colors()
        if self._drawn is None or self._drawn.size() != self.size() * ratio:
            self._drawn = QPixmap(self.size() * ratio)
            self._drawn.setDevicePixelRatio(ratio)
            with QPainter(self._drawn) as painter:
                paint_map(painter, QRectF(self.rect()), self.picture, self.view)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colors.muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.message)
            if self._lasso:
                (wash := QColor(colors.accent)).setAlphaF(0.12)
                painter.setPen(QPen(QColor(colors.accent), 1.5))
                painter.setBrush(wash)
                painter.drawPolygon(QPolygonF(self._lasso))
            elif self.hovered >= 0:
                self._paint_card(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._lasso = [event.position()]
        else:
            self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._lasso:
            self._lasso.append(at)
            self.update()
        elif self._grip is not None:
            shift, self._grip, self._moved_by_hand = _array(at - self._grip), at, True
            self._look(self.view._replace(centre=self.view.centre - shift / self.view.scale(QRectF(self.rect()))))
        else:
            self._hover(self._row_at(at))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        outline, self._lasso, self._grip = np.array([_array(point) for point in self._lasso]), [], None
        adding = bool(event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier))
        self.update()
        if len(outline) > 2 and np.ptp(outline, axis=0).max() > REACH:
            inside = Region(np.zeros(2), np.eye(2), outline).contains(self.pixels)
            self.lassoed.emit(np.flatnonzero(inside).tolist(), adding)
        elif len(outline):
            self.clicked.emit(self._row_at(event.position()), adding)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._row_at(event.position()) < 0:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        area, (centre, span) = QRectF(self.rect()), self.view
        whole = MapExtent.around(self._everything()).span
        factor = np.clip(0.8 ** (event.angleDelta().y() / 120), (whole / span).max() / 1000, 4 * (whole / span).max())
        under = centre + _array(event.position() - area.center()) / self.view.scale(area)
        self._moved_by_hand, self.hovered = True, -1
        self._look(MapExtent(under + (centre - under) * factor, span * factor))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)

    def _everything(self) -> np.ndarray:
        return np.vstack([self.picture.places, self.picture.backdrop, self.picture.copies])

    def _look(self, view: MapExtent) -> None:
        self.view, self._drawn = view, None
        self.update()

    def _hover(self, row: int) -> None:
        if row != self.hovered:
            self.hovered = row
            self.update()

    def _row_at(self, point: QPointF) -> int:
        squares = np.square(self.pixels - _array(point)) @ np.ones(2)
        return int(squares.argmin()) if squares.min(initial=np.inf) <= REACH**2 else -1

    def _paint_card(self, painter: QPainter) -> None:
        colors, dot = theme.colors(), QPointF(*self.pixels[self.hovered])
        thumbnail, lines = self._describe(self.hovered)
        painter.setPen(QPen(QColor(colors.text), 1.5))
        painter.drawEllipse(dot, self.picture.dot / 2 + 3, self.picture.dot / 2 + 3)
        card = QRectF(dot.x() + 14, 0, _CARD_WIDTH, _THUMBNAIL + 12)
        card.moveTop(float(np.clip(dot.y() - card.height() / 2, 4, self.height() - card.height() - 4)))
        if card.right() > self.width():
            card.moveRight(dot.x() - 14)
        painter.setPen(QColor(colors.border))
        painter.setBrush(QColor(colors.panel))
        painter.drawRoundedRect(card, 7, 7)
        if thumbnail:
            painter.drawPixmap(card.topLeft() + QPointF(6, 6), thumbnail)
        metrics, text = painter.fontMetrics(), card.adjusted(_THUMBNAIL + 14, 0, -8, 0)
        top = text.center().y() - len(lines) * metrics.height() / 2 + metrics.ascent()
        for number, line in enumerate(lines):
            painter.setPen(QColor(colors.muted if number else colors.text))
            short = metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, int(text.width()))
            painter.drawText(QPointF(text.left(), top + number * metrics.height()), short)


def _array(point: QPointF) -> np.ndarray:
    return np.array([point.x(), point.y()])
