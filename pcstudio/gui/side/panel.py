"""Stacks the answer, the label box and the collapsible sections."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from pcstudio.gui import theme
from pcstudio.gui.side.answer import Answer
from pcstudio.gui.side.details import Details
from pcstudio.gui.side.labels import Labels
from pcstudio.gui.side.rotations import Rotations
from pcstudio.gui.side.similar import Similar
from pcstudio.gui.side.views import Views
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import column, frame, label, tool_button
from pcstudio.workspace.state import Workspace


class Section(QFrame):
    """A heading that folds its body away, and remembers that across restarts."""

    def __init__(self, workspace: Workspace, title: str, body: QWidget) -> None:
        super().__init__()
        self.body = body
        self._workspace = workspace
        self._setting = f"section:{title}"
        self._header = tool_button("mdi6.chevron-down", "", self._toggle, checkable=True, text=title, role="section")
        self._header.setIconSize(QSize(16, 16))
        self._header.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._holder = frame(column(body), margins=(4, 0, 4, 3))
        self.setProperty("role", "bottom-strip")
        self.setLayout(layout := column(self._header, self._holder, spacing=2))
        layout.setContentsMargins(8, 4, 8, 3)
        self.expand(bool(workspace.setting(self._setting, True)))

    def expand(self, expanded: bool = True) -> None:
        self._header.setChecked(expanded)
        self._header.setIcon(theme.icon("mdi6.chevron-down" if expanded else "mdi6.chevron-right", "muted"))
        self._holder.setVisible(expanded)

    def _toggle(self) -> None:
        self.expand(self._header.isChecked())
        self._workspace.set_setting(self._setting, self._header.isChecked())


class SidePanel(QScrollArea):
    """Shows only the parts that apply to the current object."""

    def __init__(self, studio: Studio, step_on: Callable[[], object]) -> None:
        super().__init__(widgetResizable=True)
        self._studio = studio
        self.answer = Answer(studio)
        self.labels = Labels(studio, step_on)
        self.rotations = Rotations(studio)
        self.similar = Similar(studio)
        self.views = Views(studio.inspection)
        self._nothing = label("The selected object's class appears here.", "muted", wrap=True)
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._nothing.setContentsMargins(24, 40, 24, 40)
        self._top = frame(column(self.answer, self.rotations, self.labels, spacing=8), margins=(12, 10, 12, 10))
        sections = [
            Section(studio.workspace, *each) for each in (("Views", self.views), ("Most similar", self.similar))
        ]
        self.details = Details(studio.workspace)
        self._file = Section(studio.workspace, "File", self.details)
        self.setWidget(frame(column(self._nothing, self._top, *sections, self._file, None, spacing=0), "panel"))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumWidth(270)
        self._own: list[QWidget] = [self.rotations, *sections]
        studio.workspace.current_changed.connect(self._show)
        studio.inspection.outcome_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        workspace = self._studio.workspace
        entry = workspace.entries.get(workspace.current or "")
        self._nothing.setVisible(entry is None)
        self._top.setVisible(entry is not None)
        self._file.setVisible(bool(entry and entry.facts))
        for section in self._own:
            section.setVisible(bool(entry and not (entry.error or entry.missing or workspace.is_scene(entry.id))))
            section.setEnabled(self._studio.inspection.subject is not None)
