from dataclasses import replace

import numpy as np
import pytest
import torch

import pcstudio
from benchmarks.rooms import true_objects
from pcstudio.errors import UsageError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.place import INDOOR_CLASSES, Place
from pcstudio.jobs.requests import training_job
from pcstudio.models.true_size.features import boxed, described, mirror_signs
from synthetic.rooms.shapes import Joinery
from synthetic.solids import turned


@pytest.fixture(scope="module")
def model():
    return pcstudio.load_model("indoor")


def made(kind, seed=0, size=None):
    return Joinery(np.random.default_rng(seed), 0.03).make(kind, size and np.array(size))


@pytest.mark.parametrize("kind", ["chair", "sofa", "bed", "toilet"])
def test_heading_origin_and_unit_change_nothing(model, kind):
    points = made(kind)
    moved = [points, turned(points, 1) + np.array([5e5, 4e6, 312]), turned(points, 4) * 1000, points * 100 - 7]
    answers = model.answer([*moved, Cloud(points / 0.3048, unit="ft"), Cloud(points[:, [1, 2, 0]], up="y")])
    assert {one.label for one in answers.predictions()} == {kind}
    assert np.ptp(answers.probabilities, axis=0).max() < 0.02
    assert np.linalg.norm(answers.embeddings - answers.embeddings[0], axis=1).max() < 0.02 * np.linalg.norm(
        answers.embeddings[0]
    )


def test_size_tells_like_shapes_apart(model):
    shop = Joinery(np.random.default_rng(0), 0.02)
    small, large = model.predict([shop.box((0.4, 0.3, 0.3)), shop.box((1.2, 0.55, 0.9))])
    assert (small.label, large.label) == ("box", "cabinet")


def test_what_fits_in_no_room_is_unsure(model):
    assert all(
        one.unsure for one in model.predict([Cloud(made("chair") * size, unit="m") for size in (0.02, 12, 1000)])
    )


def test_its_place_counts(model):
    desk = Cloud(Joinery(np.random.default_rng(0), 0.03).box((1.4, 0.7, 0.04)))

    def label(name, whole=1):
        votes = tuple(0 if one == name else -7 for one in INDOOR_CLASSES)
        return model.predict([replace(desk, place=Place(1, 0, whole, votes))])[0].label

    assert [label("desk"), label("table"), label("desk", whole=0.05)] == ["desk", "table", "other"]


def test_it_is_taught_but_not_trained(tmp_path):
    examples = {name: [made(kind, seed) for seed in range(4)] for name, kind in (("seat", "chair"), ("berth", "bed"))}
    pcstudio.teach(examples, model="indoor", out=tmp_path / "mine")
    assert [
        one.label for one in pcstudio.load_model(tmp_path / "mine").predict([made("chair", 9), made("bed", 9)])
    ] == ["seat", "berth"]
    for start in ("indoor", str(tmp_path / "mine")):
        with pytest.raises(UsageError, match="teach it"):
            training_job("scans", start, changes={})


def test_its_card_credits_its_data(model):
    assert model.card.classes == INDOOR_CLASSES
    assert "Sweet Home 3D" in model.card.training.terms and "ModelNet" in model.card.training.terms


def test_it_is_suggested_where_moment_is_unsure_of_scanned_furniture(shared):
    room = pcstudio.read(shared / "data/rooms/scene0010_00.ply")
    objects = [room.points[room.fields["instance"] == number] for number in true_objects(room)]
    results = pcstudio.classify(objects)
    assert all(one.unsure for one in results if one.suggestion)
    assert np.mean([one.suggestion == "indoor" for one in results if one.unsure]) > 0.6
    assert not any(one.suggestion for one in pcstudio.classify([points / 20 for points in objects]))
    assert not any(one.suggestion for one in pcstudio.classify(objects, "indoor"))


def test_a_file_with_y_up_is_stood_up_or_unsure(model):
    kinds = ["chair", "sofa", "bed", "toilet", "table", "desk"]
    results = pcstudio.classify([made(kind)[:, [1, 2, 0]] for kind in kinds], model)
    assert all(one.unsure or one.label == kind for one, kind in zip(results, kinds, strict=True))
    assert results[0].label == "chair" and results[0].predicted_up == [0, 1, 0]


@pytest.mark.parametrize(("x", "y"), [(1, -1), (-1, 1), (-1, -1)])
def test_mirroring_only_changes_the_signs_of_point_features(x, y):
    points = torch.randn(2, 300, 3, generator=torch.Generator().manual_seed(0))
    shape, lift = boxed(points, torch.tensor([300, 200])), torch.tensor([[0.3], [torch.nan]])
    features, measures = described(shape, lift)
    expected = features * torch.tensor(mirror_signs(x, y)), measures
    torch.testing.assert_close(described(shape.mirrored(torch.tensor([x, y, 1])), lift), expected)
