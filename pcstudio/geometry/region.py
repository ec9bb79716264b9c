"""A part of space outlined on the screen."""

from dataclasses import dataclass

import numpy as np

_GRID = 1024


@dataclass(frozen=True, eq=False)
class Region:
    """It reaches through the whole cloud, or through one layer of it."""

    origin: np.ndarray
    """(3,) a point near the cloud, which keeps survey coordinates precise."""
    projection: np.ndarray
    """(2, 3) from offsets against `origin` to the outline's plane."""
    outline: np.ndarray
    """(m, 2) a polygon in that plane."""
    layer: tuple[np.ndarray, float, float] | None = None
    """A direction, and the least and greatest product of it with an offset."""

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Looks each point up in a fine mask of the outline, at a cost that does not grow with its corners."""
        from PIL import Image, ImageDraw

        low, span = self.outline.min(axis=0), np.maximum(np.ptp(self.outline, axis=0), 1e-12)
        mask = Image.new("1", (_GRID, _GRID))
        ImageDraw.Draw(mask).polygon(((self.outline - low) / span * (_GRID - 1)).ravel().tolist(), fill=1)
        places = ((points - self.origin) @ self.projection.T - low) / span
        inside = ((places >= 0) & (places <= 1)).all(axis=1)
        if self.layer:
            heights = (points - self.origin) @ self.layer[0]
            inside &= (heights >= self.layer[1]) & (heights <= self.layer[2])
        column, row = np.rint(places[inside] * (_GRID - 1)).astype(int).T
        inside[inside] = np.asarray(mask)[row, column]
        return inside
