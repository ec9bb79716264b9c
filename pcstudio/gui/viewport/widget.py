"""The 3D view as the rest of the window sees it: panes go in; clicks and outlines come out."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget

from pcstudio.gui import theme
from pcstudio.gui.viewport.annotations import RampLegend, paint_legend, paint_pane
from pcstudio.gui.viewport.camera import STANDARD_VIEWS, Camera, Pane, cells
from pcstudio.gui.viewport.opengl import graphics
from pcstudio.gui.widgets import Debounce
from pcstudio.workspace.signal import Signal

if TYPE_CHECKING:
    from pcstudio.gui.viewport.canvas import VtkCanvas

Outline = Literal["lasso", "box"]

_STARTING = "Starting the 3D view…"
_NO_OPENGL = "The 3D view needs OpenGL 3.2. Run 'pcstudio doctor'."
_DEGREES_PER_PIXEL = 0.4
_CLICK_PIXELS = 4
_SETTLE_MILLISECONDS = 300
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_ZOOMS = {Qt.Key.Key_Plus: 1.25, Qt.Key.Key_Equal: 1.25, Qt.Key.Key_Minus: 0.8}


class _Overlay(QWidget):
    def __init__(self, view: "ViewportWidget") -> None:
        super().__init__(view)
        self._view = view
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._view.annotate(painter)


class ViewportWidget(QWidget):
    """Owns the camera and takes the mouse. It draws nothing in 3D until `start` has loaded VTK."""

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera()
        self.panes: list[Pane] = []
        self.point_size = 1.0
        self.lit = True
        self.clicked: Signal[[int]] = Signal()
        """With the index of the point in its pane."""
        self.pressed: Signal[[]] = Signal()
        self.canvas: VtkCanvas | None = None
        self._legend: RampLegend | None = None
        self._message = ""
        self._fitted = self._tightly = True
        self._moving = False
        self._pressed = self._pointer = QPointF()
        self._dragged = False
        self._outlining: tuple[Outline, Callable[[np.ndarray], object]] | None = None
        self._outline: list[QPointF] = []
        self._settle = Debounce(self, _SETTLE_MILLISECONDS, self._come_to_rest)
        if graphics().renderer:
            # Qt rebuilds a window that gains its first OpenGL widget, so one is there from the start.
            QOpenGLWidget(self).hide()
        self._overlay = _Overlay(self)
        self.setMinimumSize(240, 120)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("3D view")
        theme.watch(self, self.redraw)

    def start(self) -> None:
        from pcstudio.gui.viewport.canvas import VtkCanvas

        self.canvas = VtkCanvas(self)
        self.canvas.setGeometry(self.rect())
        self.canvas.lower()
        self.redraw()
        # Its first frame gets a turn of the event loop to itself.
        Debounce(self, 5, self.canvas.show)()

    def release(self) -> None:
        self._settle.stop()
        if self.canvas:
            self.canvas.release()
            self.canvas = None

    def show_panes(self, panes: list[Pane], legend: RampLegend | None, message: str, tightly: bool) -> None:
        fresh = bool(panes) and not (self.panes and self.panes[0].points is panes[0].points)
        self.panes, self._legend, self._message, self._tightly = panes, legend, message, tightly
        if self._fitted:
            self.camera.fit(panes, self._cells()[0], tightly)
        # A large cloud appears thinned first, so that stepping through such clouds stays quick.
        self.redraw(moving=self._moving or fresh)

    def show_marks(self, panes: list[Pane]) -> None:
        """For panes that differ from those shown only in what is drawn over them, which spares the 3D view."""
        self.panes = panes
        self._overlay.update()

    def fit(self) -> None:
        self._fitted = True
        self.camera.fit(self.panes, self._cells()[0], self._tightly)
        self.redraw(moving=True)

    def fit_next(self) -> None:
        self._fitted = True

    def zoom_to(self, points: np.ndarray, least_reach: float) -> None:
        """Centres on these points of the first pane, with a little of their surroundings."""
        low, high = points.min(axis=0), points.max(axis=0)
        self.camera.focus = self.panes[0].turn @ (low + high) / 2
        self.camera.reach = max(1.3 * float(np.linalg.norm(high - low)), least_reach)
        self._fitted = False
        self.redraw(moving=True)

    def look_from(self, name: str) -> None:
        self.camera.azimuth, self.camera.elevation = STANDARD_VIEWS[name]
        self.fit()

    def redraw(self, moving: bool = False) -> None:
        limits = graphics()
        self._moving = moving and any(pane.cost * len(self.panes) > limits.moving_points for pane in self.panes)
        if self._moving:
            self._settle()
        if self.canvas:
            budget = limits.moving_points if self._moving else limits.still_points
            ground = QColor(theme.colors().canvas)
            self.canvas.draw(self.panes, self.camera, budget, self._moving, self.point_size, self.lit, ground)
        self._overlay.update()

    def picture(self) -> QImage:
        """The view at rest, with its captions."""
        self.redraw()
        image = self.canvas.grabFramebuffer() if self.canvas else self.grab().toImage()
        image.setDevicePixelRatio(self.devicePixelRatioF())
        with QPainter(image) as painter:
            painter.setFont(self.font())
            self.annotate(painter)
        return image

    def picture_of(self, size: QSize) -> QImage:
        """The view drawn anew in so many pixels. Points and text grow with it; another shape shows more around it."""
        canvas, before, reach = self.canvas, self.size(), self.camera.reach
        if not canvas:
            return self.picture().scaled(size)
        scale, ratio = min(size.width() / before.width(), size.height() / before.height()), self.devicePixelRatioF()
        try:
            pixel = self.camera.pixel(self._cells()[0])
            self.resize(size / scale)
            self.camera.reach = pixel * self._cells()[0].height() / 2
            canvas.resize(math.ceil(size.width() / ratio), math.ceil(size.height() / ratio))
            canvas.magnification = scale / ratio
            self.redraw()
            image = canvas.grabFramebuffer().copy(0, 0, size.width(), size.height())
            image.setDevicePixelRatio(scale)
            with QPainter(image) as painter:
                painter.setFont(self.font())
                self.annotate(painter)
            return image
        finally:
            canvas.magnification = 1
            self.resize(before)
            canvas.resize(before)
            self.camera.reach = reach
            self.redraw()

    def outline(self, kind: Outline, callback: Callable[[np.ndarray], object]) -> None:
        """The next drag draws an outline, which is handed over as a polygon in the view's plane."""
        self._outlining = kind, callback
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocus()
        self._overlay.update()

    def end_outline(self) -> None:
        self._outlining, self._outline = None, []
        self.unsetCursor()
        self._overlay.update()

    def annotate(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        area, colors = QRectF(self.rect()), theme.colors()
        if not self.canvas:
            painter.fillRect(area, QColor(colors.canvas))
        for pane, cell in zip(self.panes, self._cells(), strict=False):
            paint_pane(painter, pane, self.camera, cell)
        if self._legend:
            paint_legend(painter, self._legend, area)
        message = self._message if self.canvas else _STARTING if graphics().renderer else _NO_OPENGL
        painter.setPen(QColor(colors.muted))
        painter.drawText(area.adjusted(40, 0, -40, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, message)
        if self._outlining:
            hint = f"Drag a {self._outlining[0]} around the points. Esc cancels."
            painter.drawText(area.adjusted(0, 10, 0, 0), Qt.AlignmentFlag.AlignHCenter, hint)
            tint = QColor(colors.accent)
            painter.setPen(QPen(tint, 1.5))
            tint.setAlpha(45)
            painter.setBrush(tint)
            painter.drawPolygon(QPolygonF(self._outline))
        elif self.hasFocus() and painter.device() is self._overlay:
            painter.setPen(QColor(colors.accent))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))

    def resizeEvent(self, event: QResizeEvent) -> None:
        for layer in (self.canvas, self._overlay):
            if layer:
                layer.setGeometry(self.rect())
        if self._fitted:
            self.camera.fit(self.panes, self._cells()[0], self._tightly)
        self.redraw(moving=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._pointer = event.position()
        self._dragged = False
        if not self._outlining:
            self.pressed.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = event.position()
        self._dragged |= (place - self._pressed).manhattanLength() > _CLICK_PIXELS
        if not self._dragged or not event.buttons():
            return
        step, self._pointer = place - self._pointer, place
        left = event.buttons() == Qt.MouseButton.LeftButton
        if left and self._outlining:
            if self._outlining[0] == "box":
                self._outline = QPolygonF(QRectF(self._pressed, place)).toList()
            else:
                self._outline += [place] if self._outline else [self._pressed, place]
            self._overlay.update()
        else:
            self._move(step.x(), step.y(), pan=not left or bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self._outlining and len(self._outline) > 2:
            callback, pixels = self._outlining[1], np.array([place.toTuple() for place in self._outline])
            self.end_outline()
            callback(self.camera.in_plane(pixels, self._cell_at(self._pressed)[1]))
        elif not self._dragged and (point := self._point_at(event.position())) is not None:
            self.clicked.emit(point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Makes the point the centre of the orbit."""
        self._dragged = True
        if (point := self._point_at(event.position())) is None:
            self.fit()
            return
        pane = self.panes[self._cell_at(event.position())[0]]
        self.camera.focus, self._fitted = pane.turn @ pane.points[point], False
        self.redraw(moving=True)

    def wheelEvent(self, event: QWheelEvent) -> None:
        place = event.position()
        towards = self.camera.in_plane(np.array(place.toTuple()), self._cell_at(place)[1])
        self._zoom(1.2 ** (event.angleDelta().y() / 120), towards)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ARROWS:
            right, down = _ARROWS[key]
            self._move(25 * right, 25 * down, pan=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif key in _ZOOMS:
            self._zoom(_ZOOMS[key])
        elif key == Qt.Key.Key_Escape and self._outlining:
            self.end_outline()
        else:
            super().keyPressEvent(event)

    def _move(self, right: float, down: float, pan: bool) -> None:
        if pan:
            self.camera.pan(right, down, self._cells()[0])
            self._fitted = False
        else:
            self.camera.orbit(right * _DEGREES_PER_PIXEL, down * _DEGREES_PER_PIXEL)
        self.redraw(moving=True)

    def _zoom(self, factor: float, towards: np.ndarray | None = None) -> None:
        self.camera.zoom(factor, towards)
        self._fitted = False
        self.redraw(moving=True)

    def _come_to_rest(self) -> None:
        self.redraw()

    def _cells(self) -> list[QRectF]:
        return cells(max(len(self.panes), 1), self.width(), self.height())

    def _cell_at(self, place: QPointF) -> tuple[int, QRectF]:
        grid = self._cells()
        return next(((index, cell) for index, cell in enumerate(grid) if cell.contains(place)), (0, grid[0]))

    def _point_at(self, place: QPointF) -> int | None:
        index, cell = self._cell_at(place)
        return self.camera.pick(self.panes[index], np.array(place.toTuple()), cell) if self.panes else None
