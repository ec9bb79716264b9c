import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from pcstudio.errors import ShapeError
from pcstudio.geometry.align import align, pca_frame
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.examples import generate
from pcstudio.geometry.prepare import prepare
from pcstudio.geometry.rotation import random_rotation, stand_upright
from pcstudio.geometry.sampling import surface_points

seeds = st.integers(0, 2**16)


@given(seeds, st.integers(32, 400), st.floats(-9, 9), st.booleans())
def test_preparation_turns_moves_and_scales_with_the_cloud(seed, count, magnitude, gridded):
    rng = np.random.default_rng(seed)
    points = np.indices((8, 8, 8)).reshape(3, -1).T[: count + 8] if gridded else rng.random((count, 3))
    rotation, scale = random_rotation(rng), 10**magnitude
    moved = prepare((points @ rotation.T + rng.normal(size=3) * 1e4) * scale, 128)
    still = prepare(points, 128)
    np.testing.assert_allclose(moved.points, still.points @ rotation.T, atol=1e-7)
    assert moved.scale == pytest.approx(still.scale * scale)


def test_an_uneven_cloud_comes_out_even_and_in_place():
    points = np.random.default_rng(0).random((200_000, 3)) ** 2 * (3, 2, 0) + (500_000, 6_000_000, 40)
    shape = prepare(points)
    gaps = KDTree(shape.points).query(shape.points, 2)[0][:, 1]
    assert len(shape.points) == 1024
    assert gaps.max() < 3 * gaps.min()
    assert KDTree(points).query(shape.points * shape.scale + shape.centre)[0].max() < 0.02


def test_a_mesh_is_sampled_by_area():
    corners = np.array([[0, 0, 0], [3, 0, 0], [0, 3, 0], [0, 0, 1], [1, 0, 1], [0, 1, 1]], float)
    points, _ = surface_points(Cloud(corners, np.array([[0, 1, 2], [3, 4, 5]])), 20_000)
    assert points[:, 2].mean() == pytest.approx(0.1, abs=0.01)


@given(seeds, st.integers(1, 20), st.floats(0.7, 38))
def test_strays_are_left_out(seed, count, magnitude):
    rng = np.random.default_rng(seed)
    chair, _ = surface_points(generate("chair"), 1000)
    directions = rng.normal(size=(count, 3))
    strays = (
        directions / np.linalg.norm(directions, axis=1, keepdims=True) * 10 ** rng.uniform(0.5, magnitude, (count, 1))
    )
    assert prepare(rng.permutation(np.vstack([chair, strays])), 64).scale == pytest.approx(0.35, abs=0.04)


@given(seeds)
def test_a_haze_of_outliers_is_left_out(seed):
    chair, _ = surface_points(generate("chair"), 6000)
    shape = prepare(np.vstack([chair, np.random.default_rng(seed).uniform(-1, 1, (90, 3)) + chair.mean(0)]), 64)
    assert np.linalg.norm(shape.points, axis=1).max() * shape.scale < 0.75


def test_a_thin_part_is_no_stray():
    mast = np.linspace([0, 0, 0.5], [0, 0, 2.5], 100)
    shape = prepare(np.vstack([surface_points(generate("chair"), 6000)[0], mast]))
    assert (shape.points * shape.scale + shape.centre)[:, 2].max() > 2.4


def test_a_depth_image_that_is_mostly_zeros_keeps_its_object():
    image = np.zeros((300_000, 3))
    image[:3000] = surface_points(generate("chair"), 3000)[0] + (0, 0, 3)
    shape = prepare(image)
    assert len(shape.points) == 1024
    assert np.linalg.norm(shape.points, axis=1).max() < 2.5


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.eye(3), "too few points"),
        (np.full((100, 3), np.nan), "too few points"),
        (np.ones((100, 3)), "one point repeated"),
        (np.tile(np.eye(3), (50, 1)), "too few distinct"),
        (np.linspace([0, 1, 2], [3, 2, 7], 500).astype(np.float32), "one line"),
        (np.random.default_rng(0).random((100, 3)) * 1e300, "too large"),
        (np.zeros((3, 100)), r"\(n, 3\)"),
        ("chair.ply", "pcstudio.read"),
    ],
)
def test_a_degenerate_cloud_names_its_cause(points, cause):
    with pytest.raises(ShapeError, match=cause):
        prepare(points)


@given(seeds)
def test_alignment_undoes_any_rotation(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((500, 3)) ** 3 * (3, 2, 1)
    np.testing.assert_allclose(align(points @ random_rotation(rng).T), align(points), atol=1e-9)
    assert pca_frame(points).stable
    assert not pca_frame(np.vstack([points, -points])).stable


@given(st.tuples(*[st.integers(-2, 2)] * 3).filter(any))
def test_standing_upright_is_a_rotation_to_z(direction):
    rotation = stand_upright(np.array(direction, float))
    np.testing.assert_allclose(rotation @ direction, [0, 0, np.linalg.norm(direction)], atol=1e-12)
    assert np.linalg.det(rotation) == pytest.approx(1)


def test_mirror_images_are_not_taken_for_repeats():
    half = (np.random.default_rng(0).uniform(-1, 1, (500, 3)).round(2) + 1e-7).astype(np.float32)
    points = np.unique(np.r_[half, half * [-1, -1, 1]], axis=0)
    assert len(prepare(points).points) == len(points)
    collided = np.array([[0.30000007, -0.15999997, 0.03999996], [-0.29999995, 0.15999997, 0.03999996]], np.float32)
    assert len(prepare(np.r_[points, collided]).points) == len(points) + 2


@given(seeds)
def test_repeats_that_rounding_has_parted_are_repeats_still(seed):
    rng = np.random.default_rng(seed)
    points = np.tile(rng.random((200, 3)), (2, 1))
    parted = points * (1 + rng.normal(size=points.shape) * 1e-13)
    np.testing.assert_allclose(prepare(parted).points, prepare(points).points, atol=1e-9)
