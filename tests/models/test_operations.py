"""Each compiled operation against its eager form, gradients included."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pcstudio.geometry.align import align, project_views
from pcstudio.models import kernels
from pcstudio.models.layers import edge_moments, per_point
from pcstudio.models.moment.features import pyramid
from pcstudio.models.network import Batch
from pcstudio.models.ops import eager, neighbours, pooling
from pcstudio.models.riae import features

seeds = st.integers(0, 2**16)


def both(operation):
    kernels.require()
    with kernels.disabled():
        plain = operation()
    return operation(), plain


@given(seeds, st.integers(1, 700), st.integers(1, 128))
def test_nearest_points(seed, count, k):
    torch.manual_seed(seed)
    points, queries = torch.randn(2, count + 5, 3).double(), torch.randn(2, 9, 3).double()
    counts = torch.tensor([count, count + 5])
    assert torch.equal(*both(lambda: neighbours.nearest_points(queries, points, min(k, count), counts)))


@given(seeds, st.integers(1, 400), st.integers(1, 64), st.integers(1, 5))
def test_nearest_features_with_many_ties(seed, count, k, spread):
    torch.manual_seed(seed)
    x = torch.randint(spread, (2, count, 4)).float()
    tuned, plain = both(lambda: neighbours.nearest_features(x, min(k, count)))
    distances = [(eager.take(x, index) - x[:, :, None]).square().sum(-1) for index in (tuned, plain)]
    assert torch.equal(*distances)
    assert (tuned.sort().values.diff() > 0).all()


@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
def test_a_diverged_network_still_gets_valid_indices(form, bad):
    x = torch.randn(1, 100, 8)
    x[0, 10:] = bad
    for index in (neighbours.nearest_features(x, 20), neighbours.nearest_points(*[x[..., :3].double()] * 2, 20)):
        assert 0 <= index.min() <= index.max() < 100


@given(seeds, st.integers(2, 300))
def test_farthest(seed, count):
    torch.manual_seed(seed)
    points = torch.randn(2, 300, 3).double()
    assert torch.equal(*both(lambda: neighbours.farthest(points, torch.tensor([count, 300]), 64)))
    repeats = points[0, :count].repeat(2, 1).numpy()
    np.testing.assert_array_equal(*both(lambda: neighbours.farthest_points(repeats, 100, 1e-3) % count))


POOLS = {
    "neighbour_max": lambda t, index: pooling.neighbour_max(t["source"], index),
    "project_max": lambda t, index: pooling.project_max(t["hidden"], t["weight"]),
    "pair_max": lambda t, index: pooling.pair_max(t["hidden"], t["weight"].T, t["own"][0, 0], t["weight"]),
    "smooth pair_max with values": lambda t, index: pooling.pair_max(
        t["hidden"], t["weight"].T, t["own"][0, 0], t["weight"], t["source"], index, smooth=True
    ),
    "graph_max": lambda t, index: pooling.graph_max(t["own"], t["source"], index, t["weight"]),
    "adaptive_max": lambda t, index: torch.stack(pooling.adaptive_max(t["owns"], t["sources"], index, t["weight"])),
}


@pytest.mark.parametrize("name", POOLS)
@given(seeds, st.integers(1, 3), st.integers(1, 12), st.integers(1, 40))
def test_pooling_and_its_gradients(name, seed, clouds, k, width):
    torch.manual_seed(seed)
    shapes = {"hidden": (clouds, 12, k, width), "weight": (width, width)}
    shapes |= dict.fromkeys(["own", "source"], (clouds, 12, width))
    shapes |= dict.fromkeys(["owns", "sources"], (clouds, 12, 3 * width))
    tensors = {key: torch.randn(shape, requires_grad=True) for key, shape in shapes.items()}
    index = torch.rand(clouds, 12, 12).argsort()[..., :k]

    def step():
        out = POOLS[name](tensors, index)
        grads = torch.autograd.grad(
            out, tensors.values(), torch.arange(out.numel()).sin().view_as(out), allow_unused=True
        )
        return [out, *(grad for grad in grads if grad is not None)]

    # The kernel's GELU is a series, whose slope is good to a few millionths.
    floor = 1e-5 if "smooth" in name else 1e-6
    for tuned, plain in zip(*both(step), strict=True):
        assert (tuned - plain).norm() <= 1e-4 * plain.norm() + floor


def test_per_point_products_are_the_edge_layer():
    torch.manual_seed(0)
    x, weight, index = torch.randn(2, 30, 5), torch.randn(7, 10), torch.randint(30, (2, 30, 4))
    centres = x[:, :, None].expand(-1, -1, 4, -1)
    edges = torch.cat([centres, eager.take(x, index) - centres], -1) @ weight.T
    own, source = per_point(x, weight)
    torch.testing.assert_close(own[:, :, None] + eager.take(source, index), edges)
    torch.testing.assert_close(
        edge_moments(own, source, index), (edges.mean((0, 1, 2)), edges.square().mean((0, 1, 2)))
    )


def test_moment_features():
    torch.manual_seed(0)
    batch = Batch(torch.rand(3, 500, 3).double() ** 2, torch.tensor([500, 300, 260]), torch.tensor([True, False, True]))
    torch.testing.assert_close(*both(lambda: pyramid(batch)), check_dtype=False, atol=1e-5, rtol=1e-5)


def test_riae_features_and_targets():
    torch.manual_seed(0)
    points = features.standardise(torch.rand(2, 200, 3).double() ** 2 * torch.tensor([1, 3, 2]))
    index = neighbours.nearest_points(points, points, 16)
    normals = features.estimate_normals(points, index)
    torch.testing.assert_close(*both(lambda: features.pair_features(points, normals, index)))
    target = features.target_cloud(points, aligned=True)
    np.testing.assert_allclose(target[0], align(points[0].numpy()), atol=1e-9)
    np.testing.assert_array_equal(features.target_views(target)[0], project_views(target[0].numpy()))
