"""What teach and train carry over, and what evaluate then leaves out."""

import json
import os
import shutil

import numpy as np
import pytest
import torch

import pcstudio
from pcstudio.cli import run
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.examples import generate
from pcstudio.geometry.sampling import surface_points
from pcstudio.teaching import fit
from tests.datasets.toy import toy_cloud, toy_folder


def balls(folder, seed, scales, count=6):
    rng = np.random.default_rng(seed)
    for label, scale in scales.items():
        (folder / label).mkdir(parents=True)
        for number in range(count):
            np.save(folder / label / f"{number}.npy", toy_cloud("ball", rng) * scale)
    return folder


def test_no_model_is_scored_on_what_it_or_its_parents_learned_from(tmp_path):
    first, second, unseen = (balls(tmp_path / f"all/{n}", n, {"a": 1, "b": 1}) for n in range(3))
    taught = pcstudio.teach(first)
    pcstudio.train(second, tmp_path / "run", model=taught, epochs=1, validation=0)
    shutil.move(tmp_path / "run/model", tmp_path / "alone")
    for model, data in ((taught, first), (tmp_path / "alone", first), (tmp_path / "alone", second)):
        with pytest.raises(pcstudio.PcstudioError, match=r"12 objects left out, since .* learned from them"):
            pcstudio.evaluate(data, model)
    assert pcstudio.evaluate(unseen, tmp_path / "alone")["z/z"].count == 12
    assert pcstudio.evaluate(first, taught, split="all")["z/z"].accuracy == 1


def test_a_models_folder_is_trained_on_from_its_weights(tmp_path):
    data, start = toy_folder(tmp_path / "data"), pcstudio.load_model()
    pcstudio.teach(data, tmp_path / "mine", size=False)

    def kept(*options):
        out = tmp_path / f"run{len(options)}"
        assert (
            run(["train", str(data), "--out", str(out), "--model", str(tmp_path / "mine"), "--epochs=1", *options]) == 0
        )
        weights = (model.network.lift[1].weight.flatten() for model in (start, pcstudio.load_model(out)))
        return torch.cosine_similarity(*weights, 0) > 0.9

    assert kept() and not kept("--no-fine-tune")


def test_fine_tuning_keeps_real_size(tmp_path):
    sizes = {"large": 3, "small": 1}
    data = balls(tmp_path / "data", 0, sizes, 10)
    model = pcstudio.train(data, tmp_path / "run", model=pcstudio.teach(data), epochs=1)
    assert model.card.teaching.size
    assert pcstudio.evaluate(balls(tmp_path / "new", 1, sizes), model)["z/SO3"].accuracy == 1


def test_real_size_is_in_metres_where_the_unit_is_known(tmp_path):
    rng = np.random.default_rng(0)
    chairs = [surface_points(generate("chair", rng), 300)[0] for _ in range(9)]
    model = pcstudio.teach({"toy": [0.3 * one for one in chairs[:4]], "real": chairs[4:8]}, tmp_path / "chairs")
    toy_in_feet = chairs[8] * 0.3 / 0.3048
    assert model.predict([toy_in_feet, Cloud(toy_in_feet, unit="ft")])[1].label == "toy"
    assert [pcstudio.classify(toy_in_feet, model, units=unit)[0].label for unit in (None, "ft")] == ["real", "toy"]

    # Format version 2 measured every file in its own unit.
    card = json.loads((path := tmp_path / "chairs/card.json").read_text())
    del card["teaching"]["in_metres"], card["finds_up"]
    path.write_text(json.dumps(card | {"format_version": 2}))
    assert pcstudio.load_model(path.parent).predict(Cloud(toy_in_feet, unit="ft"))[0].label == "real"


def test_too_many_classes_are_refused_rather_than_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "MOST_EXAMPLES", 2)
    with pytest.raises(pcstudio.PcstudioError, match="3 classes"):
        pcstudio.teach(toy_folder(tmp_path))


def test_an_unreadable_file_fails_the_command_and_warns_in_python(tmp_path):
    data = toy_folder(tmp_path / "data")
    (data / "ball/test/broken.ply").write_text("ply\n")
    assert run(["train", str(data), "--out", str(tmp_path / "run"), "--epochs=1"]) == 1
    assert run(["evaluate", str(data), "--model", str(tmp_path / "run")]) == 1
    with pytest.warns(UserWarning, match="1 of the objects could not be read"):
        assert pcstudio.evaluate(data, tmp_path / "run", progress=False)["z/z"].count == 6


def test_swapped_folders_are_read_again_though_names_sizes_and_times_agree(tmp_path):
    model = pcstudio.teach(balls(tmp_path / "examples", 0, {"large": 3, "small": 1}))
    data = balls(tmp_path / "data", 1, {"large": 3, "small": 1})
    for file in data.rglob("*.npy"):
        os.utime(file, (0, 0))
    assert pcstudio.evaluate(data, model)["z/z"].accuracy == 1
    for old, new in (("large", "x"), ("small", "large"), ("x", "small")):
        (data / old).rename(data / new)
    assert pcstudio.evaluate(data, model)["z/z"].accuracy == 0
