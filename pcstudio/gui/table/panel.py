"""The table with its search, its filters and its tally."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QLineEdit

from pcstudio.gui import theme
from pcstudio.gui.studio import Studio
from pcstudio.gui.table.view import ObjectTable
from pcstudio.gui.widgets import (
    Debounce,
    ElidedLabel,
    Throttle,
    button,
    column,
    frame,
    local_key,
    picker,
    row,
    tool_button,
)
from pcstudio.workspace.row_filter import STATUSES
from pcstudio.workspace.wording import counted


class TablePanel(QFrame):
    """Search and filter above the table, and counts below it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._workspace = workspace = studio.workspace
        self.table = ObjectTable(studio)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search")
        self.search.addAction(theme.icon("mdi6.magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self._typing = Debounce(self, 120, self._filter)
        self.search.textChanged.connect(self._typing)
        self.search.returnPressed.connect(self._enter_table)
        local_key(self.search, Qt.Key.Key_Down, self._enter_table)
        local_key(self.search, Qt.Key.Key_Escape, self._leave_search)
        self.status = picker("Show", "Show only these objects")
        self.status.addItems(list(STATUSES))
        self.status.currentTextChanged.connect(lambda: self._filter())
        self._subset_title = ElidedLabel()
        clear = tool_button("mdi6.close", "Show all objects again", lambda: workspace.set_subset(None))
        self._subset = frame(row(self._subset_title, None, clear), "chip", (9, 1, 2, 1))
        self.missing = ElidedLabel(role="warning")
        find = button("Find folder…", callback=studio.find_folder, tip="Show pcstudio where the files are now")
        self._missing = frame(row(self.missing, None, find))
        self.tally = ElidedLabel(role="muted")
        top = frame(column(row(self.search, self.status), self._subset, self._missing), "top-strip", (8, 5, 8, 6))
        self.setProperty("role", "panel")
        self.setLayout(column(top, self.table, frame(row(self.tally), "bottom-strip", (10, 5, 8, 4)), spacing=0))
        self.setMinimumWidth(280)
        self._recount = Throttle(self, 250, self._count)
        for event in (workspace.added, workspace.removed, workspace.changed, workspace.selection_changed):
            event.connect(self._recount)
        self.table.rows.modelReset.connect(self._recount)
        self.table.rows.rowsInserted.connect(lambda: self._recount())
        workspace.filter_changed.connect(self._show_filter)
        studio.focus_released.connect(self.table.setFocus)
        self._show_filter()
        self._count()

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _enter_table(self) -> None:
        self._filter()
        self.table.setFocus()
        self.table.step(0)

    def _leave_search(self) -> None:
        self.search.clear()
        self.table.setFocus()

    def _filter(self) -> None:
        self._typing.stop()
        self._workspace.set_filter(self.search.text(), self.status.currentText())

    def _show_filter(self) -> None:
        row_filter = self._workspace.row_filter
        with QSignalBlocker(self.search), QSignalBlocker(self.status):
            if self.search.text() != row_filter.search and not self._typing.isActive():
                self.search.setText(row_filter.search)
            self.status.setCurrentText(row_filter.status)
        self._subset.setVisible(row_filter.subset is not None)
        self._subset_title.setText(row_filter.subset_title)
        self._recount()

    def _count(self) -> None:
        workspace = self._workspace
        entries = workspace.entries.values()
        total = counted(len(entries), "object")
        parts = [f"{len(self.table.rows.ids):,} of {total}" if workspace.row_filter.filters else total]
        for count, word in (
            (len(workspace.selected) * (len(workspace.selected) > 1), "selected"),
            (sum(1 for entry in entries if entry.label), "labelled"),
            (workspace.unsure_count(), "unsure"),
            (sum(1 for entry in entries if entry.error), "failed"),
        ):
            if count:
                parts.append(f"{count:,} {word}")
        self.tally.setText(" · ".join(parts))
        missing = len({entry.source.path for entry in entries if entry.missing})
        self.missing.setText(f"{counted(missing, 'file')} not found")
        self._missing.setVisible(missing > 0)
