"""The objects whose embeddings lie nearest to the current one's."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import Throttle, label, plain_tip, row, scaled_font, tool_button

COUNT = 5


class Similar(QWidget):
    """A row of thumbnails, each of which selects its object."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.ids: list[str] = []
        self.buttons = [tool_button("", "", partial(self._open, place)) for place in range(COUNT)]
        for each in self.buttons:
            each.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            each.setIconSize(QSize(38, 38))
            each.setFont(scaled_font(self.font(), 0.9))
            each.setFixedWidth(47)
        self._none = label("No other objects to compare with", "muted", wrap=True)
        self.setLayout(layout := row(*self.buttons, self._none, None, spacing=1))
        layout.setStretchFactor(self._none, 100)
        self._refresh = Throttle(self, 30, self._show)
        self._refresh_slowly = Throttle(self, 500, self._show)
        workspace = studio.workspace
        workspace.selection_changed.connect(self._refresh)
        workspace.removed.connect(self._refresh)
        workspace.answered.connect(lambda ids: (self._refresh if workspace.current in ids else self._refresh_slowly)())

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _open(self, place: int) -> None:
        self._studio.workspace.select(self.ids[place : place + 1])

    def _show(self) -> None:
        workspace = self._studio.workspace
        found = workspace.similar(workspace.current, COUNT) if workspace.current and self.isVisible() else []
        self.ids = [id for id, _ in found]
        self._none.setVisible(not found)
        for each, (id, cosine) in zip(self.buttons, found, strict=False):
            entry, result = workspace.entries[id], workspace.result(id)
            each.setIcon(QIcon(self._studio.thumbnail(id) or QIcon()))
            each.setText(f"{cosine:.2f}")
            each.setAccessibleName(entry.name)
            name = entry.label or (result.label if result else "")
            each.setToolTip(plain_tip(f"{entry.name}\n{name}\nCosine similarity {cosine:.2f}"))
        for place, each in enumerate(self.buttons):
            each.setVisible(place < len(found))
