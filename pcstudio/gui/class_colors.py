"""One colour a class, everywhere and across restarts."""

from PySide6.QtGui import QColor

from pcstudio.settings.colors import GREYS, color_number, color_of
from pcstudio.workspace.state import Workspace

_SETTING = "class color:"
UNSURE_COLOR = "#b9a58a"


class ClassColors:
    """Colours go out in order of first use, so the classes that a user really has get the most distinct ones."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._numbers: dict[str, int] = workspace.settings_under(_SETTING)

    def __call__(self, name: str) -> QColor:
        if name in GREYS:
            return QColor(GREYS[name])
        if name not in self._numbers:
            self._numbers[name] = color_number(name, set(self._numbers.values()))
            self._workspace.set_setting(_SETTING + name, self._numbers[name])
        return QColor(color_of(self._numbers[name]))
