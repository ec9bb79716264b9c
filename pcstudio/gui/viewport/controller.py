"""Keeps the 3D view in step with the object on screen, and lends it to the panels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtWidgets import QWidget

from pcstudio.geometry.region import Region
from pcstudio.geometry.rotation import up_vector
from pcstudio.gui.viewport.camera import Pane
from pcstudio.gui.viewport.coloring import FIELD, Coloring
from pcstudio.gui.viewport.paint import HeightSlice, Paint
from pcstudio.gui.viewport.panes import NEIGHBOURS, ORIGINAL, REBUILT, ROTATED, Panes
from pcstudio.gui.viewport.widget import Outline, ViewportWidget
from pcstudio.gui.widgets import Debounce, column
from pcstudio.inference.replies import Shown
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.state import Workspace

# The last object stays up this long while the next is read, so that stepping through small ones does not flicker.
_SLOW_MILLISECONDS = 250
_SLICE_POINTS = 20_000


class ViewportController:
    """Decides what `view` shows: the tab, the colours and the up direction."""

    def __init__(self, workspace: Workspace, inspection: Inspection) -> None:
        self.view = ViewportWidget()
        self.coloring = Coloring(workspace, inspection)
        self.bars = column(spacing=0)
        self.tab = ORIGINAL
        self.shown_changed: Signal[[]] = Signal()
        self.point_clicked: Signal[[int]] = Signal()
        self.refreshed: Signal[[]] = Signal()
        self.ruler: list[int] | None = None
        """While measuring: the shown points that have been clicked."""
        self.measured = ""
        self._workspace = workspace
        self._inspection = inspection
        self._panes = Panes(inspection, self.coloring)
        self._up: np.ndarray | None = None
        self._last: tuple = ()
        # One picture for all that a burst of replies changes.
        self._refresh = Debounce(self.view, 0, self.refresh)
        self._still_loading = Debounce(self.view, _SLOW_MILLISECONDS, self.refresh)
        inspection.shown_changed.connect(self._show_another)
        inspection.perturbation_changed.connect(self._follow_perturbation)
        for event in (inspection.outcome_changed, inspection.details_changed, workspace.current_changed):
            event.connect(self._refresh)
        workspace.selection_changed.connect(self._still_loading)
        self.view.clicked.connect(self._click)

    @property
    def shown(self) -> Shown | None:
        return self._inspection.shown

    @property
    def shows_scene(self) -> bool:
        shown = self.shown
        return shown is not None and shown.id in self._workspace.entries and self._workspace.is_scene(shown.id)

    @property
    def showing(self) -> str:
        """The tab in effect: a scene or an unreadable object has only its original."""
        return self.tab if self._inspection.shows_subject else ORIGINAL

    @property
    def shows_original(self) -> bool:
        """Whether the file's own points are on screen, in one pane."""
        return self.showing == ORIGINAL and bool(self.view.panes)

    def set_tab(self, tab: str) -> None:
        self.tab = tab
        self._refresh()

    def set_coloring(self, mode: str) -> None:
        self.coloring.choose(mode)
        self._refresh()

    def next_coloring(self) -> None:
        """Passes over the file's fields, of which there can be dozens."""
        modes = [mode for mode in self.coloring.modes if mode == self.coloring.mode or not mode.endswith(FIELD)]
        self.set_coloring(modes[(modes.index(self.coloring.mode) + 1) % len(modes)])

    def paint(self, paint: Paint | None) -> None:
        """It holds for the shown points, until another object is shown."""
        self.coloring.paint = paint
        self._refresh()

    def hide_classes(self, names: frozenset[str]) -> None:
        """These of the legend's classes, and no others."""
        self.coloring.hidden = names
        self._refresh()

    def slice(self, bottom: float, top: float) -> None:
        """Draws only the points between these shares of the shown cloud's height."""
        self.coloring.slice = None
        if self.shown and (bottom, top) != (0, 1):
            heights = self.shown.points[:_SLICE_POINTS] @ (up := self._upward(self.shown))
            low, high = heights.min() + np.ptp(heights) * np.array([bottom, top])
            self.coloring.slice = HeightSlice(up, low if bottom else -np.inf, high if top < 1 else np.inf)
        self._refresh()

    def measure(self, on: bool) -> None:
        """While it is on, clicks set the ends of a ruler, and pick nothing."""
        self.ruler, self.measured = [] if on else None, "Click two points" * on
        self.tab = ORIGINAL if on else self.tab
        self._refresh()

    def pin(self, id: str | None) -> None:
        """Keeps showing this object, whichever row is current."""
        self._inspection.pin(id)

    def set_up(self, up: ArrayLike | None) -> None:
        """The shown object's up direction, for the camera and the height colours."""
        self._up = None if up is None else up_vector(np.asarray(up, float))
        self._refresh()

    def add_bar(self, widget: QWidget) -> None:
        self.bars.addWidget(widget)

    def pick_region(self, kind: Outline, callback: Callable[[Region], object]) -> None:
        def picked(outline: np.ndarray) -> None:
            if (shown := self.shown) and self.view.panes:
                projection = self.view.camera.basis[:2] @ self.view.panes[0].turn / shown.scale
                # What the slice hides, such as another storey, is out of the outline's reach.
                layer = (cut.up / shown.scale, cut.bottom, cut.top) if (cut := self.coloring.slice) else None
                callback(Region(shown.centre, projection, outline, layer))

        self.tab = ORIGINAL
        self.refresh()
        self.view.outline(kind, picked)

    def refresh(self) -> None:
        shown, legend, panes = self.shown, None, []
        if self._inspection.loading and self._still_loading.isActive() and shown:
            return
        if shown and not self._inspection.loading and shown.id in self._workspace.entries:
            panes = self._panes.of(self.showing, shown, self._upward(shown))
            if self.ruler and self.showing == ORIGINAL:
                panes = [replace(panes[0], ruler=tuple(map(tuple, shown.points[self.ruler].tolist())))]
            legend = None if self.showing in (REBUILT, NEIGHBOURS) else self.coloring.legend
        message = "" if panes else self._why_empty()
        # Drawing is the slowest thing that the window does, and most replies change nothing on screen.
        state = (message, id(legend), self.shows_scene, *map(_identity, panes))
        if state != self._last:
            self._last = state
            self.view.show_panes(panes, legend, message, tightly=self.shows_scene)
        elif [(pane.marks, pane.ruler) for pane in panes] != [(pane.marks, pane.ruler) for pane in self.view.panes]:
            self.view.show_marks(panes)
        self.refreshed.emit()

    def _upward(self, shown: Shown) -> np.ndarray:
        up = self._up if self._up is not None else self._inspection.up_of(shown.id)
        return up_vector("z") if up is None else up

    def _why_empty(self) -> str:
        entry = self._workspace.entries.get(self._workspace.current or "")
        if entry is None:
            return "Pick an object in the table."
        if entry.missing:
            return "This file has been moved or deleted."
        return f"Reading {entry.name}…" if self._inspection.loading else "This file cannot be shown."

    def _show_another(self) -> None:
        self._up = None
        self.measure(False)
        self.coloring.forget()
        self._panes.forget()
        self.view.end_outline()
        self.view.fit_next()
        self._refresh()
        self.shown_changed.emit()

    def _follow_perturbation(self) -> None:
        if self.tab in (ORIGINAL, ROTATED):
            self.tab = ROTATED if self._inspection.perturbation.active else ORIGINAL
        self._refresh()

    def _click(self, point: int) -> None:
        if self.showing == NEIGHBOURS:
            self._panes.picked = point
            self._refresh()
        elif self.showing == ORIGINAL:
            visible = self.coloring.visible
            point = point if visible is None else int(visible[point])
            if self.ruler is None:
                self.point_clicked.emit(point)
            else:
                self._set_ruler([*self.ruler, point] if len(self.ruler) == 1 else [point])

    def _set_ruler(self, ends: list[int]) -> None:
        self.ruler, self.measured = ends, "Click the other end"
        if ends[1:] and (shown := self.shown):
            span, facts = np.subtract(*shown.points[ends]) * shown.scale, self._workspace.entries[shown.id].facts
            unit, rise = " m" * bool(facts and facts.unit), abs(span @ self._upward(shown))
            length = np.linalg.norm(span)
            digits = int(np.clip(3 - np.log10(length + 1e-12), 0, 9))
            self.measured = f"{length:,.{digits}f}{unit} apart, {rise:,.{digits}f}{unit} in height"
        self._refresh()


def _identity(pane: Pane) -> tuple:
    """The view holds the last panes, so their arrays' ids cannot be reused in the meantime."""
    return (
        id(pane.points),
        id(pane.colors),
        id(pane.surface),
        pane.turn.round(6).tobytes(),
        pane.caption,
        pane.note,
    )
