import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pcstudio.models.ops.eager import take
from pcstudio.models.ops.neighbours import farthest, nearly_farthest
from pcstudio.settings.recipe import Augmentation
from pcstudio.training.augment import augment
from pcstudio.training.occlusion import Flags, hide_points
from pcstudio.training.room_scan import room_scan

EVERYTHING = Augmentation(stretch=0.3, jitter=0.02, warp=0.1, thinned=0.5, cut=0.5, holed=0.5, scanned=0.5, told_up=0.5)


def spheres(counts):
    points = torch.nn.functional.normalize(torch.randn(len(counts), 1024, 3), dim=-1)
    counts = torch.tensor(counts)
    return points * (torch.arange(1024) < counts[:, None])[..., None], counts


@given(st.lists(st.integers(32, 1024), min_size=1, max_size=4), st.booleans(), st.integers(0, 99))
def test_every_cloud_keeps_enough_real_points(counts, ragged, seed):
    torch.manual_seed(seed)
    width = max(counts) if ragged else min(counts)
    batch = augment(*spheres(counts), width, EVERYTHING, ragged, True)
    assert batch.points.shape == (len(counts), width, 3) and batch.points.isfinite().all()
    for points, count, had in zip(batch.points, batch.counts, counts, strict=True):
        assert 32 <= count <= had and (ragged or count == width)
        assert points[:count].norm(dim=-1).min() > 0.2


@pytest.mark.parametrize(("rotation", "upright"), [("none", True), ("z", True), ("SO3", False)])
def test_turning_is_rigid_and_only_an_upright_cloud_is_told_so(rotation, upright):
    torch.manual_seed(0)
    points, counts = spheres([1024] * 4)
    batch = augment(points, counts, 1024, Augmentation(rotation=rotation, told_up=1), True, True)
    np.testing.assert_allclose(batch.points.norm(dim=-1), 1, atol=1e-4)
    same_heights = torch.allclose(batch.points[..., 2].sort().values, points[..., 2].sort().values, atol=1e-4)
    assert same_heights == batch.z_is_up == batch.upright.any() == upright


def test_the_turns_lead_back_to_the_stored_pose():
    torch.manual_seed(0)
    points, counts = spheres([1024] * 4)
    batch = augment(points, counts, 1024, Augmentation(), True, True)
    np.testing.assert_allclose((batch.points @ batch.turns).sort(1).values, points.sort(1).values, atol=1e-4)


def test_a_room_scan_is_evenly_spaced():
    torch.manual_seed(0)
    points, counts = spheres([1024] * 12)
    for scan, count in zip(*room_scan(points, counts), strict=True):
        gaps = torch.cdist(scan[:count], scan[:count]).topk(2, largest=False).values[:, 1]
        assert 200 <= count <= 1024 and gaps.std() < 0.3 * gaps.mean()


def test_furniture_is_room_scanned_more_often():
    torch.manual_seed(0)
    furniture = torch.arange(32) < 8
    batch = augment(*spheres([128] * 32), 128, Augmentation(room_scanned=1), True, True, Flags(furniture, furniture))
    scanned = batch.points.norm(dim=-1).std(1) > 1e-3
    assert scanned[furniture].all() and 0 < scanned[~furniture].sum() < 12


def test_a_scan_sees_the_side_toward_its_cameras():
    torch.manual_seed(0)
    points, _ = spheres([1024] * 64)
    _, seen = hide_points(points, torch.ones(64, 1024, dtype=torch.bool), Augmentation(scanned=1, floor=0), True)
    assert 0.45 < seen.float().mean() < 0.8
    assert points[..., 2][seen].mean() > 0.1 > 0 > points[..., 2][~seen].mean()


def test_the_floor_lies_under_the_object():
    torch.manual_seed(0)
    points, _ = spheres([1024] * 8)
    scanned, seen = hide_points(points, torch.ones(8, 1024, dtype=torch.bool), Augmentation(scanned=1, floor=1), True)
    floor = (scanned != points).any(-1)
    assert floor.any(1).all() and seen[floor].all() and (scanned[..., 2][floor] < -0.98).all()


def test_a_gpus_quicker_sampling_is_as_even_as_the_exact():
    points = spheres([3072] * 2)[0]
    exact, nearly = farthest(points.double(), torch.full((2,), 3072), 1024), nearly_farthest(points, 1024)
    for count in (128, 1024):
        gaps = [
            (torch.cdist(x, x) + torch.eye(count)).amin(-1)
            for x in (take(points, i[:, :count]) for i in (exact, nearly))
        ]
        assert gaps[1].mean() > 0.97 * gaps[0].mean() and gaps[1].min() > 0.7 * gaps[0].min()
