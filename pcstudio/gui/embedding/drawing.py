"""Paints the map with any painter, so that the screen, PNG and SVG agree."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from pcstudio.gui import theme
from pcstudio.gui.embedding.coloring import Category

MARGIN = 22
LEGEND_STEP = 20
MOST_NAMED_AROUND = 50
MOST_ROUND = 4000
"""Past this many, dots are plain squares, which draw ten times as fast."""
_NOWHERE = np.empty((0, 2), np.float32)


class MapExtent(NamedTuple):
    """The part of the map that fills a rectangle."""

    centre: np.ndarray
    span: np.ndarray

    @classmethod
    def around(cls, places: np.ndarray) -> "MapExtent":
        low, high = (places.min(0), places.max(0)) if len(places) else (np.zeros(2), np.ones(2))
        return cls((low + high) / 2, np.maximum(high - low, 0.05))

    def scale(self, area: QRectF) -> np.ndarray:
        return np.array([area.width() - 2 * MARGIN, 2 * MARGIN - area.height()]) / self.span

    def pixels(self, places: np.ndarray, area: QRectF) -> np.ndarray:
        return (places - self.centre) * self.scale(area) + (area.center().x(), area.center().y())


@dataclass(eq=False)
class MapPicture:
    """All that the map shows: the objects, the model's own classes behind them, and rotated copies."""

    places: np.ndarray = field(default_factory=_NOWHERE.copy)
    categories: list[Category] = field(default_factory=list)
    listed: np.ndarray | None = None
    """A mask of the objects that pass the table's filter; the others are faint."""
    selected: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    backdrop: np.ndarray = field(default_factory=_NOWHERE.copy)
    backdrop_names: list[str] = field(default_factory=list)
    copies: np.ndarray = field(default_factory=_NOWHERE.copy)

    @property
    def dot(self) -> float:
        return float(np.clip(110 / np.sqrt(len(self.places) + 1), 2, 9))


def paint_map(painter: QPainter, area: QRectF, picture: MapPicture, view: MapExtent) -> None:
    """For the screen and for exports alike."""
    colors, pixels = theme.colors(), view.pixels(picture.places, area)
    smooth = len(pixels) <= MOST_ROUND
    painter.fillRect(area, QColor(colors.canvas))

    def dots(at: np.ndarray, color: QColor | str, size: float, opacity: float = 1, rounded: bool = smooth) -> None:
        x, y = at[((at > -size) & (at < (area.right() + size, area.bottom() + size))).all(1)].T.astype(float)
        (ink := QColor(color)).setAlphaF(opacity)
        cap = Qt.PenCapStyle.RoundCap if rounded else Qt.PenCapStyle.SquareCap
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, rounded)
        painter.setPen(QPen(ink, size if rounded else round(size), c=cap))
        if len(x):
            painter.drawPointsNp(np.ascontiguousarray(x), np.ascontiguousarray(y))  # type: ignore[arg-type]

    backdrop = view.pixels(picture.backdrop, area)
    dots(backdrop, colors.faint, 4, 0.4, True)
    _name_classes(painter, area, backdrop, picture.backdrop_names, pixels[:MOST_NAMED_AROUND])
    listed = np.ones(len(pixels), bool) if picture.listed is None else picture.listed
    # Grey lies under colour, and a small class over a large one.
    layers = sorted(picture.categories, key=lambda category: (not category.key[0], -len(category.rows)))
    dots(pixels[~listed], colors.faint, picture.dot * 0.6, 0.35 if smooth else 0.15)
    chosen = np.zeros(len(pixels), bool)
    chosen[picture.selected] = True
    for _, color, rows in layers:
        dots(pixels[rows[listed[rows] & ~chosen[rows]]], color, picture.dot, 0.9 if smooth else 1)
    dots(pixels[chosen], colors.text, picture.dot + (3 if smooth else 2))
    for _, color, rows in layers:
        dots(pixels[rows[chosen[rows]]], color, picture.dot)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colors.accent), 1.5))
    for x, y in view.pixels(picture.copies, area):
        painter.drawEllipse(QPointF(x, y), 3, 3)


def paint_legend(painter: QPainter, area: QRectF, categories: list[Category]) -> None:
    """For exports; on screen the legend is a widget."""
    painter.fillRect(area, QColor(theme.colors().canvas))
    metrics = painter.fontMetrics()
    for line, (key, color, rows) in enumerate(categories):
        y = area.top() + MARGIN + line * LEGEND_STEP
        painter.setPen(QPen(color, 9, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoint(QPointF(area.left() + 10, y))
        painter.setPen(QColor(theme.colors().text))
        text = metrics.elidedText(f"{key[1]} ({len(rows):,})", Qt.TextElideMode.ElideMiddle, int(area.width()) - 28)
        painter.drawText(QPointF(area.left() + 22, y + metrics.ascent() / 2 - 1), text)


def _name_classes(painter: QPainter, area: QRectF, pixels: np.ndarray, names: list[str], objects: np.ndarray) -> None:
    """Each name stands at the heart of its class, where there is room. Classes near the objects go first."""
    hearts, labels = {}, np.array(names)
    for name in dict.fromkeys(names):
        members = pixels[labels == name][:MOST_NAMED_AROUND]
        hearts[name] = members[np.linalg.norm(members[:, None] - members, axis=-1).sum(1).argmin()]
    painter.setPen(QColor(theme.colors().muted))
    taken: list[QRectF] = []
    for name in sorted(hearts, key=lambda name: np.square(objects - hearts[name]).sum(1).min(initial=np.inf)):
        box = QRectF(painter.fontMetrics().boundingRect(name)).adjusted(-3, 0, 3, 0)
        box.moveCenter(QPointF(*hearts[name] - (0, 12)))
        if area.contains(box) and not any(box.intersects(other) for other in taken):
            taken.append(box)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
