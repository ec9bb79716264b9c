import subprocess
import sys

import numpy as np
import pytest

from benchmarks.rooms import true_objects
from pcstudio.formats import read
from pcstudio.geometry import examples
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import random_rotation
from pcstudio.geometry.sampling import surface_points
from pcstudio.scenes import looks_like_scene
from synthetic import fixed_scenes, grounds, rooms, supports
from synthetic.rooms.scanner import walked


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


@pytest.mark.parametrize("units", [1, 1000])
@pytest.mark.parametrize("count", [4096, 2048])
def test_a_room_of_few_points_is_a_scene(count, units):
    points = [rooms.room(seed, points=count, scanner=walked).points for seed in (0, 2, 3)]
    assert all(looks_like_scene(Cloud(one * units)) for one in points)


@pytest.mark.parametrize("size", [1, 3, 300, 3000])
def test_an_object_of_few_points_is_no_scene_at_any_size(size):
    shapes = [surface_points(examples.generate(name), 2048)[0] for name in examples.NAMES]
    assert not any(looks_like_scene(Cloud(shape / np.ptp(shape, axis=0).mean() * size)) for shape in shapes)


def test_scanned_furniture_of_few_points_is_no_scene(shared):
    room = read(shared / "data/rooms/scene0000_00.ply")
    instances = room.fields["instance"]
    assert not any(looks_like_scene(Cloud(room.points[instances == number])) for number in true_objects(room))


def test_an_object_on_its_patch_of_floor_is_no_scene():
    chair = surface_points(examples.generate("chair"), 10_000)[0]
    floor = supports.support_under(chair, np.random.default_rng(0), count=30_000, radii=3)
    assert not looks_like_scene(Cloud(np.vstack([chair, floor])))


def test_single_depth_frames_are_scenes():
    assert sum(looks_like_scene(Cloud(rooms.frame(seed).points)) for seed in range(6)) >= 5


def test_a_small_object_loads_no_scipy():
    code = (
        "import sys, numpy; from pcstudio.geometry.cloud import Cloud;"
        "from pcstudio.scenes import looks_like_scene;"
        "assert not looks_like_scene(Cloud(numpy.ones((2048, 3)))); assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_real_scenes(shared):
    paths = [*(shared / "data/scenes").glob("*.pcd"), shared / "formats/kitti_000008.bin"]
    paths += [*(shared / "data/rooms").glob("*.ply"), shared / "cases/scenes/three_storeys.ply"]
    assert [looks_like_scene(read(path)) for path in paths] == [True] * 16


@pytest.mark.parametrize("name", ["milk_color.pcd", "bunnyInt32.e57", "ColouredCubeFloat.e57"])
def test_real_objects(shared, name):
    assert not looks_like_scene(read(shared / "formats" / name))
