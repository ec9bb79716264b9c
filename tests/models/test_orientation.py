from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import pcstudio
from pcstudio.cli import run
from pcstudio.errors import UsageError
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.examples import generate
from pcstudio.geometry.rotation import random_rotation, stand_upright, up_vector
from pcstudio.settings.names import SIGNED_AXES

load = cache(pcstudio.load_model)


def standing(name, up, stated=None):
    mesh = generate(name)
    return replace(mesh, points=mesh.points @ stand_upright(up), up=stated)


@pytest.mark.parametrize("up", ["y", "-y", "x", random_rotation(np.random.default_rng(0))[0]], ids=str)
def test_dagcn_stands_up_a_cloud_with_no_known_axis_and_says_so(up):
    for name, result in [
        (name, pcstudio.classify(standing(name, up), load("dagcn"))[0]) for name in ("chair", "table")
    ]:
        assert result.label == name
        assert result.predicted_up @ up_vector(up) > 0.9


def test_an_upright_cloud_and_a_prepared_one_are_taken_as_they_lie():
    model = load("dagcn")
    assert pcstudio.classify(generate("chair"), model)[0].predicted_up is None
    assert model.predict(model.prepare(standing("table", "y")))[0].label != "table"


@pytest.mark.parametrize("axis", SIGNED_AXES)
def test_a_signed_axis_on_the_command_line(axis, tmp_path, capsys):
    write_ply(tmp_path / "a.ply", standing("table", axis))
    assert run(["classify", str(tmp_path / "a.ply"), "--model", "dagcn", f"--up={axis}"]) == 0
    assert (
        capsys.readouterr().out.rstrip().endswith("%")
        and load("dagcn").predict(standing("table", axis), axis)[0].label == "table"
    )


def test_a_files_axis_counts_unless_the_object_plainly_stands_otherwise():
    model, y_up, mislabelled = load("moment"), standing("chair", "y", stated="y"), standing("chair", "z", stated="y")
    assert model.predict(y_up) == model.predict(replace(y_up, up=None), up="y") != model.predict(replace(y_up, up=None))
    assert model.predict(mislabelled) == model.predict(replace(mislabelled, up=None))
    assert [one.label for one in load("dagcn").predict([y_up, mislabelled])] == ["chair", "chair"]


@pytest.mark.parametrize("up", [np.zeros(3), [0, np.nan, 1], (np.inf, 0, 0), [0, 1], "up"], ids=str)
def test_what_is_no_direction_is_refused(up):
    for call in (load("moment").predict, load("riae").embed, pcstudio.classify):
        with pytest.raises(UsageError, match="up"):
            call([generate("chair")], up=up)
