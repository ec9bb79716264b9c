"""Colours the scene on screen by its objects and their classes."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
from PySide6.QtGui import QColor

from pcstudio.gui import theme
from pcstudio.gui.class_colors import OTHER
from pcstudio.gui.studio import Studio
from pcstudio.gui.viewport.camera import STANDARD_VIEWS, Mark
from pcstudio.gui.viewport.controller import ViewportController
from pcstudio.gui.viewport.paint import Paint, PointClasses
from pcstudio.inference.replies import SceneOverlay
from pcstudio.workspace.objects import Entry

_GOLDEN = 0.618034
_STEEP = 48.0
_MOST_MARKS = 200
UNSURE, _UNSURE_COLOR = "unsure", "#b9a58a"
_STRUCTURE = {
    "floor": ("#a89a80", 0.42),
    "wall": ("#6b7f9e", 0.6),
    "ceiling": ("#8f9a94", 0.4),
    "ground": ("#808896", 0.38),
    "the rest": ("#808896", 0.68),
}
"""Muted tints, and how far each stands out from the background."""


def paint_preview(studio: Studio, overlay: SceneOverlay) -> None:
    """A colour an object, with the upper walls and the ceiling cut away."""
    colors = [*_class_colors(studio, overlay.kinds), *map(_object_color, range(1, overlay.count + 1))]
    studio.viewport.set_up(overlay.up)
    studio.viewport.paint(Paint({"Objects": np.array(colors, np.uint8)[_places(overlay)]}, ~overlay.overhead))


def paint_objects(studio: Studio, overlay: SceneOverlay, parts: Sequence[Entry], cutaway: bool, named: bool) -> None:
    """With a legend of the classes. Objects that are not picked fade, if any is."""
    viewport, workspace, places = studio.viewport, studio.workspace, _places(overlay)
    assert viewport.shown and overlay.boxes is not None
    results = [workspace.result(part.id) for part in parts]
    kinds = [p.label or (r.label if r and not r.unsure else UNSURE) for p, r in zip(parts, results, strict=True)]
    counts = Counter(kinds)
    names = list(
        dict.fromkeys(
            [*sorted(counts, key=lambda kind: (kind == UNSURE, kind == OTHER, -counts[kind], kind)), *overlay.kinds]
        )
    )
    colors, lines = np.array(_class_colors(studio, names), np.uint8), {name: at for at, name in enumerate(names)}
    of_points = np.array([lines[name] for name in (*overlay.kinds, *kinds)], np.int16)[places]
    own = np.array([*_class_colors(studio, overlay.kinds), *(_object_color(part.number) for part in parts)], np.uint8)
    picked = np.array([part.id in workspace.selected for part in parts])

    def caption(at: int) -> str:
        guess = result.label if (result := results[at]) else OTHER
        return "" if (parts[at].label or guess) == OTHER else f"{guess}?" if kinds[at] == UNSURE else kinds[at]

    marks = tuple(
        Mark(
            caption(at) * bool(named or picked[at]),
            viewport.shown.normalised(overlay.boxes[at]),
            QColor(*colors[lines[kinds[at]]].tolist()),
            bool(picked[at]),
            kinds[at],
        )
        for at in np.sort(np.argsort(~picked, kind="stable")[:_MOST_MARKS])
    )
    paint = Paint(
        {"Classes": colors.take(of_points, axis=0), "Objects": own.take(places, axis=0)},
        visible=~overlay.overhead if cutaway else None,
        faded=~np.append(True, picked)[overlay.numbers] if picked.any() else None,
        classes=PointClasses(names, colors, [f"{counts[name]:,}" * (name in counts) for name in names], of_points),
        marks=marks,
    )
    viewport.set_up(overlay.up)
    viewport.paint(paint)


def look_down(viewport: ViewportController, into_scene: bool) -> None:
    """A scene is seen from higher up than an object is, unless the user has moved the camera."""
    camera, usual = viewport.view.camera, STANDARD_VIEWS["Three-quarter"][1]
    if camera.elevation == (usual if into_scene else _STEEP):
        camera.elevation = _STEEP if into_scene else usual
        viewport.view.fit_next()


@cache
def _object_color(number: int) -> tuple[int, ...]:
    """Objects with near numbers get far hues."""
    return _rgb(QColor.fromHslF((0.58 + (number - 1) * _GOLDEN) % 1, 0.68, (0.52, 0.42, 0.6)[number % 3]))


def _class_colors(studio: Studio, names: Sequence[str]) -> list[tuple[int, ...]]:
    def color(name: str) -> tuple[int, ...]:
        if name not in _STRUCTURE:
            return _rgb(QColor(_UNSURE_COLOR) if name == UNSURE else studio.class_color(name))
        tint, share = _STRUCTURE[name]
        pairs = zip(_rgb(QColor(theme.colors().canvas)), _rgb(QColor(tint)), strict=True)
        return tuple(round(ground + share * (ink - ground)) for ground, ink in pairs)

    return list(map(color, names))


def _places(overlay: SceneOverlay) -> np.ndarray:
    """Each point's line in a list of the kinds of structure, followed by the objects."""
    return np.where(overlay.numbers > 0, overlay.numbers + len(overlay.kinds) - 1, overlay.structure)


def _rgb(color: QColor) -> tuple[int, ...]:
    return color.red(), color.green(), color.blue()
