import json

import numpy as np
import pytest

from pcstudio.cli import run
from pcstudio.geometry.examples import generate
from pcstudio.geometry.sampling import surface_points


@pytest.fixture
def examples(tmp_path):
    rng = np.random.default_rng(0)
    for label, name in (("Stühle", "chair"), ("=lamps", "lamp")):
        (folder := tmp_path / "examples" / label).mkdir(parents=True)
        for number in range(3):
            np.save(folder / f"{number}.npy", surface_points(generate(name, rng), 300)[0])
    return tmp_path / "examples"


def test_a_taught_model_classifies_and_evaluates(examples, tmp_path, capsys):
    model = str(tmp_path / "mine")
    assert run(["teach", str(examples), "--out", model, "--up", "z"]) == 0
    assert "Cross-validated accuracy: 100%" in capsys.readouterr().out
    assert run(["classify", str(examples / "Stühle"), "--model", model, "--json"]) == 0
    assert {json.loads(line)["label"] for line in capsys.readouterr().out.splitlines()} == {"Stühle"}
    assert run(["evaluate", str(examples), "--model", model, "--protocol", "z/SO3", "--split", "all", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["z/SO3"]["accuracy"] == 1


def test_a_bad_file_is_named_and_the_rest_are_taught(examples, tmp_path, capsys):
    (examples / "Stühle" / "broken.ply").write_text("ply\n")
    assert run(["teach", str(examples), "--out", str(tmp_path / "mine")]) == 1
    assert "broken.ply" in capsys.readouterr().err
    assert (tmp_path / "mine" / "card.json").is_file()


def test_a_wrong_call_writes_nothing(examples, tmp_path, capsys):
    before = sorted(tmp_path.rglob("*"))
    assert run(["teach", str(examples), "--out", str(examples)]) == 2
    assert "already exists" in capsys.readouterr().err
    assert run(["teach", str(examples / "Stühle"), "--out", str(tmp_path / "mine")]) == 2
    assert "two classes" in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before
