"""The drawer under the viewport, which shows one dock at a time."""

from collections.abc import Callable
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedWidget, QWidget

from pcstudio.gui import theme
from pcstudio.gui.widgets import column, frame, label, row, tool_button
from pcstudio.workspace.signal import Signal


class Dock:
    """One page of the drawer, with its button for the status bar."""

    def __init__(self, drawer: "Drawer", title: str, icon: str, build: Callable[[], QWidget], share: float) -> None:
        self.title = title
        self.share = share
        """Of the height, when it opens."""
        self.widget: QWidget | None = None
        """Built when the dock is first opened."""
        self.tools: QWidget | None = None
        """The page's own controls, if they share the drawer's header."""
        self.toggled: Signal[[bool]] = Signal()
        self.button = tool_button(icon, "", self.toggle, checkable=True, text=title)
        self._drawer = drawer
        self._build = build

    @property
    def is_open(self) -> bool:
        return self._drawer.open_dock is self

    def open(self) -> QWidget:
        if self.widget is None:
            self.widget = self._build()
        self._drawer.show_dock(self)
        return self.widget

    def close(self) -> None:
        if self.is_open:
            self._drawer.show_dock(None)

    def toggle(self) -> None:
        (self.close if self.is_open else self.open)()

    def set_badge(self, text: str) -> None:
        self.button.setText(f"{self.title} ({text})" if text else self.title)


class Drawer(QSplitter):
    """A splitter with the stage above, and the open dock, if any, below."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self.open_dock: Dock | None = None
        self.docks: dict[str, Dock] = {}
        self.buttons = row(spacing=2)
        self.above = above = QSplitter(childrenCollapsible=False, handleWidth=1)
        """Holds the panels that the drawer opens under."""
        self._title = label(role="heading")
        self._pages = QStackedWidget()
        # A page that asks for more than there is must not push the window off the screen.
        self._pages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages.setMinimumHeight(140)
        self._enlarge = tool_button(
            "mdi6.chevron-double-up", "Fill the window", lambda: self.maximise(above.isVisible())
        )
        close = tool_button("mdi6.close", "Close", lambda: self.show_dock(None))
        self._header = row(self._title, None, self._enlarge, close, spacing=0)
        header = frame(self._header, "top-strip", (10, 0, 4, 1))
        self._below = frame(column(header, self._pages, spacing=0), "panel")
        self.splitterMoved.connect(self._keep_share)
        self.addWidget(above)
        self.addWidget(self._below)
        self._below.hide()

    def add(self, title: str, icon: str, build: Callable[[], QWidget], share: float) -> Dock:
        dock = self.docks[title] = Dock(self, title, icon, build, share)
        self.buttons.addWidget(dock.button)
        for first, second in pairwise(self.docks.values()):
            QWidget.setTabOrder(first.button, second.button)
        return dock

    def maximise(self, maximised: bool) -> None:
        self.above.setVisible(not maximised)
        self._enlarge.setIcon(theme.icon("mdi6.chevron-double-down" if maximised else "mdi6.chevron-double-up"))

    def show_dock(self, dock: Dock | None) -> None:
        before, self.open_dock = self.open_dock, dock
        self._below.setVisible(dock is not None)
        if dock is None:
            self.maximise(False)
        elif dock.widget:
            if self._pages.indexOf(dock.widget) < 0:
                self._pages.addWidget(dock.widget)
                if dock.tools:
                    self._header.insertWidget(1, dock.tools, 1000)
            self._pages.setCurrentWidget(dock.widget)
            self._title.setText(dock.title)
            if dock is not before:
                self.setSizes([round(self.height() * (1 - dock.share)), round(self.height() * dock.share)])
        for each in self.docks.values():
            each.button.setChecked(each is dock)
            if each.tools:
                each.tools.setVisible(each is dock)
        if before is not dock:
            if before:
                before.toggled.emit(False)
            if dock:
                dock.toggled.emit(True)

    def _keep_share(self) -> None:
        if self.open_dock:
            self.open_dock.share = self.sizes()[1] / sum(self.sizes())
