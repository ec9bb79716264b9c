"""Light and dark, following the system unless the user picks one."""

from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import NamedTuple

import qtawesome
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

_STYLE = Path(__file__).with_name("style")


class Colors(NamedTuple):
    """A theme's colours by role, as hex strings."""

    dark: bool
    window: str
    panel: str
    canvas: str
    hover: str
    selection: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    good: str
    warning: str
    danger: str


LIGHT = Colors(
    dark=False,
    window="#f3f4f7",
    panel="#ffffff",
    canvas="#f8f9fb",
    hover="#e8ebf0",
    selection="#dfeafd",
    border="#d8dce3",
    text="#1d2330",
    muted="#5f6878",
    faint="#a3aab6",
    accent="#2563d9",
    on_accent="#ffffff",
    good="#157a46",
    warning="#9a5b00",
    danger="#c22f35",
)
DARK = Colors(
    dark=True,
    window="#1b1e25",
    panel="#23272f",
    canvas="#14161b",
    hover="#303642",
    selection="#263c61",
    border="#373d49",
    text="#e6e9ef",
    muted="#9ca5b4",
    faint="#626b7a",
    accent="#6aa4ff",
    on_accent="#0d1626",
    good="#5ccf92",
    warning="#f0b354",
    danger="#ff8585",
)
CHOICES = ("System", "Light", "Dark")


class _Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colors = LIGHT
        self.choice = ""
        self.inks = {role: QColor() for role in Colors._fields[1:]}
        """Icons read these each time that they paint, so changing them in place recolours every icon."""

    def refresh(self) -> None:
        scheme = QGuiApplication.styleHints().colorScheme()
        dark = self.choice == "Dark" or (self.choice == "System" and scheme == Qt.ColorScheme.Dark)
        self.colors = DARK if dark else LIGHT
        for role, ink in self.inks.items():
            ink.setRgba(QColor(getattr(self.colors, role)).rgba())
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setPalette(_palette(self.colors))
        application.setStyleSheet(_style_sheet(self.colors))
        self.changed.emit()


class _Watcher(QObject):
    """Lives as long as its parent, and so ends its own connection."""

    def __init__(self, parent: QObject, callback: Callable[[], object]) -> None:
        super().__init__(parent)
        self._callback = callback

    def call(self) -> None:
        self._callback()


_theme = _Theme()


def colors() -> Colors:
    """Those in effect now; read them when painting, since the theme can change."""
    return _theme.colors


def apply(choice: str = "System") -> None:
    """Restyles the whole application with one of `CHOICES`."""
    if choice == _theme.choice:
        return
    if not _theme.choice:
        QApplication.setStyle("Fusion")
        QGuiApplication.styleHints().colorSchemeChanged.connect(_theme.refresh)
    _theme.choice = choice
    _theme.refresh()


def watch(owner: QObject, callback: Callable[[], object]) -> None:
    """Calls back now, and on every change of theme while `owner` lives."""
    _theme.changed.connect(_Watcher(owner, callback).call)
    callback()


def icon(name: str, role: str = "text") -> QIcon:
    """A Material Design icon in that role's colour, which follows the theme."""
    return qtawesome.icon(name, color=_theme.inks[role], color_disabled=_theme.inks["faint"])


def _palette(theme: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.panel), QColor(theme.window))
    for color, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.panel, (role.Base, role.Button, role.ToolTipBase)),
        (theme.window, (role.Window, role.AlternateBase)),
        (theme.accent, (role.Highlight, role.Link, role.Accent)),
        (theme.on_accent, (role.HighlightedText,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.border, (role.Mid,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    return palette


def _style_sheet(colors: Colors) -> str:
    """The look of Qt's own widgets. A widget picks a variant with its "role" property."""
    template = Template((_STYLE / "widgets.qss").read_text(encoding="utf-8"))
    return template.substitute(colors._asdict(), folder=_STYLE.as_posix())
