"""One colour a class, everywhere and across restarts."""

from PySide6.QtGui import QColor

from pcstudio.workspace.state import Workspace

_SETTING = "class color:"
_NONE = "#9aa1ad"
OTHER, _OTHER_COLOR = "other", "#8a8296"
"""The class of what has no better name, which should not catch the eye."""
# Mid-tones, which read on both the light and the dark ground. Each is the farthest in Oklab from grey and those before.
PALETTE = (
    "#3b82f6", "#f28e2b", "#2fb36d", "#e5484d", "#9d6be0", "#16b4c6", "#e868b0", "#c9b21a",
    "#705800", "#980080", "#186080", "#5038c8", "#88e850", "#e8b0f8", "#007800", "#985870",
    "#98e0b8", "#a02800", "#f8b0a8", "#a08848", "#308878", "#684890", "#88a8f8", "#00e8f8",
    "#b80050", "#6878b0", "#c88080", "#e078f8", "#c06010", "#709000", "#8830b8", "#c048c0",
)  # fmt: skip
_GOLDEN = 0.618034


class ClassColors:
    """Colours go out in order of first use, so the classes that a user really has get the most distinct ones."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._numbers: dict[str, int] = workspace.settings_under(_SETTING)

    def __call__(self, name: str) -> QColor:
        if name in ("", OTHER):
            return QColor(_OTHER_COLOR if name else _NONE)
        if name not in self._numbers:
            self._numbers[name] = len(self._numbers)
            self._workspace.set_setting(_SETTING + name, self._numbers[name])
        number = self._numbers[name]
        if number < len(PALETTE):
            return QColor(PALETTE[number])
        return QColor.fromHslF(number * _GOLDEN % 1, 0.5 + 0.2 * (number % 2), 0.42 + 0.11 * (number % 3)).toRgb()
