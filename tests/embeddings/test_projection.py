import numpy as np
import pytest

from pcstudio.embeddings.groups import find_groups
from pcstudio.embeddings.projection import principal_axes, tsne
from pcstudio.workspace.layout import MapLayout


def blobs(count, classes=4, seed=0):
    labels = np.arange(count) % classes
    centres = np.random.default_rng(9).normal(size=(classes, 64))
    return (centres[labels] + 0.5 * np.random.default_rng(seed).normal(size=(count, 64))).astype(np.float32), labels


def test_tsne_parts_classes_and_a_new_object_lands_among_its_own():
    embeddings, labels = blobs(120)
    flat = MapLayout(*principal_axes(embeddings))
    anchors = flat.reduce(embeddings)
    layout = MapLayout(flat.mean, flat.spread, flat.axes, anchors, places := tsne(anchors))
    np.testing.assert_allclose(layout.place(embeddings), places, atol=1e-3)
    newcomers, truth = blobs(40, seed=1)
    centres = np.stack([places[labels == label].mean(0) for label in range(4)])
    assert (np.linalg.norm(layout.place(newcomers)[:, None] - centres, axis=-1).argmin(1) == truth).all()


@pytest.mark.parametrize("count", [1, 2, 5, 9])
@pytest.mark.parametrize("identical", [False, True])
def test_a_handful_of_objects_have_places(count, identical):
    embeddings = blobs(count)[0] * (not identical)
    assert np.isfinite(tsne(MapLayout(*principal_axes(embeddings)).reduce(embeddings))).all()
    assert sum(map(len, find_groups(embeddings))) <= count


def test_groups_are_the_classes():
    embeddings, labels = blobs(60)
    assert sorted(tuple(set(labels[group])) for group in find_groups(embeddings)) == [(0,), (1,), (2,), (3,)]
