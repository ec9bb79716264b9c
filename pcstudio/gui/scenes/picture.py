"""Colours the scene on screen by its objects."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QColor

from pcstudio.gui import theme
from pcstudio.gui.viewport.camera import STANDARD_VIEWS
from pcstudio.gui.viewport.controller import ViewportController
from pcstudio.inference.replies import SceneOverlay

_GOLDEN = 0.618034
_STEEP = 48.0


def paint_objects(
    viewport: ViewportController,
    overlay: SceneOverlay,
    colors: Sequence[QColor],
    cutaway: bool,
    picked: Sequence[int] = (),
) -> None:
    """Objects that are not picked fade, if any is."""
    canvas, muted = (_rgb(QColor(name)) for name in (theme.colors().canvas, theme.colors().muted))
    palette = np.array([0.45 * canvas + 0.55 * muted, *map(_rgb, colors), 0.68 * canvas + 0.32 * muted])
    if picked:
        others = np.setdiff1d(np.arange(1, len(colors) + 1), picked)
        palette[others] = 0.3 * palette[others] + 0.7 * palette[0]
    viewport.set_up(overlay.up)
    painted = palette.astype(np.uint8)[np.where(overlay.ground & (overlay.numbers == 0), -1, overlay.numbers)]
    viewport.paint(painted, "Objects", visible=~overlay.overhead if cutaway else None)


def look_down(viewport: ViewportController, into_scene: bool) -> None:
    """A scene is seen from higher up than an object is, unless the user has moved the camera."""
    camera, usual = viewport.view.camera, STANDARD_VIEWS["Three-quarter"][1]
    if camera.elevation == (usual if into_scene else _STEEP):
        camera.elevation = _STEEP if into_scene else usual
        viewport.view.fit_next()


def object_color(number: int) -> QColor:
    """Objects with near numbers get far hues."""
    return QColor.fromHslF((0.58 + (number - 1) * _GOLDEN) % 1, 0.68, (0.52, 0.42, 0.6)[number % 3]).toRgb()


def _rgb(color: QColor) -> np.ndarray:
    return np.array([color.red(), color.green(), color.blue()], float)
