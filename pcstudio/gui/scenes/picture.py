"""Colours the scene on screen by its objects and their classes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import count

import numpy as np
from PySide6.QtGui import QColor

from pcstudio.gui import theme
from pcstudio.gui.class_colors import UNSURE_COLOR
from pcstudio.gui.studio import Studio
from pcstudio.gui.viewport.camera import STANDARD_VIEWS, Mark
from pcstudio.gui.viewport.controller import ViewportController
from pcstudio.gui.viewport.paint import Paint, PointClasses
from pcstudio.inference.replies import SceneOverlay
from pcstudio.settings.colors import GREYS
from pcstudio.workspace.objects import Entry

_GOLDEN = 0.618034
_STEEP = 48.0
_MOST_MARKS = 200
_MOST_ALIKE = 8
"""Of a class with more objects, as in a wood, only so many are named, and shades tell them apart."""
UNSURE = "unsure"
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
    kinds = [kind if kind in _STRUCTURE else "the rest" for kind in overlay.kinds]
    colors = [*_class_colors(studio, kinds), *map(_object_color, range(1, overlay.count + 1))]
    studio.viewport.set_up(overlay.up)
    studio.viewport.paint(Paint({"Objects": np.array(colors, np.uint8)[_places(overlay)]}, ~overlay.overhead))


class ScenePicture:
    """A split scene's colours and legend. It works out again only what a change touches, since objects may be many."""

    def __init__(self, studio: Studio, overlay: SceneOverlay, parts: Sequence[Entry]) -> None:
        self._studio, self._overlay, self._parts = studio, overlay, parts
        self._places, self._below = _places(overlay), ~overlay.overhead
        self._rows = {part.id: row for row, part in enumerate(parts)}
        self._kinds = [self._kind(part) for part in parts]
        self._colored: tuple[dict[str, np.ndarray], PointClasses] | None = None

    @property
    def crowded(self) -> bool:
        """Then only the picked objects are named, and the others do not fade."""
        return len(self._parts) > _MOST_MARKS

    def follow(self, ids: Iterable[str]) -> bool:
        """Takes in these rows' labels and answers. True if one of them is on screen."""
        rows = [self._rows[id] for id in ids if id in self._rows]
        for row in rows:
            if (kind := self._kind(self._parts[row])) != self._kinds[row]:
                self._kinds[row], self._colored = kind, None
        return bool(rows)

    def forget_colors(self) -> None:
        """For when the theme has changed."""
        self._colored = None

    def paint(self, cutaway: bool, named: bool, recolor: bool = True) -> None:
        """Objects that are not picked fade, if any is. Without `recolor`, a change of classes waits."""
        viewport, overlay, selected = self._studio.viewport, self._overlay, self._studio.workspace.selected
        if self._colored is None and (recolor or not viewport.coloring.paint):
            self._colored = self._color()
        shown = viewport.coloring.paint
        colorings, classes = self._colored or (shown.colorings, shown.classes)  # type: ignore[union-attr]
        picked = sorted(self._rows[id] for id in selected if id in self._rows)
        rows = picked[:_MOST_MARKS] if self.crowded else range(len(self._parts))
        faded = None
        if picked and (picked[_MOST_MARKS:] or not self.crowded):
            kept = [*(kind in _STRUCTURE for kind in overlay.kinds), *(part.id in selected for part in self._parts)]
            faded = ~np.array(kept)[self._places]
        alike: dict[str, Iterator[int]] = defaultdict(count)
        marks = tuple(
            self._mark(row, named and next(alike[self._kinds[row]]) < _MOST_ALIKE, self._parts[row].id in selected)
            for row in rows
        )
        viewport.set_up(overlay.up)
        viewport.paint(Paint(colorings, self._below if cutaway else None, faded, classes, marks))

    def _kind(self, part: Entry) -> str:
        result = self._studio.workspace.result(part.id) if part.id in self._studio.workspace.entries else None
        return part.label or (result.label if result and not result.unsure else UNSURE)

    def _color(self) -> tuple[dict[str, np.ndarray], PointClasses]:
        studio, structure, counts = self._studio, self._overlay.kinds, Counter(self._kinds)
        ranked = sorted(counts, key=lambda kind: (kind == UNSURE, kind in GREYS, -counts[kind], kind))
        names = list(dict.fromkeys([*ranked, *structure]))
        colors, lines = np.array(_class_colors(studio, names), np.uint8), {name: at for at, name in enumerate(names)}
        of_places = np.array([lines[name] for name in (*structure, *self._kinds)], np.int16)
        numbers = np.array([0] * len(structure) + [part.number for part in self._parts])
        common = np.array([counts[name] > _MOST_ALIKE for name in names])[of_places]
        shaded = (colors[of_places] * (1 - 0.3 * common * (numbers * _GOLDEN % 1))[:, None]).astype(np.uint8)
        of_points = of_places[self._places]
        own = np.array([*_class_colors(studio, structure), *(_object_color(p.number) for p in self._parts)], np.uint8)
        colorings = {"Classes": shaded.take(self._places, axis=0), "Objects": own.take(self._places, axis=0)}
        return colorings, PointClasses(names, colors, [f"{counts[n]:,}" * (n in counts) for n in names], of_points)

    def _mark(self, row: int, named: bool, picked: bool) -> Mark:
        part, kind, shown = self._parts[row], self._kinds[row], self._studio.viewport.shown
        assert shown and self._overlay.boxes is not None
        guess = part.label or (result.label if (result := self._studio.workspace.result(part.id)) else "")
        caption = f"{guess}{'?' * (kind == UNSURE)}" if guess and (picked or (named and guess not in GREYS)) else ""
        color = QColor(*_class_colors(self._studio, [kind])[0])
        return Mark(caption, shown.normalised(self._overlay.boxes[row]), color, picked, kind)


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
            return _rgb(QColor(UNSURE_COLOR) if name == UNSURE else studio.class_color(name))
        tint, share = _STRUCTURE[name]
        pairs = zip(_rgb(QColor(theme.colors().canvas)), _rgb(QColor(tint)), strict=True)
        return tuple(round(ground + share * (ink - ground)) for ground, ink in pairs)

    return list(map(color, names))


def _places(overlay: SceneOverlay) -> np.ndarray:
    """Each point's line in a list of the kinds of structure, followed by the objects."""
    return np.where(overlay.numbers > 0, overlay.numbers + len(overlay.kinds) - 1, overlay.structure)


def _rgb(color: QColor) -> tuple[int, ...]:
    return color.red(), color.green(), color.blue()
