"""The per-point networks against the equation-by-equation reference: outputs, losses, gradients and statistics."""

import pytest
import torch
import torch.nn.functional as F

import reference.dagcn
import reference.moment
import reference.riae
from pcstudio import load_model
from pcstudio.models.dagcn.architecture import DagcnSettings
from pcstudio.models.moment.architecture import MomentSettings
from pcstudio.models.network import Batch, build_network
from pcstudio.models.riae import features
from pcstudio.models.riae.architecture import RiaeSettings


def twins(settings, oracle, training):
    ours = build_network(settings, 40)
    shipped = load_model(settings.kind, "cpu").network.state_dict()
    state = {name: shipped[name] for name in ours.state_dict()}
    for network in (ours, oracle):
        network.load_state_dict(state)
        for module in network.train(training).modules():
            if isinstance(module, torch.nn.Dropout | torch.nn.Dropout1d):
                module.p = 0
            # Trained gains are nearly all positive, and the max-first forms must hold for the others too.
            if isinstance(module, torch.nn.BatchNorm1d) and module.affine:
                module.weight.data[::7] *= -1
    return ours, oracle


def batch_of(count, points):
    generator = torch.Generator().manual_seed(1)
    clouds = torch.rand(count, points, 3, generator=generator) ** 2 * (
        0.2 + torch.rand(count, 1, 3, generator=generator)
    )
    return Batch(clouds, torch.full((count,), points), torch.arange(count) % 2 == 0)


def assert_near(ours, oracle, tolerance=2e-3):
    assert (ours - oracle).norm() <= tolerance * oracle.norm()


def assert_same_step(ours, oracle, our_loss, oracle_loss):
    assert_near(our_loss, oracle_loss)
    our_loss.backward()
    oracle_loss.backward()
    expected = dict(oracle.named_parameters())
    largest = max(parameter.grad.norm() for parameter in expected.values())
    for name, parameter in ours.named_parameters():
        wanted = expected[name].grad
        assert (parameter.grad - wanted).norm() <= 0.03 * wanted.norm() + 1e-4 * largest, name
    for name, statistic in oracle.named_buffers():
        if "running" in name:
            assert_near(ours.get_buffer(name), statistic, 5e-3)


@pytest.mark.parametrize("training", [False, True])
def test_moment(form, training):
    ours, oracle = twins(MomentSettings(), reference.moment.MomentNet(), training)
    batch = batch_of(4, 400)._replace(counts=torch.tensor([400, 300, 400, 350]))
    levels = reference.moment.describe(batch.points, torch.arange(400) < batch.counts[:, None], batch.upright)
    logits, embedding, heights = oracle(levels)
    if training:
        labels = torch.arange(4)
        loss = F.cross_entropy(logits, labels, label_smoothing=0.2)
        loss = loss + F.smooth_l1_loss(heights, levels[-1].centres[..., 2], beta=0.1)
        assert_same_step(ours, oracle, ours.losses(batch, ours.features_on_device(batch), labels).total, loss)
    else:
        ups = reference.moment.up_direction(levels[-1].centres, heights)
        for got, wanted in zip(ours(batch), (logits, embedding, ups), strict=True):
            assert_near(got, wanted)


@pytest.mark.parametrize("training", [False, True])
def test_dagcn(form, training):
    ours, oracle = twins(DagcnSettings(), reference.dagcn.Classifier(), training)
    batch = batch_of(4, 96)
    logits = oracle(reference.dagcn.unit_ball(batch.points))
    if training:
        labels = torch.arange(4)
        assert_same_step(
            ours, oracle, ours.losses(batch, ours.features_on_device(batch), labels).total, oracle.loss(logits, labels)
        )
    else:
        with torch.no_grad():
            assert_near(ours(batch).logits, logits[:, 0])


@pytest.mark.parametrize("training", [False, True])
def test_riae(form, training, monkeypatch):
    monkeypatch.setattr(features, "TIE_SHIFT", 0)
    ours, oracle = twins(RiaeSettings(), reference.riae.AutoEncoder(), training)
    batch = batch_of(4, 96)
    points = reference.riae.standardise(batch.points)
    normals = reference.riae.estimate_normals(points)
    if training:
        assert_same_step(
            ours, oracle, ours.losses(batch, ours.features_on_device(batch), None).total, oracle.loss(points, normals)
        )
    else:
        assert_near(ours(batch).embeddings, oracle.encode(points, normals)[2])
