"""Voxels and their neighbours."""

import numpy as np
import pytest

from pcstudio.scenes.outdoors.pyramid import VOXEL, build_pyramid
from pcstudio.scenes.outdoors.terrain import BAND


@pytest.mark.parametrize(("count", "height"), [(1, 1), (400, 3), (1500, 40)])
def test_voxels_touch_if_they_are_one_step_apart(count, height):
    points = np.random.default_rng(count).random((count, 3)) * (1.4, 1.4, height)
    finest = build_pyramid(points, points[:, 2], None)[0]
    cells = np.floor((finest.centres[:, :3] + np.array([0, 0, BAND])) / VOXEL)
    assert np.array_equal(finest.neighbours.toarray(), np.abs(cells[:, None] - cells).max(2) <= 1)
