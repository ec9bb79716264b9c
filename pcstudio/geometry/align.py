"""PCA alignment and the three projected views (Liu et al. 2023, eq. 8-10)."""

from typing import NamedTuple

import numpy as np

VIEW_PIXELS = 64
# Closer than this, resampling the object can swap two axes or flip one.
EIGENVALUE_RATIO = 0.9
SKEWNESS = 0.03


class Frame(NamedTuple):
    """A cloud's principal axes."""

    rotation: np.ndarray
    """`points @ rotation.T` has its longest axis along x and its thinnest along z."""
    stable: bool
    """False where two axes are nearly as long or a sign is nearly a tie, so that the aligned picture can turn."""


def pca_frame(points: np.ndarray) -> Frame:
    """Skewness signs the first two axes, and the frame is right-handed."""
    points = points - points.mean(0)
    variances, axes = np.linalg.eigh(points.T @ points / len(points))
    variances, axes = variances[::-1], axes.T[:0:-1]
    along = points @ axes.T
    skewness = (along * along * along).mean(0) / np.maximum(variances[:2], 1e-100) ** 1.5
    axes = axes * np.where(skewness < 0, -1, 1)[:, None]
    stable = (variances[1:] < EIGENVALUE_RATIO * variances[:2]).all() and (abs(skewness) > SKEWNESS).all()
    return Frame(np.vstack([axes, np.cross(*axes)]), bool(stable))


def align(points: np.ndarray) -> np.ndarray:
    """The cloud in its PCA frame, scaled to the unit ball."""
    aligned = (points - points.mean(0)) @ pca_frame(points).rotation.T
    return aligned / np.linalg.norm(aligned, axis=1).max()


def project_views(aligned: np.ndarray) -> np.ndarray:
    """(3, 64, 64) binary top (xy), side (xz) and front (yz) views, row 0 at the bottom; a point covers 3 x 3."""
    x, y, z = ((aligned + 1) / 2 * VIEW_PIXELS).astype(int).clip(0, VIEW_PIXELS - 1).T + 1
    dots = np.zeros((3, VIEW_PIXELS + 2, VIEW_PIXELS + 2), bool)
    dots[0, y, x] = dots[1, z, x] = dots[2, z, y] = True
    dots = dots[:, :-2] | dots[:, 1:-1] | dots[:, 2:]
    return (dots[..., :-2] | dots[..., 1:-1] | dots[..., 2:]).astype(np.float32)
