"""What a data set holds: a picture and a count for each class."""

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from pcstudio.gui.jobs.views import pixmap_of, plain_list
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import button, column, label, plain_tip, row, set_role
from pcstudio.settings.events import DataSummary
from pcstudio.workspace.datasets import browse, draw_classes
from pcstudio.workspace.wording import counted

_PICTURE = 56


class DataView(QWidget):
    """A double click on a class lists its objects in the table."""

    def __init__(self, studio: Studio, subset: QWidget) -> None:
        super().__init__()
        self.summary: DataSummary | None = None
        self._studio, self._dataset = studio, ""
        self.caption = label(wrap=True)
        self.browse = button("Browse", "mdi6.table-eye", self._browse, tip="Show the objects in the object table")
        self.gallery = plain_list("Classes")
        self.gallery.setViewMode(QListWidget.ViewMode.IconMode)
        self.gallery.setMovement(QListWidget.Movement.Static)
        self.gallery.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.gallery.setIconSize(QSize(_PICTURE, _PICTURE))
        self.gallery.setGridSize(QSize(78, _PICTURE + 2 * self.fontMetrics().height() + 10))
        self.gallery.itemActivated.connect(lambda item: self._browse(item.data(Qt.ItemDataRole.UserRole)))
        top = row(subset, self.browse)
        top.setStretch(0, 1)
        self.setLayout(layout := column(top, self.caption, self.gallery, spacing=2))
        layout.setContentsMargins(4, 5, 0, 0)

    def say(self, text: str, role: str = "muted") -> None:
        self.summary = None
        self.caption.setText(text)
        set_role(self.caption, role)
        self.gallery.clear()
        self.browse.hide()

    def show_summary(self, dataset: str, summary: DataSummary) -> None:
        if (dataset, summary) == (self._dataset, self.summary):
            return
        test = f"{summary.test:,} to test on" if summary.test else "no test split"
        up = f"{summary.up} up" if summary.up else "up unknown"
        self.say(f"{summary.layout}, {up}\n{counted(summary.train, 'object')} to train on, {test}", "")
        self._dataset, self.summary = dataset, summary
        self.browse.show()
        blank = QIcon(pixmap_of(np.zeros((_PICTURE, _PICTURE, 4), np.uint8)))
        for count in summary.classes:
            name = self.fontMetrics().elidedText(count.name or "no label", Qt.TextElideMode.ElideRight, 72)
            numbers = f"{count.train} + {count.test}" if summary.test else str(count.train)
            item = QListWidgetItem(blank, f"{name}\n{numbers}", self.gallery)
            item.setSizeHint(self.gallery.gridSize())
            item.setData(Qt.ItemDataRole.UserRole, count.name)
            tip = f"{count.name}: {count.train} to train on, {count.test} to test on.\nDouble-click to browse them."
            item.setToolTip(plain_tip(tip))

        def draw(pictures: dict[str, np.ndarray]) -> None:
            for at, count in enumerate(summary.classes if summary is self.summary else ()):
                if count.sample in pictures:
                    self.gallery.item(at).setIcon(QIcon(pixmap_of(pictures[count.sample])))

        draw_classes(self._studio.session, dataset, summary, draw)

    def _browse(self, name: str | None = None) -> None:
        if summary := self.summary:
            title = f"{summary.name}: {name}" if name else summary.name
            browse(self._studio.session, self._dataset, summary.up or "unknown", title, label=name)
