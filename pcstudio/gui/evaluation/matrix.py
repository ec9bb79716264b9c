"""A confusion matrix that fits its space: a row a true class, a column an answer."""

import math
from collections import Counter

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from pcstudio.evaluation.results import Evaluation, ProtocolScores
from pcstudio.evaluation.tables import confusion
from pcstudio.gui import theme
from pcstudio.gui.widgets import plain_tip, scaled_font

_STEPS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}
_LONGEST_NAME = 84
_CENTRED = Qt.AlignmentFlag.AlignCenter


class Matrix(QWidget):
    """Emits `picked` with a cell's true class and answer, by number."""

    picked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus, accessibleName="Confusion matrix")
        self.setFont(scaled_font(self.font(), 0.88))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.current: tuple[int, int] | None = None
        self.cells: Counter[tuple[int, int]] = Counter()
        self._names: tuple[str, ...] = ()
        self._sizes: Counter[int] = Counter()
        self._columns: list[int] = []
        """Every true class, which are the rows, and then any other class that was answered."""

    def show_outcome(self, evaluation: Evaluation, outcome: ProtocolScores) -> None:
        self._names, self._sizes = evaluation.classes, Counter(evaluation.labels)
        self._columns = sorted({*evaluation.labels, *outcome.predictions})
        self.cells = confusion(evaluation, outcome)
        # Rather than lose its names, a large matrix scrolls.
        least = math.ceil(0.8 * self.fontMetrics().height())
        self.setMinimumSize(*(count * least + _LONGEST_NAME + 10 for count in (len(self._columns), len(self._sizes))))
        self.mark(None)

    def mark(self, cell: tuple[int, int] | None) -> None:
        self.current = cell
        self.update()

    def describe(self, true: int, said: int) -> str:
        return f"{self._names[true]}, right" if true == said else f"{self._names[true]} taken for {self._names[said]}"

    def cell_area(self, true: int, said: int) -> QRectF:
        first = self._first_cell()
        return first.translated(self._columns.index(said) * first.width(), true * first.height())

    def _first_cell(self) -> QRectF:
        """Names are shown as far as the cells leave room for them."""
        metrics, rows, columns = self.fontMetrics(), max(len(self._sizes), 1), max(len(self._columns), 1)
        line = metrics.height()
        longest = max((metrics.horizontalAdvance(self._names[label]) for label in self._columns), default=0)
        name = min(longest, _LONGEST_NAME) + 8
        left = name if (self.height() - line - 4) / rows >= 0.8 * line else line + 4
        width = min((self.width() - left - 2) / columns, max(name, 56))
        upright = 0.8 * line <= width < 0.6 * name and (self.height() - name) / rows >= 0.8 * line
        top = name if upright else line + 4
        return QRectF(left, top, width, min((self.height() - top - 2) / rows, 44))

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        """Cells can be a few pixels wide, so one with objects in it draws a near miss to itself."""
        first = self._first_cell()
        x, y = (point.x() - first.left()) / first.width(), (point.y() - first.top()) / first.height()
        if point.x() + self.x() < first.left() or point.y() + self.y() < first.top():
            return None  # on the names
        places = {label: at for at, label in enumerate(self._columns)}

        def distance(cell: tuple[int, int]) -> float:
            across, down = abs(places[cell[1]] + 0.5 - x) - 0.5, abs(cell[0] + 0.5 - y) - 0.5
            return max(across * first.width(), down * first.height())

        nearest = min(self.cells, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= 3 else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            self.picked.emit(*cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows step to the next cell that holds objects."""
        if event.key() not in _STEPS or not self.cells:
            super().keyPressEvent(event)
            return
        down, across = _STEPS[Qt.Key(event.key())]
        cells = sorted(self.cells, key=lambda cell: cell[::-1] if down else cell)
        at = cells.index(self.current) + down + across if self.current in cells else 0
        self.picked.emit(*cells[at % len(cells)])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            cell = self._cell_at(QPointF(event.pos()))
            text = f"{self.describe(*cell)}: {self.cells[cell]} of {self._sizes[cell[0]]}" if cell else ""
            QToolTip.showText(event.globalPos(), plain_tip(text), self)
            return True
        return super().event(event)

    def moveEvent(self, event: object) -> None:
        self.update()

    def paintEvent(self, event: object) -> None:
        colors, first, line = theme.colors(), self._first_cell(), self.fontMetrics().height()
        whole = QRectF(first.left(), first.top(), first.width() * len(self._columns), first.height() * len(self._sizes))
        with QPainter(self) as painter:
            painter.fillRect(whole, QColor(colors.window))
            for (true, said), count in self.cells.items():
                area, fill = self.cell_area(true, said), QColor(colors.accent if true == said else colors.danger)
                strength = 0.18 + 0.72 * (count / self._sizes[true]) ** 0.7
                fill.setAlphaF(strength)
                painter.fillRect(area.adjusted(0, 0, -1, -1) if area.height() > 12 else area, fill)
                if area.height() >= 0.8 * line and area.width() >= self.fontMetrics().horizontalAdvance(str(count)):
                    painter.setPen(QColor(colors.on_accent if strength > 0.65 else colors.text))
                    painter.drawText(area, _CENTRED, str(count))
            if self.current:
                painter.setPen(QPen(QColor(colors.text), 2))
                painter.drawRect(self.cell_area(*self.current))
            painter.setPen(QColor(colors.muted))
            self._paint_names(painter, first, whole)

    def _paint_names(self, painter: QPainter, first: QRectF, whole: QRectF) -> None:
        metrics = self.fontMetrics()
        margin, middle = metrics.height() + 4, Qt.AlignmentFlag.AlignVCenter

        def write(area: QRectF, text: str, side: Qt.AlignmentFlag) -> None:
            fitted = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()))
            painter.drawText(area, side | middle | Qt.TextFlag.TextDontClip | Qt.TextFlag.TextSingleLine, fitted)

        # The names stay in sight while the cells scroll under them.
        left, top, ground = -self.x(), -self.y(), QColor(theme.colors().panel)
        painter.fillRect(QRectF(left, 0, first.left(), self.height()), ground)
        for true in self._sizes if first.left() > margin else ():
            area = QRectF(left, first.top() + true * first.height(), first.left() - 5, first.height())
            write(area, self._names[true], Qt.AlignmentFlag.AlignRight)
        painter.translate(0, top)
        painter.fillRect(QRectF(0, 0, self.width(), first.top()), ground)
        lying = first.top() <= margin and first.width() >= 36
        for at, said in enumerate(self._columns if lying else ()):
            write(QRectF(first.left() + at * first.width(), 0, first.width() - 2, margin), self._names[said], _CENTRED)
        if first.top() <= margin and not lying:
            write(QRectF(whole.left(), 0, whole.width(), margin), "Answer", _CENTRED)
        painter.rotate(-90)
        for at, said in enumerate(self._columns if first.top() > margin else ()):
            area = QRectF(5 - first.top(), first.left() + at * first.width(), first.top() - 5, first.width())
            write(area, self._names[said], Qt.AlignmentFlag.AlignLeft)
        painter.fillRect(QRectF(-first.top(), left, first.top(), first.left()), ground)
        if first.left() <= margin:
            write(QRectF(-whole.bottom(), 0, whole.height(), margin), "True class", _CENTRED)
