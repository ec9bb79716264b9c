import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcstudio
from pcstudio.evaluation.calibration import balanced_draw, calibrate, fit_temperature, read_sample
from pcstudio.geometry.examples import NAMES, generate
from pcstudio.geometry.superquadrics import random_solid
from pcstudio.models.folder import save_model
from pcstudio.models.novelty import softmax


@pytest.fixture(scope="module")
def moment():
    return pcstudio.load_model()


@given(st.floats(0.2, 5))
def test_the_temperature_that_made_the_labels_is_found(temperature):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3000, 6)) * 2 * temperature
    labels = (scores / temperature + rng.gumbel(size=scores.shape)).argmax(1)
    assert fit_temperature(scores, labels)[0] == pytest.approx(temperature, rel=0.08)


def test_a_few_right_answers_earn_no_certainty():
    scores, labels = np.eye(2)[[0, 1] * 4], np.array([0, 1] * 4)
    assert softmax(scores / fit_temperature(scores, labels)).max() == pytest.approx(0.9, abs=0.01)


@given(st.lists(st.integers(0, 4), max_size=60), st.integers(0, 70))
def test_a_draw_is_as_even_as_the_classes_allow(labels, most):
    labels = np.array(labels, int)
    drawn = balanced_draw(labels, most)
    assert len(set(drawn)) == min(most, len(labels))
    taken, sizes = np.bincount(labels[drawn], minlength=5), np.bincount(labels, minlength=5)
    assert (taken >= np.minimum(sizes, taken.max() - 1)).all()


def test_the_shipped_model_is_sure_of_its_classes_and_not_of_nonsense(moment):
    rng = np.random.default_rng(99)
    assert not moment.answer([generate(name) for name in NAMES]).unsure.any()
    assert moment.answer([random_solid(rng) for _ in range(10)]).unsure.mean() >= 0.8


def test_a_real_mug_is_sure(moment, shared):
    (mug,) = moment.predict(pcstudio.read(shared / "data/ycb/mug.ply"))
    assert (mug.label, mug.unsure) == ("cup", False)


@pytest.mark.parametrize("held_out", [0, 6])
def test_a_class_outside_the_known_objects_is_unsure_after_saving(moment, held_out, tmp_path):
    rng, names = np.random.default_rng(0), ["chair", "table", "cup"] * 14
    shapes = [moment.prepare(generate(name, rng)) for name in names]
    labels = [moment.classes.index(name) for name in names]
    known, held = (read_sample(moment, shapes[rows], labels[rows], 99) for rows in (slice(6, None), slice(held_out)))
    model = calibrate(moment, known, held)
    save_model(model, tmp_path)
    probes = [generate("chair"), generate("airplane")]
    answers = pcstudio.load_model(tmp_path).answer(probes)
    assert answers.unsure.tolist() == [False, True]
    np.testing.assert_allclose(answers.probabilities, model.answer(probes).probabilities, atol=1e-6)
