"""The per-point networks against the equation-by-equation reference: outputs, losses, gradients and statistics."""

import importlib
import sys
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from pcstudio.models.network import Batch, build_network
from pcstudio.models.riae import features
from pcstudio.settings.architecture import DagcnSettings, MomentSettings, RiaeSettings


@pytest.fixture
def reference(shared, monkeypatch):
    monkeypatch.syspath_prepend(shared / "reference")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return SimpleNamespace(**{name: importlib.import_module(name) for name in ("moment", "riae", "dagcn")})


def twins(settings, plain, weights, training):
    ours = build_network(settings, 40)
    state = load_file(weights)
    for network in (ours, plain):
        network.load_state_dict(state)
        for module in network.train(training).modules():
            if isinstance(module, torch.nn.Dropout | torch.nn.Dropout1d):
                module.p = 0
            # Trained gains are nearly all positive, and the max-first forms must hold for the others too.
            if isinstance(module, torch.nn.BatchNorm1d) and module.affine:
                module.weight.data[::7] *= -1
    return ours, plain


def batch_of(count, points):
    generator = torch.Generator().manual_seed(1)
    clouds = torch.rand(count, points, 3, generator=generator) ** 2 * (
        0.2 + torch.rand(count, 1, 3, generator=generator)
    )
    return Batch(clouds, torch.full((count,), points), torch.arange(count) % 2 == 0)


def assert_near(ours, plain, tolerance=2e-3):
    assert (ours - plain).norm() <= tolerance * plain.norm()


def assert_same_step(ours, plain, our_loss, plain_loss):
    assert_near(our_loss, plain_loss)
    our_loss.backward()
    plain_loss.backward()
    expected = dict(plain.named_parameters())
    largest = max(parameter.grad.norm() for parameter in expected.values())
    for name, parameter in ours.named_parameters():
        wanted = expected[name].grad
        assert (parameter.grad - wanted).norm() <= 0.03 * wanted.norm() + 1e-4 * largest, name
    for name, statistic in plain.named_buffers():
        if "running" in name:
            assert_near(ours.get_buffer(name), statistic, 5e-3)


@pytest.mark.parametrize("training", [False, True])
def test_moment(reference, shared, form, training):
    ours, plain = twins(MomentSettings(), reference.moment.MomentNet(), shared / "weights/moment.safetensors", training)
    batch = batch_of(4, 400)._replace(counts=torch.tensor([400, 300, 400, 350]))
    levels = reference.moment.describe(batch.points, torch.arange(400) < batch.counts[:, None], batch.upright)
    logits, embedding, heights = plain(levels)
    if training:
        labels = torch.arange(4)
        loss = F.cross_entropy(logits, labels, label_smoothing=0.2)
        loss = loss + F.smooth_l1_loss(heights, levels[-1].centres[..., 2], beta=0.1)
        assert_same_step(ours, plain, ours.losses(batch, ours.geometry(batch), labels).total, loss)
    else:
        ups = reference.moment.up_direction(levels[-1].centres, heights)
        for got, wanted in zip(ours(batch), (logits, embedding, ups), strict=True):
            assert_near(got, wanted)


@pytest.mark.parametrize("training", [False, True])
def test_dagcn(reference, shared, form, training):
    ours, plain = twins(DagcnSettings(), reference.dagcn.Classifier(), shared / "weights/dagcn.safetensors", training)
    batch = batch_of(4, 96)
    logits = plain(reference.dagcn.unit_ball(batch.points))
    if training:
        labels = torch.arange(4)
        assert_same_step(
            ours, plain, ours.losses(batch, ours.geometry(batch), labels).total, plain.loss(logits, labels)
        )
    else:
        with torch.no_grad():
            assert_near(ours(batch).logits, logits[:, 0])


@pytest.mark.parametrize("training", [False, True])
def test_riae(reference, shared, form, training, monkeypatch):
    monkeypatch.setattr(features, "TIE_SHIFT", 0)
    ours, plain = twins(RiaeSettings(), reference.riae.AutoEncoder(), shared / "weights/riae.safetensors", training)
    batch = batch_of(4, 96)
    points = reference.riae.standardise(batch.points)
    normals = reference.riae.estimate_normals(points)
    if training:
        assert_same_step(ours, plain, ours.losses(batch, ours.geometry(batch), None).total, plain.loss(points, normals))
    else:
        assert_near(ours(batch).embedding, plain.encode(points, normals)[2])
