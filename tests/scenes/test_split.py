import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.scene_scoring import overlaps, planes_and_dbscan, share_found
from pcstudio.errors import ShapeError, UsageError
from pcstudio.formats import read
from pcstudio.geometry.rotation import random_rotation
from pcstudio.scenes.controls import LEVELS, Controls
from pcstudio.scenes.split import analyse
from synthetic import fixed_scenes, grounds, rooms
from synthetic.rooms.scanner import walked


def split(points, up=None):
    return analyse(points, up).instances(Controls())


@pytest.fixture(scope="module")
def room():
    return fixed_scenes.dining_room()


@pytest.fixture(scope="module")
def analysis(room):
    return analyse(room.points)


def test_chairs_at_a_table_come_apart_and_the_table_keeps_its_top(room, analysis):
    found = analysis.instances(Controls())
    assert found.max() == len(room.kinds)
    assert min(overlap for _, overlap in overlaps(room, found)) > 0.7
    assert (found[room.instances == 0] == 0).mean() > 0.98
    assert analysis.up.tolist() == [0, 0, 1]


def test_objects_are_numbered_from_the_largest(analysis):
    sizes = np.bincount(analysis.instances(Controls()))[1:]
    assert sizes.min() >= 32
    assert (np.diff(sizes) <= 0).all()


def test_the_controls_do_what_they_say():
    analysis = analyse(rooms.room(2, scanner=walked).points)
    apart, small = ([analysis.instances(Controls(**{name: n})).max() for n in LEVELS] for name in vars(Controls()))
    assert apart[0] <= apart[4] <= apart[-1] and apart[0] < apart[-1]
    assert small == sorted(small, reverse=True) and small[0] > small[-1]
    with pytest.raises(UsageError, match="from 1 to 9"):
        Controls(separation=0)


@pytest.mark.parametrize("units", [1000, 1 / 0.3048, 0.037])
def test_units_origin_and_pose_do_not_matter(room, units):
    turn = random_rotation(np.random.default_rng(int(units)))
    analysis = analyse(room.points @ turn.T * units + (500_000, 4_000_000, 300))
    assert analysis.up @ turn[:, 2] > 0.96
    assert share_found(overlaps(room, analysis.instances(Controls()))) > 0.85


def test_a_given_up_is_obeyed(room):
    analysis = analyse(room.points[:, [1, 2, 0]], "y")
    assert analysis.up.tolist() == [0, 1, 0]
    assert share_found(overlaps(room, analysis.instances(Controls()))) == 1


def test_far_strays_and_repeated_points_change_nothing(room):
    strays = np.random.default_rng(0).normal(0, 1e5, (20, 3))
    found = split(np.concatenate([room.points, room.points[:9000], strays]))
    assert share_found(overlaps(room, found[: len(room.points)])) == 1
    assert not found[-20:].any()


@pytest.mark.parametrize("share", [0.005, 0.3])
@pytest.mark.parametrize("make", [fixed_scenes.dining_room, fixed_scenes.car_park])
def test_missing_returns_at_the_origin_of_a_surveyed_scene_change_nothing(make, share):
    scene = make()
    blanks = np.zeros((int(share * len(scene.points)), 3))
    found = split(np.concatenate([blanks, scene.points + np.array([500_000, 4_000_000, 300])]))
    assert share_found(overlaps(scene, found[len(blanks) :])) == 1
    assert not found[: len(blanks)].any()


def test_a_rolling_hillside_is_ground():
    park = fixed_scenes.car_park()
    analysis = analyse(park.points)
    found = analysis.instances(Controls())
    assert analysis.up.tolist() == [0, 0, 1]
    assert share_found(overlaps(park, found)) == 1
    assert (found[park.instances == 0] == 0).mean() > 0.98


def test_objects_whose_ground_was_removed_already():
    park = fixed_scenes.car_park()
    bare = park.subset(park.instances > 0)
    assert share_found(overlaps(bare, split(bare.points))) > 0.85


def test_nine_in_ten_objects_that_stand_apart_are_found():
    scenes = [
        make(seed, points=30_000) for make in (grounds.yard, grounds.street, grounds.tabletop) for seed in range(3)
    ]
    assert share_found([one for scene in scenes for one in overlaps(scene, split(scene.points))]) >= 0.9


def test_crowded_rooms_beat_planes_and_dbscan():
    scenes = [rooms.room(seed) for seed in range(4)]
    ours, theirs = (
        share_found([one for scene in scenes for one in overlaps(scene, method(scene.points), rooms.FURNITURE)])
        for method in (split, planes_and_dbscan)
    )
    assert ours >= max(0.7, theirs + 0.2)


@settings(max_examples=20)
@given(
    st.integers(0, 2**31), st.integers(100, 1500), st.tuples(*[st.sampled_from([0, 1e-9, 1, 1e6])] * 3), st.booleans()
)
def test_any_cloud_gets_a_number_for_each_point(seed, count, sides, gridded):
    points = np.random.default_rng(seed).random((count, 3))
    found = split((points.round(1) if gridded else points) * sides)
    assert found.shape == (count,)
    assert set(found) - {0} == set(range(1, found.max() + 1))


def test_too_few_points_are_refused():
    with pytest.raises(ShapeError, match="too few for a scene"):
        analyse(np.zeros((40, 3)))


def test_the_mug_is_one_object(shared):
    points = read(shared / "data/scenes/pcl_table_scene_mug_stereo_textured.pcd").points
    found = split(points)
    above_table = points @ (0.016, -0.838, -0.546) + 0.529
    mug = (above_table > 0.01) & (points[:, 2] < 1)
    assert mug.sum() > 10_000
    assert found.max() == 1
    assert (mug & (found == 1)).sum() / (mug | (found == 1)).sum() > 0.9
