"""A data set's own normals, from its files to riae's features."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
import torch

import pcstudio
from pcstudio.datasets.layouts import list_dataset
from pcstudio.datasets.objects import load_objects
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.normals import with_file_normals
from pcstudio.geometry.prepare import prepare
from pcstudio.geometry.rotation import random_rotation
from pcstudio.settings.recipe import Augmentation
from pcstudio.training.augment import augment
from tests.datasets.toy import toy_arrays


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


SPHERES = unit(np.random.default_rng(0).normal(size=(4, 300, 3))).astype("f4")


@pytest.mark.parametrize("layout", ["columns", "array", "modelnet", "text"])
def test_each_point_keeps_its_normal_when_it_is_stood_up(tmp_path, layout):
    path = tmp_path / "set.npz"
    if layout == "columns":
        np.savez(path, data=np.dstack([5 * SPHERES, SPHERES]))
    elif layout == "array":
        np.savez(path, data=5 * SPHERES.transpose(0, 2, 1), normals=SPHERES.transpose(0, 2, 1))
    elif layout == "modelnet":
        with h5py.File((path := tmp_path) / "ply_data_train0.h5", "w") as file:
            file["data"], file["normal"] = SPHERES, SPHERES
    else:
        np.savetxt((path := tmp_path) / "ball.txt", np.hstack([5 * SPHERES[0], SPHERES[0]]), delimiter=",")
    listing = list_dataset(path, "y")
    objects = load_objects(listing, ["train"], normals=True)
    assert (unit(objects.cloud(0)) * objects.normals[0, : objects.counts[0]]).sum(1).min() > 0.95
    assert load_objects(listing, ["train"]).normals is None


def test_colours_are_no_normals(tmp_path):
    np.savez(tmp_path / "set.npz", data=np.dstack([SPHERES, np.random.default_rng(0).random(SPHERES.shape)]))
    assert load_objects(list_dataset(tmp_path / "set.npz"), ["train"], normals=True).normals is None


def test_a_mesh_gives_its_faces_normals():
    mesh = Cloud(np.vstack([np.eye(3), np.zeros(3)]), np.array([[3, 0, 1], [3, 1, 2], [3, 2, 0]]))
    shape = with_file_normals(prepare(mesh), mesh)
    heights = ((shape.points * shape.scale + shape.centre) * shape.normals).sum(1)
    assert np.abs(heights).max() < 0.01 and (np.abs(shape.normals).max(1) == 1).all()


def test_augmented_normals_stay_at_right_angles_to_the_surface():
    torch.manual_seed(0)
    normal = torch.tensor([1.0, 2, 2]) / 3
    plates = (points := torch.randn(64, 100, 3)) - (points @ normal)[..., None] * normal
    settings = Augmentation(rotation="SO3", stretch=0.5, file_normals=0.75)
    batch = augment(plates, torch.full((64,), 100), 64, settings, False, True, None, normal.expand_as(plates))
    assert (batch.points * batch.normals).sum(-1).abs().max() < 1e-4
    assert 36 < batch.normals.norm(dim=-1).mean(1).sum() < 60


def test_riae_reads_the_normals_that_it_learned_from_and_copes_without(tmp_path):
    points, labels = toy_arrays(12, 64)
    np.savez(tmp_path / "with.npz", data=points, normals=unit(points), label=labels)
    np.savez(tmp_path / "without.npz", data=points[:4], label=labels[:4])
    settings = {"model": "riae", "recipe": "paper", "epochs": 1, "neighbours": 8, "views": (), "progress": False}
    model = pcstudio.train(tmp_path / "with.npz", tmp_path / "run", **settings)
    assert model.card.preparation.normals
    cloud, turn = Cloud(points[0].astype(float), normals=unit(points[0])), random_rotation(np.random.default_rng(0))
    turned = Cloud(cloud.points @ turn.T, normals=-3 * cloud.normals @ turn.T)
    broken = replace(cloud, normals=cloud.normals * np.nan)
    own, same, estimated, none = model.embed([cloud, turned, broken, points[0]])
    assert np.abs(own - same).max() < 1e-3 < np.abs(own - none).max() and np.array_equal(estimated, none)
    assert np.mean([int(answer.label) for answer in model.predict(points)] == labels) > 0.9
    assert not pcstudio.train(tmp_path / "without.npz", tmp_path / "other", **settings).card.preparation.normals
