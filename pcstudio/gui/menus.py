"""The menus and the toolbar, which the window and its panels fill."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton

from pcstudio.gui import theme
from pcstudio.gui.widgets import Callback, plain_caption, plain_tip, spacer, tool_button

Condition = Callable[[], object]


class Menus:
    """An action's `enabled` is a condition, tested when its menu opens or its key is pressed."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._conditions: dict[QAction, Condition] = {}
        self.file, self.edit, self.view, self.object, self.tools, self.help = (
            self._menu(title) for title in ("&File", "&Edit", "&View", "&Object", "&Tools", "&Help")
        )
        self.export = self._menu("&Export", on_bar=False)
        self.row = self._menu("", on_bar=False)
        self.toolbar = QToolBar("Tools", movable=False, iconSize=QSize(18, 18))
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.toggleViewAction().setVisible(False)
        window.addToolBar(self.toolbar)
        self.tools_end = self.toolbar.addWidget(spacer())
        """What is inserted before this stays on the toolbar's left."""
        export = tool_button("mdi6.export-variant", "Save the table, the cloud or a picture", text="Export")
        export.setMenu(self.export)
        export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.toolbar.addWidget(export)

    def add(
        self,
        menu: QMenu,
        text: str,
        callback: Callback,
        keys: str | QKeySequence.StandardKey = "",
        icon: str = "",
        enabled: Condition | None = None,
    ) -> QAction:
        action = QAction(plain_caption(text), self._window)
        action.setShortcuts(keys if isinstance(keys, QKeySequence.StandardKey) else [QKeySequence(keys)])
        action.setIconVisibleInMenu(False)
        if icon:
            action.setIcon(theme.icon(icon))
        if enabled:
            self._conditions[action] = enabled
        action.triggered.connect(lambda: (enabled is None or enabled()) and callback())
        menu.addAction(action)
        return action

    def add_tool(self, text: str, icon: str, callback: Callback, tip: str, keys: str = "") -> QAction:
        """On the toolbar and in the Tools menu."""
        action = self.add(self.tools, text, callback, keys, icon)
        action.setToolTip(plain_tip(tip))
        self.toolbar.insertAction(self.tools_end, action)
        return action

    def add_export(self, text: str, callback: Callback, enabled: Condition, keys: str = "") -> None:
        """In the Export menu."""
        self.add(self.export, text, callback, keys, enabled=enabled)

    def add_row_action(self, text: str, callback: Callback, enabled: Condition, keys: str = "") -> None:
        """In the Edit menu and the table's own."""
        self.row.addAction(self.add(self.edit, text, callback, keys, enabled=enabled))

    def _menu(self, title: str, on_bar: bool = True) -> QMenu:
        menu = QMenu(title, self._window)
        if on_bar:
            self._window.menuBar().addMenu(menu)
        # Conditions are tested when a menu opens or a key is pressed, so nothing has to keep them up to date.
        menu.aboutToShow.connect(lambda: self._grey_out(menu, True))
        menu.aboutToHide.connect(lambda: self._grey_out(menu, False))
        return menu

    def _grey_out(self, menu: QMenu, opening: bool) -> None:
        for action in menu.actions():
            if action in self._conditions:
                action.setEnabled(not opening or bool(self._conditions[action]()))
