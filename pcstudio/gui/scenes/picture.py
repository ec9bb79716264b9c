"""Colours the scene on screen by its objects and their classes."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor

from pcstudio.gui import theme
from pcstudio.gui.viewport.camera import STANDARD_VIEWS, Mark
from pcstudio.gui.viewport.controller import ViewportController
from pcstudio.gui.viewport.paint import Paint, PointClasses
from pcstudio.inference.replies import SceneOverlay

_GOLDEN = 0.618034
_STEEP = 48.0
UNSURE = "unsure"
_STRUCTURE = {"ground": 0.32, "the rest": 0.55}
"""How far each one's grey stands from the background."""


class Look(NamedTuple):
    """How one object of a scene is drawn."""

    name: str
    """Its class; "" while it has none."""
    class_color: QColor
    own_color: QColor
    picked: bool


def paint_preview(viewport: ViewportController, overlay: SceneOverlay) -> None:
    """A colour an object, with the upper walls and the ceiling cut away."""
    colors = [object_color(number) for number in range(1, overlay.count + 1)]
    viewport.set_up(overlay.up)
    viewport.paint(Paint({"Objects": _palette(colors)[_places(overlay)]}, visible=~overlay.overhead))


def paint_objects(
    viewport: ViewportController, overlay: SceneOverlay, looks: Sequence[Look], cutaway: bool, named: bool
) -> None:
    """Objects that are not picked fade, if any is."""
    assert viewport.shown and overlay.boxes is not None
    places, kinds = _places(overlay), [look.name or UNSURE for look in looks]
    by_class, by_object = _palette([one.class_color for one in looks]), _palette([one.own_color for one in looks])
    counts, every = Counter(kinds), [*_STRUCTURE, *kinds]
    names = list(dict.fromkeys([*sorted(counts, key=lambda name: (name == UNSURE, -counts[name], name)), *_STRUCTURE]))
    of_points = np.array([names.index(name) for name in every])[places]
    colors = by_class[[every.index(name) for name in names]]
    classes = PointClasses(names, colors, [str(counts[name] or "") for name in names], of_points)
    picked = np.array([True, *(look.picked for look in looks)])
    marks = tuple(
        Mark(look.name * (named or look.picked), corners, look.class_color, look.picked, kind)
        for look, kind, corners in zip(looks, kinds, viewport.shown.normalised(overlay.boxes), strict=True)
    )
    faded = ~picked[overlay.numbers] if picked[1:].any() else None
    colorings = {"Classes": by_class[places], "Objects": by_object[places]}
    viewport.set_up(overlay.up)
    viewport.paint(Paint(colorings, ~overlay.overhead if cutaway else None, faded, classes, marks))


def look_down(viewport: ViewportController, into_scene: bool) -> None:
    """A scene is seen from higher up than an object is, unless the user has moved the camera."""
    camera, usual = viewport.view.camera, STANDARD_VIEWS["Three-quarter"][1]
    if camera.elevation == (usual if into_scene else _STEEP):
        camera.elevation = _STEEP if into_scene else usual
        viewport.view.fit_next()


def object_color(number: int) -> QColor:
    """Objects with near numbers get far hues."""
    return QColor.fromHslF((0.58 + (number - 1) * _GOLDEN) % 1, 0.68, (0.52, 0.42, 0.6)[number % 3]).toRgb()


def _places(overlay: SceneOverlay) -> np.ndarray:
    """Each point's line in a palette."""
    return np.where(overlay.numbers > 0, overlay.numbers + len(_STRUCTURE) - 1, ~overlay.ground)


def _palette(colors: Sequence[QColor]) -> np.ndarray:
    canvas, muted = (_rgb(QColor(name)) for name in (theme.colors().canvas, theme.colors().muted))
    greys = (canvas + share * (muted - canvas) for share in _STRUCTURE.values())
    return np.array([*greys, *map(_rgb, colors)]).astype(np.uint8)


def _rgb(color: QColor) -> np.ndarray:
    return np.array([color.red(), color.green(), color.blue()], float)
