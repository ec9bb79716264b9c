"""Which colouring is in effect, and the colours that it gives."""

import numpy as np

from pcstudio.gui.viewport import ramps
from pcstudio.gui.viewport.annotations import RampLegend
from pcstudio.gui.viewport.camera import TriangleMesh
from pcstudio.gui.viewport.memo import Memo
from pcstudio.inference.replies import Shown
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.state import Workspace

FILE, HEIGHT, INTENSITY, IMPORTANCE = _OWN = "File's colours", "Height", "Intensity", "What decided"


class Coloring:
    """The user's choice where the object has the data for it, else height. A panel's paint comes before both."""

    def __init__(self, workspace: Workspace, inspection: Inspection) -> None:
        self._workspace = workspace
        self._inspection = inspection
        self._preferred: str = workspace.setting("coloring", FILE)
        self._paint: tuple[np.ndarray, str] | None = None
        self._paint_hidden = False
        self._visible: np.ndarray | None = None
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
        return [*([self._paint[1]] if self._paint else []), *(mode for mode, has in offered.items() if has)]

    @property
    def mode(self) -> str:
        if self._paint and not self._paint_hidden:
            return self._paint[1]
        return self._preferred if self._preferred in self.modes else HEIGHT

    @property
    def legend(self) -> RampLegend | None:
        return {INTENSITY: ramps.INTENSITY_LEGEND, IMPORTANCE: ramps.IMPORTANCE_LEGEND}.get(self.mode)

    def choose(self, mode: str) -> None:
        self._paint_hidden = mode not in self.modes[:1] or self._paint is None
        if mode in _OWN:
            self._preferred = mode
            self._workspace.set_setting("coloring", mode)

    @property
    def painted(self) -> bool:
        """Whether a panel's colours are in effect."""
        return self._paint is not None and not self._paint_hidden

    @property
    def visible(self) -> np.ndarray | None:
        """Indices of the points to draw, where the paint in effect hides the others."""
        return self._visible if self.painted else None

    def paint(self, colors: np.ndarray | None, title: str, visible: np.ndarray | None) -> None:
        self._visible = None if visible is None else self._memo("visible", (visible.tobytes(),), visible.nonzero)[0]
        self._paint_hidden &= self._paint is not None
        self._paint = None if colors is None else (np.ascontiguousarray(colors, np.uint8), title)

    def forget(self) -> None:
        self._paint = None
        self._memo.clear()

    def whole(self, shown: Shown, up: np.ndarray) -> np.ndarray:
        mode, intensity = self.mode, shown.intensity
        if self._paint and mode == self._paint[1] and len(self._paint[0]) == len(shown.points):
            return self._paint[0]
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
        if vertices is None or faces is None or self.mode not in (FILE, HEIGHT):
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
