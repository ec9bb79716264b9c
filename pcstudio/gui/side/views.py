"""The object's three projected views, above the three that riae generates from its code."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from pcstudio.gui import theme
from pcstudio.gui.inking import inked
from pcstudio.gui.widgets import Debounce, plain_tip, scaled_font
from pcstudio.settings.names import VIEWS
from pcstudio.workspace.inspection import Inspection

_ROWS = ("projected", "generated")
_GAP = 4
_LARGEST_TILE = 70
# riae is the slowest thing on the panel, so it waits until the user stops stepping through objects.
_PAUSE_MILLISECONDS = 300


class Views(QWidget):
    """Asks for the generated views only while it is visible."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self._ask = Debounce(self, _PAUSE_MILLISECONDS, self._ask_if_visible)
        self.setToolTip(plain_tip("Above: the aligned cloud, projected. Below: what riae draws from its code alone."))
        self.setAccessibleName("Projected and generated views")
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        inspection.outcome_changed.connect(self._refresh)
        inspection.details_changed.connect(self._refresh)

    def heightForWidth(self, width: int) -> int:
        return self.fontMetrics().height() + 2 * self._tile(width) + _GAP + 2

    def showEvent(self, event: object) -> None:
        self._ask()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, inspection = theme.colors(), self._inspection
        rebuilt = inspection.rebuilt(ask=False)
        pictures = (
            inspection.outcome.projected if inspection.outcome else None,
            rebuilt.generated if rebuilt else None,
        )
        line, tile = self.fontMetrics().height() + 2, self._tile(self.width())
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setFont(scaled_font(self.font(), 0.9))
            for row, (title, views) in enumerate(zip(_ROWS, pictures, strict=True)):
                top = line + row * (tile + _GAP)
                for column, name in enumerate(VIEWS):
                    area = QRect(line + column * (tile + _GAP), top, tile, tile)
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(colors.window))
                    painter.drawRoundedRect(area, 5, 5)
                    if views is not None:
                        painter.drawImage(area, inked(views[column], QColor(colors.accent if row else colors.muted)))
                    painter.setPen(QColor(colors.muted))
                    if not row:
                        painter.drawText(QRect(area.left(), 0, tile, line - 2), Qt.AlignmentFlag.AlignCenter, name)
                painter.save()
                painter.translate(0, top + tile)
                painter.rotate(-90)
                painter.drawText(QRect(0, 0, tile, line - 2), Qt.AlignmentFlag.AlignCenter, title)
                painter.restore()

    def _tile(self, width: int) -> int:
        return min((width - self.fontMetrics().height() - 2 - 2 * _GAP) // len(VIEWS), _LARGEST_TILE)

    def _refresh(self) -> None:
        self._ask()
        self.update()

    def _ask_if_visible(self) -> None:
        if self.isVisible():
            self._inspection.rebuilt()
