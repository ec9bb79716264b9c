"""Paints one object's row."""

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QTableView

from pcstudio.gui import theme
from pcstudio.gui.studio import Studio
from pcstudio.gui.table.rows import CLASS, CONFIDENCE, LABEL, NAME, Rows
from pcstudio.gui.widgets import scaled_font
from pcstudio.workspace.wording import counted

INDENT = 18
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class RowPainter:
    """Paints whole rows, so that a failure's reason can run across the columns."""

    def __init__(self, table: QTableView, rows: Rows, studio: Studio) -> None:
        self._table = table
        self._rows = rows
        self._studio = studio
        self.height = max(44, 2 * table.fontMetrics().height() + 12)

    def paint(self, painter: QPainter, area: QRect) -> None:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        first = max(self._table.rowAt(area.top()), 0)
        for row, id in enumerate(self._rows.ids[first : first + area.height() // self.height + 2], first):
            if id in self._studio.workspace.entries:
                painter.setFont(self._table.font())
                top = self._table.rowViewportPosition(row)
                self._paint_row(painter, id, QRect(0, top, self._table.viewport().width(), self.height))

    def _paint_row(self, painter: QPainter, id: str, row: QRect) -> None:
        workspace, colors = self._studio.workspace, theme.colors()
        entry, result = workspace.entries[id], workspace.result(id)
        if id in workspace.selected:
            painter.fillRect(row, QColor(colors.selection))
        if id == workspace.current:
            marker = colors.accent if self._table.hasFocus() else colors.faint
            painter.fillRect(QRect(row.topLeft(), QSize(3, row.height())), QColor(marker))
        left = 9
        if workspace.has_children(id):
            arrow = "mdi6.chevron-right" if id in workspace.row_filter.collapsed else "mdi6.chevron-down"
            theme.icon(arrow, "muted").paint(painter, QRect(5, row.center().y() - 8, 16, 16))
            left += INDENT - 6
        elif entry.parent:
            left += INDENT + 4
        picture = QRect(left, row.top() + 3, row.height() - 6, row.height() - 6)
        self._paint_picture(painter, id, picture)

        name, answer, confidence, label = self._rows.texts(id)
        note, ink, wide = self._note(id)
        line = painter.fontMetrics().height()
        top = row.center().y() - line + 1
        first = top if note else top + line // 2
        start = picture.right() + 8
        names = self._cell(NAME, first, line).adjusted(start - 6, 0, 4, 0)
        if not answer:
            names.setRight(self._cell(CONFIDENCE, first, line).right())
        _write(painter, names, name, colors.text, mode=Qt.TextElideMode.ElideMiddle)
        font = painter.font()
        small = scaled_font(font, 0.9)
        painter.setFont(small)
        _write(painter, QRect(start, top + line, (row.right() - 6 if wide else names.right()) - start, line), note, ink)
        painter.setFont(font)

        middle = first if wide else top + line // 2
        if result and workspace.is_unsure(id) and not wide:
            self._paint_class(painter, self._cell(CLASS, top, line), answer, None, colors.warning)
            painter.setFont(small)
            _write(painter, self._cell(CLASS, top + line, line).adjusted(14, 0, 8, 0), f"{result.label}?", colors.muted)
            painter.setFont(font)
        elif result and not result.unsure:
            self._paint_class(painter, self._cell(CLASS, middle, line), answer, answer, colors.text)
        elif answer:
            self._paint_class(
                painter,
                self._cell(CLASS, middle, line),
                answer,
                None,
                colors.muted if (result and label) or workspace.has_children(id) else colors.warning,
            )
        _write(painter, self._cell(CONFIDENCE, middle, line).adjusted(-6, 0, 0, 0), confidence, colors.muted, _RIGHT)
        if label:
            self._paint_label(painter, self._cell(LABEL, middle, line), label, small)

    def _note(self, id: str) -> tuple[str, str, bool]:
        """The line under the name, its colour, and whether it may run under the other columns."""
        workspace, colors = self._studio.workspace, theme.colors()
        if reason := workspace.entries[id].trouble:
            return reason, colors.danger, True
        if flags := workspace.flags(id):
            return flags[0], colors.warning, True
        if workspace.has_children(id):
            return counted(len(workspace.children(id)), "object"), colors.muted, False
        if workspace.is_scene(id):
            return "Looks like a scene: split it into objects", colors.muted, True
        if not workspace.is_answered(id):
            return "Not classified" if self._studio.session.classifier.paused else "Waiting…", colors.muted, False
        return workspace.entries[id].folder, colors.muted, False

    def _cell(self, column: int, top: int, height: int) -> QRect:
        return QRect(self._table.columnViewportPosition(column) + 6, top, self._table.columnWidth(column) - 12, height)

    def _paint_picture(self, painter: QPainter, id: str, area: QRect) -> None:
        entry = self._studio.workspace.entries[id]
        if entry.error:
            theme.icon("mdi6.alert-circle-outline", "danger").paint(painter, area.adjusted(8, 8, -8, -8))
        elif pixmap := self._studio.thumbnail(id):
            painter.setOpacity(0.35 if entry.missing else 1)
            painter.drawPixmap(area, pixmap)
            painter.setOpacity(1)
        else:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.colors().hover))
            painter.drawRoundedRect(area.adjusted(3, 3, -3, -3), 5, 5)

    def _paint_class(self, painter: QPainter, area: QRect, text: str, name: str | None, ink: str) -> None:
        """A dot in the class's colour, or a hollow one where there is no class."""
        painter.setPen(Qt.PenStyle.NoPen if name else QColor(ink))
        painter.setBrush(self._studio.class_color(name) if name else Qt.BrushStyle.NoBrush)
        radius = 4 if name else 3.5
        painter.drawEllipse(QPointF(area.left() + 4, area.center().y() + 1), radius, radius)
        _write(painter, area.adjusted(14, 0, 8, 0), text, ink)

    def _paint_label(self, painter: QPainter, area: QRect, label: str, font: QFont) -> None:
        painter.setFont(font)
        pill = area.adjusted(-3, -1, 3, 2)
        pill.setWidth(min(pill.width(), painter.fontMetrics().horizontalAdvance(label) + 14))
        tint = self._studio.class_color(label)
        tint.setAlpha(80)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tint)
        painter.drawRoundedRect(pill, 5, 5)
        _write(painter, pill.adjusted(6, 0, -4, 0), label, theme.colors().text)


def _write(
    painter: QPainter,
    area: QRect,
    text: str,
    ink: str,
    alignment: Qt.AlignmentFlag = _LEFT,
    mode: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    painter.setPen(QColor(ink))
    painter.drawText(area, alignment, painter.fontMetrics().elidedText(text.replace("\n", " "), mode, area.width()))
