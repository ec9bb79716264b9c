"""The window's state: the classified collection, with one selection and one filter for every view of it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pcstudio.inference.replies import Result
from pcstudio.workspace.classified import ClassifiedCollection
from pcstudio.workspace.collection import Ids
from pcstudio.workspace.row_filter import RowFilter, Sort
from pcstudio.workspace.signal import Signal


class Workspace(ClassifiedCollection):
    """All that the window shows, saved in `folder`, but for the settings that another project keeps for all."""

    def __init__(self, folder: Path, preferences: Path | None = None) -> None:
        super().__init__(folder, preferences)
        self.selection_changed: Signal[[]] = Signal()
        self.current_changed: Signal[[]] = Signal()
        """Another object is current, or something about the current one is new."""
        self.filter_changed: Signal[[]] = Signal()
        self.current: str | None = None
        self.selected: frozenset[str] = frozenset()
        self.row_filter = RowFilter()
        self.quoted: Mapping[str, Result] = {}
        self.quoted_from = ""
        self.removed.connect(self._deselect)
        self.changed.connect(self._notice_current)
        self.current_changed.connect(lambda: self._view(self.current))

    def select(self, ids: Iterable[str], current: str | None = None) -> None:
        """`current` is the one on screen. Unless it is given, it stays if it is among them, or is the first."""
        known = [id for id in ids if id in self.entries]
        selected = frozenset(known)
        if current not in self.entries:
            current = self.current if self.current in selected else next(iter(known), None)
        if (selected, current) != (self.selected, self.current):
            self.selected, self.current = selected, current
            self.selection_changed.emit()
            self.current_changed.emit()

    @property
    def subset(self) -> frozenset[str] | None:
        """The ids that the table is limited to, such as a lasso's; None for all."""
        return self.row_filter.subset

    def set_subset(self, ids: Iterable[str] | None, title: str = "Selection") -> None:
        """`title` names it above the table."""
        self.row_filter.subset, self.row_filter.subset_title = (None, "") if ids is None else (frozenset(ids), title)
        if self.quoted:
            self.quote({})
        self.filter_changed.emit()

    def quote(self, results: Mapping[str, Result], source: str = "") -> None:
        """Shows another model's answers, such as an evaluation's, for as long as the subset stays as it is."""
        touched, self.quoted, self.quoted_from = [*self.quoted, *results], results, source
        self.changed.emit([id for id in touched if id in self.entries])

    def result(self, id: str) -> Result | None:
        """A quoted answer comes first."""
        return self.quoted.get(id) or super().result(id)

    def set_filter(self, search: str, status: str) -> None:
        """`status` is a key of `STATUSES`."""
        self.row_filter.search, self.row_filter.status = search, status
        self.filter_changed.emit()

    def set_sort(self, sort: Sort, descending: bool = False) -> None:
        """Rows without a value come last either way."""
        self.row_filter.sort, self.row_filter.descending = sort, descending
        self.filter_changed.emit()

    def set_collapsed(self, id: str, collapsed: bool) -> None:
        """Folds a scene's objects away under it."""
        (self.row_filter.collapsed.add if collapsed else self.row_filter.collapsed.discard)(id)
        self.filter_changed.emit()

    def listed(self) -> Ids:
        """The table's rows, in order."""
        return self.row_filter.ids(self)

    def matches(self, id: str) -> bool:
        """Whether the filter lets this object through."""
        return bool(self.row_filter.passing(self, [self.entries[id]]))

    def _deselect(self, ids: Ids) -> None:
        self.row_filter.collapsed.difference_update(ids)
        self.select(self.selected, self.current)

    def _notice_current(self, ids: Ids) -> None:
        if self.current in ids:
            self.current_changed.emit()
