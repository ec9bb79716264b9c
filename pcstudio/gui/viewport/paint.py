"""What a panel, or a field of the file, says of the points on screen."""

from dataclasses import dataclass

import numpy as np

from pcstudio.gui.viewport.camera import Mark
from pcstudio.settings.colors import PALETTE

MOST_CATEGORIES = 256
_COLORS = np.array([list(bytes.fromhex(color[1:])) for color in PALETTE], np.uint8)
_ASPRS = {0: "never classified", 1: "unclassified", 2: "ground", 3: "low vegetation", 4: "medium vegetation"}
_ASPRS |= {5: "high vegetation", 6: "building", 9: "water", 10: "rail", 11: "road surface", 17: "bridge deck"}
_ASPRS_COLORS = {0: 22, 1: 25, 2: 19, 3: 12, 4: 2, 5: 14, 6: 3, 9: 0}
"""Places in the palette: brown ground, green plants, red buildings and blue water, as is usual."""


@dataclass(frozen=True, eq=False)
class PointClasses:
    """The lines of a legend, and which of them each point belongs to."""

    names: list[str]
    colors: np.ndarray
    """(classes, 3) uint8."""
    counts: list[str]
    of_points: np.ndarray


@dataclass(frozen=True, eq=False)
class Paint:
    """Colourings of its own, by name. The rest holds under every colouring."""

    colorings: dict[str, np.ndarray]
    visible: np.ndarray | None = None
    faded: np.ndarray | None = None
    classes: PointClasses | None = None
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True, eq=False)
class HeightSlice:
    """The layer of the cloud that is drawn, between two heights along `up`."""

    up: np.ndarray
    bottom: float
    top: float

    def holds(self, points: np.ndarray) -> np.ndarray:
        """A mask."""
        heights = points @ self.up.astype(points.dtype)
        return (heights >= self.bottom) & (heights <= self.top)


def field_classes(name: str, values: np.ndarray) -> PointClasses | None:
    """None for a field that measures something, rather than sorting the points into a few numbered kinds."""
    if len(np.unique(values[:10_000])) > MOST_CATEGORIES or not np.array_equal(values, np.round(values.astype(float))):
        return None
    kinds, of_points, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(kinds) > MOST_CATEGORIES or not np.isfinite(kinds).all():
        return None
    numbers = list(map(int, kinds))
    meanings, colors = (_ASPRS, _ASPRS_COLORS) if name == "classification" else ({}, {})
    names = [f"{number} {meanings.get(number, '')}".strip() for number in numbers]
    shares = [f"{share:.0%}" if share >= 0.005 else "<1%" for share in counts / len(values)]
    return PointClasses(
        names, _COLORS[[colors.get(number, number) % len(_COLORS) for number in numbers]], shares, of_points
    )
