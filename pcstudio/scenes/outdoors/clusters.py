"""Groups of points that touch."""

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from pcstudio.scenes.surfaces import components
from pcstudio.scenes.voxels import renumbered


def near_pairs(places: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of places that lie within `reach`."""
    first, second = cKDTree(places, balanced_tree=False).query_pairs(reach, output_type="ndarray").T
    return first, second


def clusters(places: np.ndarray, reach: float) -> np.ndarray:
    """Numbers from 0, the same for places that a chain of short steps joins."""
    return components(*near_pairs(places, reach), len(places)) if len(places) else np.empty(0, int)


def footprints(places: np.ndarray, cell: float) -> np.ndarray:
    """Numbers from 0, the same for places whose cells touch when seen from above."""
    cells = tuple(((places[:, :2] - places[:, :2].min(0)) / cell).astype(int).T)
    covered = np.zeros([axis.max() + 1 for axis in cells], bool)
    covered[cells] = True
    return renumbered(ndimage.label(covered, np.ones((3, 3)))[0][cells])
