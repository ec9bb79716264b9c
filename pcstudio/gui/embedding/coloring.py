"""What the colours of the map's dots stand for."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor

from pcstudio.gui import theme
from pcstudio.gui.class_colors import UNSURE_COLOR
from pcstudio.gui.studio import Studio
from pcstudio.inference.replies import Result

MODES = PREDICTION, LABEL, CORRECTNESS, CONFIDENCE = ("Prediction", "Your label", "Right or wrong", "Confidence")
_BANDS = (
    (0.95, "95% or more", "#21918c"),
    (0.8, "80 to 95%", "#7ac74f"),
    (0.6, "60 to 80%", "#e6b422"),
    (0, "under 60%", "#e4572e"),
)

Key = tuple[bool, str]
"""Whether it stands for the lack of something, and its name: a class may be called "unsure" too."""
UNSURE, UNLABELLED, NO_ANSWER = (True, "unsure"), (True, "no label"), (True, "no answer")


class Category(NamedTuple):
    """One entry of the legend, with the map's rows that belong to it."""

    key: Key
    color: QColor
    rows: np.ndarray

    @property
    def name(self) -> str:
        return self.key[1]


def categories(studio: Studio, mode: str, ids: list[str]) -> list[Category]:
    """In the legend's order."""
    workspace, key_of = studio.workspace, _KEYS[mode]
    rows: dict[Key, list[int]] = {}
    for row, id in enumerate(ids):
        rows.setdefault(
            key_of(workspace.entries[id].label, None if mode == LABEL else workspace.result(id)), []
        ).append(row)
    fixed = {
        CORRECTNESS: {"wrong": theme.colors().danger, "right": "#2fb36d"},
        CONFIDENCE: {name: color for _, name, color in _BANDS},
    }.get(mode)

    def color(key: Key) -> QColor:
        blank, name = key
        if key == UNSURE:
            return QColor(UNSURE_COLOR)
        return studio.class_color("") if blank else QColor(fixed[name]) if fixed else studio.class_color(name)

    def order(key: Key) -> tuple:
        return key[0], list(fixed).index(key[1]) if fixed and not key[0] else 0, key[1].casefold()

    return [Category(key, color(key), np.array(rows[key])) for key in sorted(rows, key=order)]


def _prediction(label: str, result: Result | None) -> Key:
    return NO_ANSWER if not result else UNSURE if result.unsure else (False, result.label)


def _correctness(label: str, result: Result | None) -> Key:
    return (
        UNLABELLED if not label else NO_ANSWER if not result else (False, "right" if result.label == label else "wrong")
    )


def _confidence(label: str, result: Result | None) -> Key:
    if not result or result.unsure:
        return _prediction(label, result)
    return False, next(name for least, name, _ in _BANDS if result.confidence >= least)


_KEYS: dict[str, Callable[[str, Result | None], Key]] = {
    PREDICTION: _prediction,
    LABEL: lambda label, result: (False, label) if label else UNLABELLED,
    CORRECTNESS: _correctness,
    CONFIDENCE: _confidence,
}
