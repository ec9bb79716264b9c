"""The legend that floats over the 3D view."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeWidget, QTreeWidgetItem

from pcstudio.gui.viewport.controller import ViewportController
from pcstudio.gui.widgets import dot_icon, plain_tip

_WIDEST = 230


class ClassLegend(QTreeWidget):
    """The classes of the points on screen, with counts. A tick shows or hides one, and a double click isolates it."""

    def __init__(self, viewport: ViewportController) -> None:
        super().__init__(columnCount=2)
        self._viewport = viewport
        self._shown: tuple = ()
        self.setAccessibleName("Classes on screen")
        self.setToolTip(plain_tip("Untick a class to hide it. Double-click to see it alone, and again to see all."))
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setIconSize(QSize(10, 10))
        self.setProperty("role", "card")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Maximum)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(0)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.itemChanged.connect(self._tick)
        self.itemDoubleClicked.connect(lambda item: self.isolate(item.text(0)))
        viewport.refreshed.connect(self._show)
        self.hide()

    def sizeHint(self) -> QSize:
        width = min(self.sizeHintForColumn(0) + self.sizeHintForColumn(1) + 22, _WIDEST)
        return QSize(width, self.topLevelItemCount() * self.sizeHintForRow(0) + 2 * self.frameWidth())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def isolate(self, name: str) -> None:
        """A second time shows all again."""
        coloring = self._viewport.coloring
        others = frozenset(coloring.classes.names if coloring.classes else ()) - {name}
        self._viewport.hide_classes(frozenset() if coloring.hidden == others else others)

    def _tick(self, item: QTreeWidgetItem) -> None:
        self._viewport.hide_classes(self._viewport.coloring.hidden ^ {item.text(0)})

    def _show(self) -> None:
        coloring = self._viewport.coloring
        classes = coloring.classes if self._viewport.shows_original else None
        self.setVisible(classes is not None)
        lines = list(zip(classes.names, classes.colors.tolist(), classes.counts, strict=True)) if classes else []
        if (lines, coloring.hidden) == self._shown:
            return
        self._shown = lines, coloring.hidden
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(lines):
                self.takeTopLevelItem(len(lines))
            for line, (name, color, count) in enumerate(lines):
                item = self.topLevelItem(line) or QTreeWidgetItem(self)
                item.setText(0, name)
                item.setIcon(0, dot_icon(QColor(*color)))
                item.setCheckState(0, Qt.CheckState.Unchecked if name in coloring.hidden else Qt.CheckState.Checked)
                item.setText(1, count)
                item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.updateGeometry()
