"""What is drawn, and from where: panes in a grid, under one turntable camera with parallel projection."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

STANDARD_VIEWS = {
    "Three-quarter": (-55.0, 22.0),
    "Top": (-90.0, 90.0),
    "Bottom": (-90.0, -90.0),
    "Front": (0.0, 0.0),
    "Back": (180.0, 0.0),
    "Side": (-90.0, 0.0),
    "Other side": (90.0, 0.0),
}
"""Azimuth and elevation in degrees. As in the projected views, the side is xz and the front is yz."""

_FIT_POINTS = 4000
_SPACING_POINTS = 8000
_SPACING_NEIGHBOUR = 4
_PICK_PIXELS = 5.0
_PICK_REACH = 24.0


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    """A mesh to draw, in the frame of its pane's points."""

    vertices: np.ndarray
    faces: np.ndarray
    values: np.ndarray
    """For each vertex: its colour, or its place from 0 to 1 on `ramp`."""
    ramp: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Mark:
    """A name over an object of a scene, and a box around it if it is picked."""

    text: str
    corners: np.ndarray
    """(8, 3) in the frame of the pane's points. Two share an edge if their numbers differ in one bit."""
    color: QColor
    picked: bool
    category: str
    """The legend's line that hides it."""


@dataclass(frozen=True, eq=False)
class Pane:
    """One cloud in its cell of the 3D view."""

    points: np.ndarray
    """(n, 3) float32 in about the unit ball; every prefix is a fair sample."""
    colors: np.ndarray
    """(n, 3) uint8."""
    turn: np.ndarray
    """From the points' frame to the stage's, where z is up."""
    axes: np.ndarray | None = None
    """From the frame whose axes are drawn to the stage's."""
    caption: str = ""
    note: str = ""
    surface: TriangleMesh | None = None
    """Drawn in the points' place."""
    marks: tuple[Mark, ...] = ()
    ruler: tuple[tuple[float, ...], ...] = ()
    """The one or two ends of a length that is being measured."""

    @property
    def cost(self) -> int:
        return len(self.surface.faces if self.surface else self.points)

    @cached_property
    def spread(self) -> float:
        """The typical gap between neighbours, times the root of the point count: the same for any fair sample."""
        sample = self.points[:_SPACING_POINTS]
        if len(sample) <= _SPACING_NEIGHBOUR:
            return 1.0
        probes = sample[:: len(sample) // 48 + 1]
        squares = sum(np.square(sample[:, axis] - probes[:, axis, None]) for axis in range(3))
        return float(np.sqrt(np.median(np.partition(squares, _SPACING_NEIGHBOUR)[:, _SPACING_NEIGHBOUR]) * len(sample)))


def cells(count: int, width: float, height: float) -> list[QRectF]:
    """The grid that gives `count` panes the most room."""
    shapes = [(columns, count // columns) for columns in range(1, count + 1) if count % columns == 0]
    columns, rows = max(shapes, key=lambda shape: min(width / shape[0], height / shape[1]), default=(1, 1))
    across, down = width / columns, height / rows
    return [QRectF(index % columns * across, index // columns * down, across, down) for index in range(count)]


@dataclass
class Camera:
    """Orbits about `focus` with z up; angles are in degrees."""

    azimuth: float = STANDARD_VIEWS["Three-quarter"][0]
    elevation: float = STANDARD_VIEWS["Three-quarter"][1]
    focus: np.ndarray = field(default_factory=lambda: np.zeros(3))
    reach: float = 1.0
    """Half a pane's height, in the stage's units."""

    @property
    def basis(self) -> np.ndarray:
        """Rows: right, up, towards the viewer."""
        angles = np.radians([self.azimuth, self.elevation])
        (ca, ce), (sa, se) = np.cos(angles), np.sin(angles)
        return np.array([[-sa, ca, 0], [-se * ca, -se * sa, ce], [ce * ca, ce * sa, se]])

    def orbit(self, right: float, down: float) -> None:
        self.azimuth -= right
        self.elevation = min(90.0, max(-90.0, self.elevation + down))

    def pan(self, right: float, down: float, cell: QRectF) -> None:
        self.focus = self.focus + np.array([-right, down]) @ self.basis[:2] * self.pixel(cell)

    def zoom(self, factor: float, towards: np.ndarray | None = None) -> None:
        """`towards`, a place in the view's plane, stays where it is on screen."""
        factor = self.reach / min(50.0, max(1e-4, self.reach / factor))
        if towards is not None:
            self.focus = self.focus + (towards - self.basis[:2] @ self.focus) @ self.basis[:2] * (1 - 1 / factor)
        self.reach /= factor

    def fit(self, panes: list[Pane], cell: QRectF, tightly: bool) -> None:
        """A loose fit holds the object in any pose, so that turning it does not change its size."""
        aspect = cell.width() / max(cell.height(), 1)
        self.focus, self.reach = np.zeros(3), 1.08 / min(aspect, 1)
        if tightly and panes and len(panes[0].points):
            seen = panes[0].points[:_FIT_POINTS] @ (self.basis[:2] @ panes[0].turn).T
            across, up = np.quantile(abs(seen), 0.998, axis=0)
            self.reach = min(self.reach, max(1.25 * max(across / aspect, up), 0.05))

    def pixel(self, cell: QRectF) -> float:
        """Its length on the stage."""
        return 2 * self.reach / max(cell.height(), 1)

    def in_plane(self, pixels: np.ndarray, cell: QRectF) -> np.ndarray:
        """From places on the widget to the view's plane, in which a point of the stage is `basis[:2] @ point`."""
        offsets = (pixels - (cell.center().x(), cell.center().y())) * (1, -1)
        return offsets * self.pixel(cell) + self.basis[:2] @ self.focus

    def on_screen(self, points: np.ndarray, cell: QRectF) -> np.ndarray:
        """From points of the stage to places on the widget."""
        offsets = (points - self.focus) @ self.basis[:2].T / self.pixel(cell)
        return offsets * (1, -1) + (cell.center().x(), cell.center().y())

    def pick(self, pane: Pane, pixel: np.ndarray, cell: QRectF) -> int | None:
        """The nearest to the viewer of the points under the pointer, or else the closest one within reach."""
        if not len(pane.points):
            return None
        across, up, nearness = (self.basis @ pane.turn).astype(np.float32) @ pane.points.T
        x, y = self.in_plane(pixel, cell).astype(np.float32)
        distances = np.hypot(across - x, up - y) / np.float32(self.pixel(cell))
        if len(under := np.flatnonzero(distances < _PICK_PIXELS)):
            return int(under[nearness[under].argmax()])
        return int(distances.argmin()) if distances.min() < _PICK_REACH else None
