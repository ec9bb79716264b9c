"""Read-only views that both pages use: a table of results, a job's log, and a chart."""

import math
import re

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QImage, QPixmap
from PySide6.QtWidgets import QLabel, QListWidget, QPlainTextEdit, QTableWidget, QTableWidgetItem, QWidget

from pcstudio.evaluation.figures import LineFigure, Series
from pcstudio.evaluation.results import SERIES_COLORS
from pcstudio.evaluation.tables import Table
from pcstudio.gui import theme
from pcstudio.gui.jobs.watch import Watched
from pcstudio.gui.widgets import ElidedLabel, column, dot_icon, label, row, scaled_font

_LOG_BYTES = 100_000
_NUMBER = re.compile(r"-?\d+\.?\d*(e[+-]?\d+)?(?= |$)")


class _Cell(QTableWidgetItem):
    """Sorts numbers as numbers."""

    def key(self) -> tuple[float, str]:
        number = _NUMBER.match(self.text())
        return (float(number[0]) if number else -math.inf), self.text()

    def __lt__(self, other: QTableWidgetItem) -> bool:
        return isinstance(other, _Cell) and self.key() < other.key()


class ResultTable(QTableWidget):
    """A read-only table that sorts by any column."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setStyleSheet("QTableView::item { padding: 0 4px }")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setProperty("role", "panel")
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMaximumSectionSize(320)
        self.table = Table([], [])

    def show_table(self, table: Table) -> None:
        if table == self.table:
            return
        header = self.horizontalHeader()
        sorted_by = self.table.header[header.sortIndicatorSection() :][:1] if header.sortIndicatorSection() >= 0 else []
        order, self.table = header.sortIndicatorOrder(), table
        self.setSortingEnabled(False)
        self.setRowCount(len(table.rows))
        self.setColumnCount(len(table.header))
        self.setHorizontalHeaderLabels(table.header)
        for at, cells in enumerate(table.rows):
            for place, text in enumerate(cells):
                self.setItem(at, place, cell := _Cell(text))
                cell.setData(Qt.ItemDataRole.UserRole, at)
        self.resizeColumnsToContents()
        header.setSortIndicator(next((at for at, title in enumerate(table.header) if title in sorted_by), -1), order)
        self.setSortingEnabled(True)

    def row_of(self, item: QTableWidgetItem) -> int:
        """Its row in `table`, however the view is sorted."""
        return item.data(Qt.ItemDataRole.UserRole)


def plain_list(name: str) -> QListWidget:
    """A borderless list; `name` is for a screen reader."""
    listing = QListWidget()
    listing.setAccessibleName(name)
    listing.setStyleSheet("QListWidget { border: none; outline: none }")
    listing.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return listing


class LogView(QPlainTextEdit):
    """The end of a job's log. It follows new lines unless the user has scrolled up."""

    def __init__(self) -> None:
        super().__init__(readOnly=True)
        self.setAccessibleName("Log")
        self.setStyleSheet("QPlainTextEdit { border: none }")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self._shown = b""

    def show_job(self, watched: Watched) -> None:
        try:
            with watched.folder.log.open("rb") as log:
                log.seek(max(log.seek(0, 2) - _LOG_BYTES, 0))
                text = log.read()
        except OSError:
            text = b""
        if text != self._shown:
            bar = self.verticalScrollBar()
            place, following = bar.value(), bar.value() == bar.maximum()
            self._shown = text
            self.setPlainText(text.decode(errors="replace").rstrip())
            bar.setValue(bar.maximum() if following else place)


def series_color(number: int) -> QColor:
    """The colour that the HTML report gives that model or run."""
    return QColor(SERIES_COLORS[number % len(SERIES_COLORS)])


def line_color(series: Series) -> QColor:
    """See-through if the line is faint."""
    color = QColor(series.color)
    color.setAlpha(120 if series.faint else 255)
    return color


def _look(series: Series) -> dict[str, object]:
    color = line_color(series)
    marks = {"symbol": "o", "symbolSize": 6, "symbolPen": None, "symbolBrush": color} if series.dots else {}
    return {"pen": pg.mkPen(color, width=1.5), "antialias": True, **marks}


def pixmap_of(rgba: np.ndarray) -> QPixmap:
    """From (height, width, 4) uint8, such as a thumbnail."""
    height, width, _ = rgba.shape
    return QPixmap.fromImage(QImage(rgba.tobytes(), width, height, QImage.Format.Format_RGBA8888).copy())


class SeriesLegend(QWidget):
    """In plain text, since pyqtgraph reads its own labels as HTML."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[tuple[str, QColor]] = []
        self._row = row(spacing=3)
        self.setLayout(self._row)

    def show_names(self, names: list[tuple[str, QColor]]) -> None:
        if names == self.names:
            return
        self.names = names
        while item := self._row.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        for name, color in names:
            self._row.addWidget(QLabel(pixmap=dot_icon(color).pixmap(8, 8)))
            self._row.addWidget(text := ElidedLabel(f"{name} ", "muted"))
            text.setMinimumWidth(min(text.sizeHint().width(), 36))


class Chart(QWidget):
    """A plot under a title and a legend."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = label(title, "heading")
        self.plot = pg.PlotWidget(enableMenu=False)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.showGrid(y=True, alpha=0.6)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMinimumSize(120, 70)
        self.plot.getPlotItem().layout.setContentsMargins(0, 8, 10, 0)
        self.lines: list[pg.PlotDataItem] = []
        self.legend = SeriesLegend()
        layout = column(row(self.title, None, self.legend, spacing=8), self.plot, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        theme.watch(self, self._restyle)

    def show_figure(self, figure: LineFigure) -> None:
        self.plot.setLogMode(y=figure.log)
        for item in self.lines:
            self.plot.removeItem(item)
        self.lines = [self.plot.plot(*figure.drawn(series), **_look(series)) for series in figure.series]

    def _restyle(self) -> None:
        self.plot.setBackground(theme.colors().panel)
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(theme.colors().border)
            axis.setTextPen(theme.colors().muted)
            axis.setStyle(
                tickFont=scaled_font(self.font(), 0.85), maxTickLevel=1, maxTextLevel=1, hideOverlappingLabels=False
            )
            axis.enableAutoSIPrefix(False)
