"""The panes of each tab."""

from dataclasses import replace

import numpy as np

from pcstudio.geometry.rotation import stand_upright
from pcstudio.gui.viewport import ramps
from pcstudio.gui.viewport.camera import Pane
from pcstudio.gui.viewport.coloring import Coloring
from pcstudio.gui.viewport.memo import Memo
from pcstudio.inference.replies import Shown
from pcstudio.workspace.inspection import Inspection

ORIGINAL, ROTATED, ALIGNED, REBUILT, SIDE_BY_SIDE, NEIGHBOURS = TABS = (
    "Original",
    "Rotated",
    "Aligned",
    "Rebuilt",
    "Side by side",
    "Neighbours",
)

_EMPTY = Pane(np.empty((0, 3), np.float32), np.empty((0, 3), np.uint8), np.eye(3))


class Panes:
    """Builds them from what the inspection has found so far, and asks it for what is lacking."""

    def __init__(self, inspection: Inspection, coloring: Coloring) -> None:
        self.picked = 0
        """The point whose neighbours are shown."""
        self._inspection = inspection
        self._coloring = coloring
        self._memo = Memo()

    def forget(self) -> None:
        self.picked = 0
        self._memo.clear()

    def of(self, tab: str, shown: Shown, up: np.ndarray) -> list[Pane]:
        makers = {ORIGINAL: self._original, ROTATED: self._rotated, ALIGNED: self._aligned, REBUILT: self._rebuilt}
        if tab == SIDE_BY_SIDE:
            return [replace(make(shown, up), caption=name) for name, make in makers.items()]
        return self._neighbours(shown, up) if tab == NEIGHBOURS else [makers[tab](shown, up)]

    def _original(self, shown: Shown, up: np.ndarray) -> Pane:
        colors, standing = self._coloring.whole(shown, up), stand_upright(up)
        pane = Pane(shown.points, colors, standing, standing, marks=self._coloring.marks)
        if (support := self._inspection.support()) is not None and not self._coloring.paint:
            colors = self._memo("support", (pane.colors, support), lambda: ramps.greyed(pane.colors, support))
            pane = replace(pane, colors=colors, note="Grey is the surface under it, which is left out")
        if (visible := self._coloring.visible) is None:
            return replace(pane, surface=self._coloring.surface(shown, up)) if support is None else pane
        points = self._memo("visible", (visible,), lambda: shown.points.take(visible, axis=0))
        return replace(pane, points=points, colors=self._memo("paint", (visible, colors), lambda: colors[visible]))

    def _tried(self, shown: Shown, up: np.ndarray) -> Pane:
        """Under damage, exactly the points that the model read."""
        outcome = self._inspection.outcome
        if outcome is None or not outcome.perturbation.damages:
            return self._original(shown, up)
        points = self._memo("damaged", (outcome,), lambda: shown.normalised(outcome.points))
        return replace(_EMPTY, points=points, colors=self._coloring.damaged(points, shown, up))

    def _rotated(self, shown: Shown, up: np.ndarray) -> Pane:
        inspection, notes = self._inspection, []
        if inspection.perturbation.upright:
            notes.append("Stood on its predicted up direction")
        elif inspection.seed:
            notes.append(f"Random rotation, seed {inspection.seed}")
        if inspection.outcome and inspection.outcome.perturbation.damages:
            notes.append(f"{len(inspection.outcome.points):,} points reach the model")
        axes = np.eye(3) if inspection.perturbation.upright else stand_upright(up)
        note = " · ".join(notes) or "Not turned yet: press R"
        return replace(self._tried(shown, up), turn=axes @ inspection.perturbation.rotation, axes=axes, note=note)

    def _aligned(self, shown: Shown, up: np.ndarray) -> Pane:
        if (outcome := self._inspection.outcome) is None:
            return replace(_EMPTY, note="Aligning…")
        note = "Along its principal axes" + ("" if outcome.stable else ". They nearly tie, so this picture can turn.")
        return replace(self._tried(shown, up), turn=outcome.aligning, axes=np.eye(3), note=note)

    def _rebuilt(self, shown: Shown, up: np.ndarray) -> Pane:
        inspection = self._inspection
        if (rebuilt := inspection.rebuilt()) is None or inspection.outcome is None:
            return replace(_EMPTY, note="Rebuilding…")
        points = self._memo("rebuilt", (rebuilt,), lambda: shown.normalised(rebuilt.points))
        colors = self._coloring.by_height("rebuilt", points, shown, up)
        return Pane(
            points, colors, inspection.outcome.aligning, np.eye(3), note=f"By {rebuilt.model}, from its code alone"
        )

    def _neighbours(self, shown: Shown, up: np.ndarray) -> list[Pane]:
        if (found := self._inspection.neighbours(self.picked)) is None:
            return [replace(_EMPTY, note="Finding neighbours…")]
        points = self._memo("neighbours", (found,), lambda: shown.normalised(found.points))

        def pane(near: np.ndarray, caption: str, note: str) -> Pane:
            colors = self._memo(caption, (found,), lambda: ramps.by_neighbourhood(len(points), found.point, near))
            return Pane(points, colors, stand_upright(up), stand_upright(up), caption, note)

        return [
            pane(found.in_space, "Neighbours in space", "Click any point"),
            pane(found.in_features, "In the auto-encoder's feature space", "Points that look alike to the network"),
        ]
