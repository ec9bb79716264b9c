"""Which colouring is in effect, and the colours that it gives."""

import numpy as np

from pcstudio.gui.viewport import ramps
from pcstudio.gui.viewport.annotations import RampLegend
from pcstudio.gui.viewport.camera import Mark, TriangleMesh
from pcstudio.gui.viewport.memo import Memo
from pcstudio.gui.viewport.paint import HeightSlice, Paint, PointClasses, field_classes
from pcstudio.inference.replies import Shown
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.state import Workspace

FILE, HEIGHT, INTENSITY, IMPORTANCE = "File's colours", "Height", "Intensity", "What decided"
FIELD = " (field)"


class Coloring:
    """The user's choice where the object has the data for it, else height. A panel's paint comes before both."""

    def __init__(self, workspace: Workspace, inspection: Inspection) -> None:
        self._workspace = workspace
        self._inspection = inspection
        self._preferred: str = workspace.setting("coloring", FILE)
        self.hidden: frozenset[str] = frozenset()
        """The names of those of `classes` that are not drawn."""
        self.slice: HeightSlice | None = None
        self.paint: Paint | None = None
        self._painted = ""
        """The chosen one of the paint's colourings, or another colouring that was chosen over them."""
        self._memo = Memo()

    @property
    def modes(self) -> list[str]:
        """Those that the shown object has the data for."""
        shown = self._inspection.shown
        offered = {
            FILE: shown is not None and shown.colors is not None,
            HEIGHT: True,
            INTENSITY: shown is not None and shown.intensity is not None,
            IMPORTANCE: self._inspection.shows_subject,
        }
        fields = [name + FIELD for name in self._inspection.field_names if name != "intensity"]
        return [*(self.paint.colorings if self.paint else ()), *(mode for mode, has in offered.items() if has), *fields]

    @property
    def mode(self) -> str:
        """The colouring in effect."""
        modes = self.modes
        if self.paint:
            return self._painted if self._painted in modes else modes[0]
        return self._preferred if self._preferred in modes else HEIGHT

    @property
    def legend(self) -> RampLegend | None:
        """For a colouring that runs through a ramp."""
        if field := self._field():
            return field[1] if isinstance(field[1], RampLegend) else None
        return {INTENSITY: ramps.INTENSITY_LEGEND, IMPORTANCE: ramps.IMPORTANCE_LEGEND}.get(self.mode)

    @property
    def classes(self) -> PointClasses | None:
        """Those of the field in effect, or else the paint's."""
        if (field := self._field()) and isinstance(field[1], PointClasses):
            return field[1]
        return self.paint.classes if self.paint else None

    @property
    def marks(self) -> tuple[Mark, ...]:
        """The paint's, but for those of objects that are hidden."""
        marks = (mark for mark in (self.paint.marks if self.paint else ()) if mark.category not in self.hidden)
        return tuple(mark for mark in marks if not self.slice or self.slice.holds(mark.corners.mean(0)))

    @property
    def visible(self) -> np.ndarray | None:
        """Indices of the points to draw, where the paint, the legend or the slice hides the others."""
        mask, classes = self.paint.visible if self.paint else None, self.classes

        def find() -> np.ndarray | None:
            kept = mask
            if classes and self.hidden:
                wanted = np.array([name not in self.hidden for name in classes.names])[classes.of_points]
                kept = wanted if mask is None else wanted & mask
            if self.slice and (shown := self._inspection.shown):
                kept = self.slice.holds(shown.points) & (True if kept is None else kept)
            # The same indices stay the same array, whichever paint gave them.
            return None if kept is None else self._memo("visible", (kept.tobytes(),), kept.nonzero)[0]

        return self._memo("mask", (mask, classes, self.hidden, self.slice), find)

    def choose(self, mode: str) -> None:
        """One of `modes`. It is kept for later objects that have the data for it."""
        if self.paint:
            self._painted = mode
        if not (self.paint and mode in self.paint.colorings):
            self._preferred = mode
            self._workspace.set_setting("coloring", mode)

    def forget(self) -> None:
        """For when another object is shown."""
        self.paint, self.slice, self.hidden = None, None, frozenset()
        self._memo.clear()

    def whole(self, shown: Shown, up: np.ndarray) -> np.ndarray:
        """A colour for each shown point."""
        colors = self._unfaded(shown, up)
        if self.paint is None or (mask := self.paint.faded) is None:
            return colors
        return self._memo("faded", (colors, mask), lambda: ramps.faded(colors, mask))

    def _field(self) -> tuple[np.ndarray, PointClasses | RampLegend] | None:
        """The colours and the legend of the field in effect, once it has been read."""
        name = self.mode.removesuffix(FIELD)
        if name == self.mode or (values := self._inspection.field(name)) is None:
            return None

        def colored() -> tuple[np.ndarray, PointClasses | RampLegend]:
            classes = field_classes(name, values)
            return (classes.colors[classes.of_points], classes) if classes else ramps.by_value(values)

        return self._memo("field", (values,), colored)

    def _unfaded(self, shown: Shown, up: np.ndarray) -> np.ndarray:
        mode, intensity = self.mode, shown.intensity
        if self.paint and mode in self.paint.colorings:
            return self.paint.colorings[mode]
        if field := self._field():
            return field[0]
        if mode == FILE and shown.colors is not None:
            return shown.colors
        if mode == INTENSITY and intensity is not None:
            return self._memo(mode, (), lambda: ramps.by_intensity(intensity))
        if mode == IMPORTANCE:
            weights = self._weights(damaged=False)
            known = np.zeros(len(shown.points), np.float32) if weights is None else weights
            return self._memo(mode, (weights,), lambda: ramps.by_importance(known))
        return self.by_height("whole", shown.points, shown, up)

    def surface(self, shown: Shown, up: np.ndarray) -> TriangleMesh | None:
        """A mesh is drawn as its triangles, unless the colours belong to the points sampled from it."""
        vertices, faces = shown.vertices, shown.faces
        if vertices is None or faces is None or self.paint or self.mode not in (FILE, HEIGHT):
            return None
        if self.mode == FILE and (colors := shown.vertex_colors) is not None:
            return self._memo("surface in colour", (), lambda: TriangleMesh(vertices, faces, colors))
        return self._memo(
            "surface",
            (up.tobytes(),),
            lambda: TriangleMesh(vertices, faces, ramps.heights(vertices, up, shown.points), ramps.HEIGHTS),
        )

    def damaged(self, points: np.ndarray, shown: Shown, up: np.ndarray) -> np.ndarray:
        if (weights := self._weights(damaged=True)) is None:
            return self.by_height("damaged", points, shown, up)
        return self._memo("damaged importance", (weights,), lambda: ramps.by_importance(weights))

    def by_height(self, name: str, points: np.ndarray, shown: Shown, up: np.ndarray) -> np.ndarray:
        return self._memo(name, (points, up.tobytes()), lambda: ramps.by_height(points, up, shown.points))

    def _weights(self, damaged: bool) -> np.ndarray | None:
        """Each point's importance, where that is the colouring and it was found for this cloud."""
        inspection = self._inspection
        if self.mode != IMPORTANCE:
            return None
        weights = inspection.importance()
        current = inspection.outcome is not None and inspection.outcome.perturbation is inspection.perturbation
        return weights if current and inspection.perturbation.damages == damaged else None
