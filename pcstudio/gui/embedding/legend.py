"""The map's colours by name. A click on one lists only its objects."""

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from pcstudio.gui.embedding.coloring import Category, Key
from pcstudio.gui.widgets import dot_icon, local_key, plain_tip
from pcstudio.workspace.state import Workspace


class MapLegend(QTreeWidget):
    """The categories with their counts. A click lists only that one in the table."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setIconSize(QSize(10, 10))
        self._workspace = workspace
        self._categories: list[Category] = []
        self._ids: list[str] = []
        self._isolated: tuple[Key, frozenset[str] | None] | None = None
        self.setAccessibleName("Legend")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSelectionMode(QTreeWidget.SelectionMode.SingleSelection)
        self.setStyleSheet("QTreeView { border: none; outline: none; } QTreeView::item { padding: 1px 0; }")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.itemClicked.connect(self._clicked)
        local_key(self, Qt.Key.Key_Return, lambda: self._clicked(self.currentItem()))

    def show_categories(self, categories: list[Category], ids: list[str], listed: np.ndarray | None) -> None:
        """`listed` masks the objects that pass the table's filter."""
        self._categories, self._ids = categories, ids
        while self.topLevelItemCount() > len(categories):
            self.takeTopLevelItem(len(categories))
        for line, category in enumerate(categories):
            item = self.topLevelItem(line) or QTreeWidgetItem(self)
            item.setText(0, category.name)
            item.setToolTip(0, plain_tip(f"List only {category.name}"))
            item.setIcon(0, dot_icon(category.color))
            passing = len(category.rows) if listed is None else listed[category.rows].sum()
            item.setText(1, f"{passing:,} of " * int(passing < len(category.rows)) + f"{len(category.rows):,}")
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setSelected(self._isolates(category))

    def isolate(self, line: int) -> None:
        """A second time shows them all again."""
        category, workspace = self._categories[line], self._workspace
        ids = None if self._isolates(category) else [self._ids[row] for row in category.rows]
        workspace.set_subset(ids, category.name)
        self._isolated = category.key, workspace.subset

    def _isolates(self, category: Category) -> bool:
        subset = self._workspace.subset
        return bool(self._isolated and subset and self._isolated[0] == category.key and self._isolated[1] is subset)

    def _clicked(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.isolate(self.indexOfTopLevelItem(item))
