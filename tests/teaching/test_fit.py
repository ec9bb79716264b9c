from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcstudio
from pcstudio.geometry.examples import generate
from pcstudio.geometry.measures import COUNT, UPRIGHT, measure
from pcstudio.geometry.prepare import prepare
from pcstudio.geometry.rotation import random_rotation, stand_upright
from pcstudio.models.head import directions
from pcstudio.monitor import Monitor
from pcstudio.teaching.examples import Example, Features
from pcstudio.teaching.fit import save_taught, teach, teach_examples
from pcstudio.teaching.ridge import fit_head, targets

Y_UP = stand_upright("y").T


@pytest.fixture(scope="module")
def moment():
    return pcstudio.load_model()


def objects(name, seed, count=5, scale=1.0, turn=None):
    rng = np.random.default_rng(seed)
    shapes = [prepare(generate(name, rng), 256) for _ in range(count)]
    return [replace(shape if turn is None else shape.turned(turn), scale=shape.scale * scale) for shape in shapes]


def taught(model, classes, axis=None, size=None):
    labels = [name for name, shapes in classes.items() for _ in shapes]
    examples = [Example(lambda shape=shape: shape, axis) for shapes in classes.values() for shape in shapes]
    return teach_examples(model, examples, labels, size, None, Monitor())


def clusters(sizes, width=16):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(size=(len(labels), 1, width))
    embeddings = (noise + 8 * np.eye(width)[labels, None]).astype(np.float32)
    return Features(embeddings, np.zeros((len(labels), 1, COUNT), np.float32)), [f"c{label}" for label in labels]


def test_where_shape_is_enough_pose_and_units_do_not_matter(moment):
    result = taught(moment, {"seat": objects("chair", 0), "light": objects("lamp", 1)}, "z")
    assert result.cues == (False, False)
    assert result.model.card.teaching.cross_validated == 1
    (chair,) = objects("chair", 2, 1)
    moved = chair.points @ random_rotation(np.random.default_rng(0)).T * 1000 + 5e5
    plain, other, stranger = result.model.predict([chair.points, moved, *objects("airplane", 3, 1)], up="y")
    assert (plain.label, plain.unsure) == (other.label, other.unsure) == ("seat", False)
    assert plain.confidence == pytest.approx(other.confidence, abs=1e-3)
    assert stranger.unsure


def test_size_is_used_when_it_tells_the_classes_apart(moment):
    classes = {"toy": objects("chair", 0, scale=0.3), "real": objects("chair", 1)}
    model = taught(moment, classes).model
    assert "Real size is used" in model.card.description
    toy, real, millimetres = model.predict([objects("chair", 2, 1, scale)[0] for scale in (0.3, 1, 1000)])
    assert (toy.label, real.label, real.unsure, millimetres.unsure) == ("toy", "real", False, True)
    assert not taught(moment, classes, size=False).cues.size


def test_the_up_axis_is_used_when_it_helps_and_is_remembered(moment, tmp_path):
    lying = Y_UP @ stand_upright("x")
    classes = {"standing": objects("bottle", 0, turn=Y_UP), "fallen": objects("bottle", 1, turn=lying)}
    save_taught(taught(moment, classes, "y").model, tmp_path / "bottles")
    model = pcstudio.load_model(tmp_path / "bottles")
    probes = [*objects("bottle", 2, 1, turn=Y_UP), *objects("bottle", 3, 1, turn=lying)]
    assert (model.card.name, model.card.up) == ("bottles", "y")
    assert [each.label for each in model.predict(probes)] == ["standing", "fallen"]
    assert model.predict(objects("bottle", 4, 1), up="z")[0].label == "standing"
    assert model.predict([]) == []


def test_left_out_scores_are_those_of_a_fit_without_the_example_and_its_copies():
    rng, labels = np.random.default_rng(0), np.arange(12) % 3
    embeddings, measures = (rng.normal(size=(12, 2, width)).astype(np.float32) for width in (8, COUNT))
    head, left_out = fit_head(embeddings, measures, labels, 3, True, True)
    looks = directions(embeddings.reshape(24, -1), head.mean, head.spread)
    likeness = head.likeness(looks, measures.reshape(24, -1)).astype(float)
    weights = np.linalg.solve(likeness[2:, 2:] + 0.1 * np.eye(22), np.repeat(targets(labels, 3), 2, axis=0)[2:])
    np.testing.assert_allclose(left_out[0], likeness[0, 2:] @ weights, atol=1e-4)


def test_a_wrong_label_is_doubted(moment):
    features, labels = clusters([10, 10, 10])
    labels[0] = "c2"
    assert teach(moment, labels, features).doubts == {0: "c0"}


@given(st.lists(st.integers(1, 12), min_size=2, max_size=5))
def test_any_class_sizes_give_a_model_that_knows_its_examples(moment, sizes):
    features, labels = clusters(sizes)
    result = teach(moment, labels, features)
    scores = result.model.head.scores(features.embeddings[:, 0], features.measures[:, 0])
    probabilities, _ = result.model.novelty.judge(features.embeddings[:, 0], scores)
    assert [result.model.classes[best] for best in probabilities.argmax(1)] == labels
    assert (result.accuracies[result.cues] is None) == (max(sizes) == 1)


@given(st.integers(0, 1000))
def test_measures_follow_neither_pose_nor_heading(seed):
    rng = np.random.default_rng(seed)
    shape, turn = prepare(rng.normal(size=(100, 3)) * (3, 2, 1)), random_rotation(rng)
    np.testing.assert_allclose(measure(shape.turned(turn), turn[:, 2]), measure(shape, "z"), atol=1e-4)
    assert not measure(shape)[UPRIGHT].any()
