"""A new architecture takes its own file and one line."""

import pytest

import pcstudio
from pcstudio.models.registry import ARCHITECTURES
from tests.datasets.toy import toy_folder
from tests.models.toy import PointNetSettings


def test_a_new_architecture_trains_answers_teaches_and_is_scored_by_its_traits(tmp_path, monkeypatch):
    monkeypatch.setitem(ARCHITECTURES, "pointnet", PointNetSettings())
    data = toy_folder(tmp_path / "data", train=12, test=4)

    model = pcstudio.train(data, tmp_path / "run", model="pointnet", epochs=30, width=48)
    assert model.card.architecture == PointNetSettings(width=48)
    assert model.embed(pcstudio.read(data / "rod/test/rod_test0.npy")).shape == (1, 48)
    scores = pcstudio.evaluate(data, model)
    assert list(scores) == ["z/z", "z/SO3"], "it does not count as invariant"
    assert scores["z/z"].accuracy > 0.8 > scores["z/SO3"].accuracy

    pcstudio.teach({"flat": data / "plate/train", "long": data / "rod/train"}, tmp_path / "taught", model=model)
    assert {one.label for one in pcstudio.classify(data / "rod/test", tmp_path / "taught")} == {"long"}
    assert pcstudio.train(data, tmp_path / "more", model=model, epochs=1).card.architecture.width == 48

    monkeypatch.delitem(ARCHITECTURES, "pointnet")
    with pytest.raises(pcstudio.PcstudioError, match="'pointnet', and this pcstudio knows moment"):
        pcstudio.load_model(tmp_path / "run")
