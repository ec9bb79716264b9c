"""One suite over the shipped models, through the public interface."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

import pcstudio
from pcstudio.errors import ModelError
from pcstudio.geometry.align import align, project_views
from pcstudio.geometry.examples import generate
from pcstudio.geometry.rotation import random_rotation
from pcstudio.geometry.sampling import surface_points
from pcstudio.models import inspect, kernels
from pcstudio.models.dagcn.architecture import DagcnSettings
from pcstudio.models.folder import save_model
from pcstudio.models.network import Batch, build_network
from pcstudio.models.riae.architecture import RiaeSettings
from pcstudio.settings.names import SHIPPED_MODELS

load = cache(pcstudio.load_model)
on_modelnet = pytest.mark.parametrize("name", ["moment", "riae", "dagcn"])


@pytest.fixture(autouse=True)
def compiled():
    kernels.require()


def grid(*sides):
    return np.indices(sides).reshape(3, -1).T.astype(float)


def ring(count, radius, height):
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), np.full(count, height)])


AWKWARD = {
    "flat grid": grid(40, 40, 1),
    "large flat grid": grid(150, 100, 1),
    "solid grid": grid(11, 11, 11),
    "tiny grid": grid(4, 4, 2),
    "cylinder": np.vstack([ring(40, 1, z) for z in np.linspace(0, 3, 30)]),
    "ring": ring(200, 1, 0),
    "wire cross": np.vstack([np.linspace(-axis, axis, 101) for axis in np.eye(3)]),
    "rounded chair": surface_points(generate("chair"), 3000)[0].round(2),
}


def change(embeddings):
    return np.linalg.norm(embeddings[1:] - embeddings[0], axis=1).max() / np.linalg.norm(embeddings[0])


@pytest.mark.parametrize("name", ["moment", "riae"])
@pytest.mark.parametrize("cloud", AWKWARD)
def test_pose_origin_and_units_change_nothing(name, cloud):
    rng, points = np.random.default_rng(0), AWKWARD[cloud]
    surveyed = points @ random_rotation(rng).T * 0.37 + (512_345, 6_123_456, 78)
    single_precision = (points @ random_rotation(rng).T * 1000).astype(np.float32)
    answers = load(name).answer([points, surveyed, single_precision])
    assert change(answers.embeddings) < 0.01
    assert len(set(answers.probabilities.argmax(1))) == 1


@pytest.mark.parametrize("name", ["moment", "riae"])
def test_a_turned_mesh_gives_the_same_embedding(name):
    mesh = generate("table")
    turned = replace(mesh, points=mesh.points @ random_rotation(np.random.default_rng(1)).T * 25.4 + 100)
    assert change(load(name).embed([mesh, turned])) < 1e-3


@pytest.mark.parametrize("name", SHIPPED_MODELS)
def test_an_answer_depends_on_neither_the_batch_nor_the_kernels(name):
    model, chair = load(name), surface_points(generate("chair"), 700)[0]
    alone = model.embed([chair])
    with kernels.disabled():
        plain = model.embed([chair])
    in_company = model.embed([AWKWARD["tiny grid"], chair, generate("lamp")])[1:2]
    assert change(np.vstack([alone, in_company])) < 1e-5
    assert change(np.vstack([alone, plain])) < 1e-3


@on_modelnet
def test_predictions(name):
    model, sofa = load(name), generate("sofa")
    y_up = replace(sofa, points=sofa.points[:, [1, 2, 0]])
    for prediction in (*model.predict([sofa]), *model.predict([y_up], up="y")):
        assert (prediction.label, prediction.confidence) == prediction.top[0]
        assert prediction.label == "sofa"
    assert model.predict([]) == []
    assert model.embed([]).shape == (0, 1024)
    assert model.card.training.terms
    assert model.card.scores["z/z"].count == 2468


@on_modelnet
def test_a_sparse_cloud_keeps_its_class(name):
    clouds = [surface_points(generate(kind), 200)[0] for kind in ("chair", "airplane", "table")]
    assert [prediction.label for prediction in load(name).predict(clouds)] == ["chair", "airplane", "table"]


def test_moment_finds_up():
    rotation = random_rotation(np.random.default_rng(0))
    ups = load("moment").answer([load("moment").prepare(generate("chair")).turned(rotation)]).ups
    assert ups[0] @ rotation[:, 2] > 0.95


def test_riae_rebuilds_the_aligned_cloud_and_draws_its_views():
    model = load("riae")
    shape = model.prepare(generate("guitar"))
    cloud, views = inspect.rebuild(model, shape)
    aligned = align(shape.points)
    assert np.linalg.norm(cloud[:, None] - aligned, axis=-1).min(0).mean() < 0.06
    assert ((views > 0.5) == project_views(aligned)).mean() > 0.95
    assert all(found[0] == 7 and len(found) == 64 for found in inspect.feature_neighbours(model, shape, 7))


def test_the_handle_makes_a_cup():
    model = load("moment")
    shape = model.prepare(generate("cup"))
    importance = inspect.point_importance(model, shape)
    handle = (shape.points * shape.scale + shape.centre)[:, 0] > 0.05
    assert importance[handle].mean() > 2 * importance[~handle].mean()


@pytest.mark.parametrize(
    "settings",
    [
        RiaeSettings(non_local=False, metric_loss=False, align=False, views=()),
        RiaeSettings(origin_features=False, views=("side",), chamfer="sum", neighbours=8),
        DagcnSettings(adaptive=False, levels=1, neighbours=35),
    ],
)
def test_every_weight_of_an_ablation_gets_a_gradient(settings):
    torch.manual_seed(0)
    network = build_network(settings, 3)
    batch = Batch(torch.randn(3, 32, 3), torch.full((3,), 32), torch.zeros(3, dtype=torch.bool))
    network.losses(batch, network.features_on_device(batch), torch.arange(3)).total.backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters() if weight.requires_grad)


def test_a_saved_model_answers_the_same(tmp_path):
    save_model(load("riae"), tmp_path)
    assert pcstudio.load_model(tmp_path).predict([generate("cup")]) == load("riae").predict([generate("cup")])


def edit_card(folder, **changes):
    (folder / "card.json").write_text(json.dumps(json.loads((folder / "card.json").read_text()) | changes))


DAMAGE = {
    "checksum": lambda folder: next(folder.glob("tensors-*")).write_bytes(b"cut short"),
    "cannot be read": lambda folder: next(folder.glob("tensors-*")).unlink(),
    "card.json is damaged": lambda folder: (folder / "card.json").write_text("{"),
    "newer pcstudio": lambda folder: edit_card(folder, format_version=99, unheard_of=1),
    "do not fit": lambda folder: edit_card(folder, architecture={"kind": "dagcn"}),
    "2 classes": lambda folder: edit_card(folder, classes=["a", "b"]),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_model_names_the_cause(tmp_path, cause):
    save_model(load("moment"), tmp_path)
    DAMAGE[cause](tmp_path)
    with pytest.raises(ModelError, match=cause):
        pcstudio.load_model(tmp_path)


@pytest.mark.parametrize(("dense_points", "count", "k"), [(0, 256, 20), (1024, 256, 10), (512, 1024, 20)])
def test_dagcn_takes_fewer_neighbours_in_a_sparse_cloud(dense_points, count, k):
    network = build_network(DagcnSettings(dense_points=dense_points), 2)
    batch = Batch(torch.randn(1, count, 3), torch.tensor([count]), torch.tensor([False]))
    assert network.features_on_device(batch)[1].shape == (1, count, k)
