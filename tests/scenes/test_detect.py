import subprocess
import sys

import numpy as np
import pytest

from pcstudio.formats import read
from pcstudio.geometry import examples
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import random_rotation
from pcstudio.geometry.sampling import surface_points
from pcstudio.scenes import looks_like_scene
from synthetic import fixed_scenes, grounds, rooms


def posed(points, seed=0):
    rng = np.random.default_rng(seed)
    return Cloud(points @ random_rotation(rng).T * 10 ** rng.uniform(-2, 3) + 1000)


@pytest.mark.parametrize("make", [rooms.room, grounds.yard, grounds.street, grounds.tabletop])
def test_scenes_are_recognised_in_any_pose_and_units(make):
    assert all(looks_like_scene(posed(make(seed).points, seed)) for seed in range(3))


def test_scenes_that_nothing_was_fitted_on():
    assert looks_like_scene(Cloud(fixed_scenes.dining_room().points))
    assert looks_like_scene(Cloud(fixed_scenes.car_park().points))


@pytest.mark.parametrize("name", examples.NAMES)
def test_a_dense_object_is_no_scene(name):
    assert not looks_like_scene(posed(surface_points(examples.generate(name), 30_000)[0]))


@pytest.mark.parametrize("reach", [2, 1000])
def test_strays_do_not_make_an_object_a_scene(reach):
    strays = np.random.default_rng(0).uniform(-reach, reach, (60, 3))
    assert not looks_like_scene(posed(np.vstack([surface_points(examples.generate("sofa"), 20_000)[0], strays])))


@pytest.mark.parametrize("sides", [(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)])
def test_a_point_a_line_a_plane_and_a_block_are_no_scenes(sides):
    assert not looks_like_scene(Cloud(np.random.default_rng(0).random((6000, 3)) * sides))


def test_a_small_object_loads_no_scipy():
    code = (
        "import sys, numpy; from pcstudio.geometry.cloud import Cloud;"
        "from pcstudio.scenes import looks_like_scene;"
        "assert not looks_like_scene(Cloud(numpy.ones((2048, 3)))); assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_real_scenes(shared):
    paths = [*(shared / "data/scenes").glob("*.pcd"), shared / "formats/kitti_000008.bin"]
    assert [looks_like_scene(read(path)) for path in paths] == [True] * 4


@pytest.mark.parametrize("name", ["milk_color.pcd", "bunnyInt32.e57", "ColouredCubeFloat.e57"])
def test_real_objects(shared, name):
    assert not looks_like_scene(read(shared / "formats" / name))
