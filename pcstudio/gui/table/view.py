"""The table itself. The workspace holds the selection: Qt's own slows to a halt at tens of thousands of rows."""

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from pcstudio.gui import theme
from pcstudio.gui.studio import Studio
from pcstudio.gui.table.painter import INDENT, RowPainter
from pcstudio.gui.table.rows import CLASS, COLUMNS, CONFIDENCE, LABEL, NAME, Rows
from pcstudio.gui.widgets import Throttle
from pcstudio.workspace.collection import Ids

_SORTS = tuple(COLUMNS)
_WIDTHS_IN_DIGITS = {CLASS: 12, CONFIDENCE: 6.2, LABEL: 10}


class ObjectTable(QTableView):
    """Lists what the workspace's filter lets through, and turns clicks and keys into its selection."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._workspace = workspace = studio.workspace
        self.rows = Rows(self, workspace)
        self._anchor: str | None = None
        self._reveal = False
        self.relist = Throttle(self, 60, self._list)
        self._repaint = Throttle(self, 100, self.viewport().update)
        self.setModel(self.rows)
        self._painter = painter = RowPainter(self, self.rows, studio)
        self.setProperty("role", "panel")
        self.setAccessibleName("Objects")
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.verticalScrollBar().setSingleStep(painter.height // 2)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(painter.height)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort)
        for column, digits in _WIDTHS_IN_DIGITS.items():
            self.setColumnWidth(column, round(digits * self.fontMetrics().horizontalAdvance("0")))
        for event in (workspace.added, workspace.removed):
            event.connect(self.relist)
        workspace.changed.connect(self._update)
        workspace.filter_changed.connect(self._refilter)
        workspace.selection_changed.connect(self._follow)
        studio.session.classifier.switched.connect(self._repaint)
        studio.session.opened.connect(self._show_opened)
        self._refilter()

    def step(self, rows: int, extend: bool = False) -> None:
        """Moves the current row."""
        if self.rows.ids:
            here = self._row_of(self._workspace.current)
            self._choose(0 if here is None else min(max(here + rows, 0), len(self.rows.ids) - 1), extend)

    def accept(self) -> None:
        """Makes each selected object's class its label, and goes on to the next object that is still unsure."""
        workspace, here = self._workspace, self._row_of(self._workspace.current) or 0
        unlabelled = (id for id in workspace.selected if not workspace.entries[id].label)
        labels = {id: result.label for id in unlabelled if (result := workspace.result(id))}
        after = self.rows.ids[here + 1 :] + self.rows.ids[:here]
        workspace.set_labels(labels, "Accept answer")
        if following := next((id for id in after if workspace.is_unsure(id)), None):
            workspace.select([following])

    def discard_selected(self) -> None:
        row = self._row_of(self._workspace.current) or 0
        self._workspace.discard([id for id in self._workspace.entries if id in self._workspace.selected])
        self.relist.flush()
        if self.rows.ids and self._workspace.current is None:
            self._choose(min(row, len(self.rows.ids) - 1))

    def selectAll(self) -> None:
        self._workspace.select(self._workspace.listed(), self._workspace.current)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            self._painter.paint(painter, event.rect())
            if not self.rows.ids:
                painter.setPen(QColor(theme.colors().muted))
                text = "No object matches" if self._workspace.entries else "No objects yet"
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        workspace = self._workspace
        index = self.indexAt(event.position().toPoint())
        if (id := self.rows.id_at(index)) is None:
            return
        if workspace.has_children(id) and event.position().x() < INDENT + 4:
            workspace.set_collapsed(id, id not in workspace.row_filter.collapsed)
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._anchor = id
            workspace.select(workspace.selected ^ {id}, None if id in workspace.selected else id)
        elif event.button() == Qt.MouseButton.LeftButton or id not in workspace.selected:
            self._choose(index.row(), bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """A drag selects nothing."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        workspace, key = self._workspace, Qt.Key(event.key())
        page = max(1, self.viewport().height() // self.verticalHeader().defaultSectionSize())
        steps = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
            Qt.Key.Key_Home: -len(self.rows.ids),
            Qt.Key.Key_End: len(self.rows.ids),
        }
        if key in steps:
            self.step(steps[key], bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and workspace.current:
            workspace.set_collapsed(workspace.current, key == Qt.Key.Key_Left)
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.selectAll()
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def _row_of(self, id: str | None) -> int | None:
        try:
            return self.rows.ids.index(id or "")
        except ValueError:
            return None

    def _choose(self, row: int, extend: bool = False) -> None:
        ids = self.rows.ids
        anchor = self._row_of(self._anchor) if extend and self._anchor in self._workspace.selected else None
        if anchor is None:
            anchor = self._row_of(self._workspace.current) if extend else None
            anchor = row if anchor is None else anchor
        self._anchor = ids[anchor]
        self._workspace.select(ids[min(row, anchor) : max(row, anchor) + 1], ids[row])

    def _follow(self) -> None:
        row = self._row_of(self._workspace.current)
        # An object that was selected as it was added has no row yet.
        self._reveal = row is None and self.relist.isActive()
        index = QModelIndex() if row is None else self.rows.index(row, NAME)
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        if row is not None:
            self.updateGeometries()
            self.scrollTo(index)
        self.viewport().update()

    def _show_opened(self, ids: Ids) -> None:
        if len(ids) > 1 and ids[0] == self._workspace.current:
            self.relist.flush()
            if (row := self._row_of(ids[0])) is not None:
                self.scrollTo(self.rows.index(row, NAME), QTableView.ScrollHint.PositionAtTop)

    def _list(self) -> None:
        scrolled = self.verticalScrollBar().value()
        self.rows.list(self._workspace.listed())
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)
        if self._reveal:
            self._follow()
        self.viewport().update()

    def _update(self, ids: Ids) -> None:
        first = max(self.rowAt(0), 0)
        if self._workspace.row_filter.follows_answers:
            self.relist()
        elif not set(self.rows.ids[first : first + self.height() // self._painter.height + 2]).isdisjoint(ids):
            self._repaint()

    def _refilter(self) -> None:
        row_filter, header = self._workspace.row_filter, self.horizontalHeader()
        order = Qt.SortOrder.DescendingOrder if row_filter.descending else Qt.SortOrder.AscendingOrder
        with QSignalBlocker(header):
            header.setSortIndicator(_SORTS.index(row_filter.sort) if row_filter.sort in _SORTS else -1, order)
        self.relist.flush()

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        self._workspace.set_sort(
            _SORTS[column] if column >= 0 else "added", column >= 0 and order == Qt.SortOrder.DescendingOrder
        )
        self.scrollToTop()
