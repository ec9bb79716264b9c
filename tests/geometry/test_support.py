from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcstudio
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.examples import generate
from pcstudio.geometry.lone_object import is_lone_object
from pcstudio.geometry.prepare import prepare, support_mask
from pcstudio.geometry.rotation import random_rotation
from pcstudio.geometry.sampling import surface_points
from synthetic.supports import KINDS, support_under

CHAIR = surface_points(generate("chair"), 2000)[0]


@pytest.mark.parametrize("noise", [0, 0.008])
@pytest.mark.parametrize("kind", KINDS)
def test_the_support_is_told_from_the_object(kind, noise):
    mask = support_mask(np.r_[CHAIR, support_under(CHAIR, np.random.default_rng(0), kind, 6000, noise=noise)])
    assert mask[2000:].mean() > 0.995 and mask[:2000].mean() < 0.03


@given(st.integers(0, 2**16), st.floats(1.3, 4), st.floats(-6, 6))
def test_it_is_left_out_in_any_pose_and_unit(seed, radii, magnitude):
    rng = np.random.default_rng(seed)
    points, rotation = np.r_[CHAIR, support_under(CHAIR, rng, radii=radii)], random_rotation(rng)
    still, moved = prepare(points, 64), prepare((points @ rotation.T + 1e3) * 10**magnitude, 64)
    np.testing.assert_allclose(moved.points, still.points @ rotation.T, atol=1e-7)
    assert still.scale == pytest.approx(prepare(CHAIR, 64).scale, rel=0.06)
    assert np.array_equal(still.support.holds(points), support_mask(points))


def test_an_object_on_a_vast_mesh_floor_keeps_its_full_count_of_points():
    chair, corners = generate("chair"), np.array([[-3, -3, 0], [3, -3, 0], [3, 3, 0], [-3, 3, 0]])
    faces = np.r_[[[0, 1, 2], [0, 2, 3]], chair.faces + 4]
    shape = prepare(Cloud(np.r_[corners + chair.points.min(0), chair.points], faces))
    assert len(shape.points) == 1024 and shape.scale == pytest.approx(prepare(chair).scale, rel=0.05)


def test_it_stays_under_a_cut_out_part_or_where_the_file_says_that_it_is_on_top():
    cloud = Cloud(np.r_[CHAIR, support_under(CHAIR, np.random.default_rng(0))])
    assert prepare(replace(cloud, up="z")).support
    assert not prepare(cloud, keep_support=True).support
    assert not prepare(cloud.take(np.arange(5000))).support
    assert not prepare(Cloud(-cloud.points, up="z")).support


def test_clean_objects_lose_nothing():
    for path in (Path(__file__).parents[2] / "resources/examples").glob("*.ply"):
        points = pcstudio.read(path).points
        noisy = points + np.random.default_rng(0).normal(0, 0.003 * np.ptp(points), points.shape)
        assert not support_mask(points).any() and not support_mask(noisy).any(), path.name


def test_public_meshes_are_named_on_a_disc_of_twice_their_radius(shared):
    paths, rng = sorted((shared / "data/meshes").glob("*/*.off")), np.random.default_rng(0)
    alone = [surface_points(pcstudio.read(path), 3000)[0] for path in paths]
    assert not any(support_mask(points).any() for points in alone)
    answers = pcstudio.load_model("moment").predict([np.r_[each, support_under(each, rng)] for each in alone])
    assert sum(answer.label == path.parent.name for answer, path in zip(answers, paths, strict=True)) >= 34


def test_one_object_on_its_floor_is_alone_and_two_are_not():
    rng, chair = np.random.default_rng(0), surface_points(generate("chair"), 10_000)[0]
    assert is_lone_object(np.r_[chair, support_under(chair, rng)]) and not is_lone_object(chair)
    pair = np.r_[chair, chair[:500] / 3 + [1, 0, 2 / 3 * chair[:, 2].min()]]
    assert not is_lone_object(np.r_[pair, support_under(pair, rng, count=10_000)])
