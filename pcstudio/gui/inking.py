"""A projected or generated view as a picture, for the side panel and the training monitor."""

import numpy as np
from PySide6.QtGui import QColor, QImage


def inked(view: np.ndarray, ink: QColor) -> QImage:
    """`view` runs from 0 to 1 with row 0 at the bottom, and becomes the ink's opacity."""
    rgba = np.full((*view.shape, 4), ink.getRgb(), np.uint8)
    rgba[..., 3] = 255 * view[::-1].clip(0, 1)
    return QImage(rgba.data, view.shape[1], view.shape[0], QImage.Format.Format_RGBA8888).copy()


def view_sheet(projected: np.ndarray, generated: np.ndarray, zoom: int = 4) -> QImage:
    """Both rows as one grey picture, dark on white."""
    tiles = np.pad(np.stack([projected, generated])[:, :, ::-1], ((0, 0), (0, 0), (1, 1), (1, 1)), constant_values=0.2)
    grey = (255 * (1 - np.block([list(line) for line in tiles]).clip(0, 1))).astype(np.uint8)
    grey = np.ascontiguousarray(grey.repeat(zoom, 0).repeat(zoom, 1))
    return QImage(grey.data, grey.shape[1], grey.shape[0], grey.shape[1], QImage.Format.Format_Grayscale8).copy()
