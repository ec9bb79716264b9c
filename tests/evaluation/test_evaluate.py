import csv
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
import torch

from pcstudio import load_model
from pcstudio.errors import PcstudioError
from pcstudio.evaluation.evaluate import evaluate
from pcstudio.evaluation.report import write_evaluation
from pcstudio.evaluation.scoring import outcome_of, wilson_interval
from pcstudio.geometry import examples
from pcstudio.geometry.sampling import surface_points
from pcstudio.jobs.requests import evaluation_job, training_job
from pcstudio.monitor import Monitor
from pcstudio.training.distributed import ProcessGroup
from pcstudio.training.loop import train
from tests.datasets.toy import toy_folder

HOSTILE = ("=1+1", "<script>alert(1)", "\"'><b onload=x>&amp;")


def evaluated(data, *models, **options):
    return evaluate(evaluation_job(str(data), [str(model) for model in models], **options), Monitor())


def trained(data, run):
    train(training_job(str(data), "dagcn", changes={"epochs": 1}), run, ProcessGroup(torch.device("cpu")), Monitor())
    return run


def test_scores_and_intervals():
    outcome = outcome_of(np.array([0] * 8 + [1] * 2), np.array([0] * 9 + [1]), np.ones(10))
    assert (outcome.accuracy, outcome.mean_class_accuracy, outcome.count) == (0.9, 0.75, 10)
    assert np.ptp(outcome.mean_class_interval) > np.ptp(wilson_interval(0.75, 10))
    assert wilson_interval(0.9, 10) == pytest.approx((0.5958, 0.9821), abs=1e-4)


def test_rotations_trouble_dagcn_alone_unless_it_is_told_up(tmp_path):
    for name, folder in (("chair", "Chair"), ("table", "table"), ("sofa", "sofa"), ("cone", "gadget")):
        (tmp_path / folder).mkdir()
        for number in range(2):
            points = surface_points(examples.generate(name, np.random.default_rng(number)), 1500)[0]
            np.save(tmp_path / folder / f"{number}.npy", points[:, [2, 0, 1]])
    evaluation = evaluated(tmp_path, "moment", "dagcn", up="x", protocols=["z/z", "z/SO3"])
    moment, dagcn = (model.outcomes for model in evaluation.models)
    assert "2 objects left out, since moment has no class gadget." in evaluation.notes
    assert moment["z/z"].count == 6 and moment["z/z"].predictions == moment["z/SO3"].predictions
    assert moment["z/z"].accuracy > 0.8 and dagcn["z/z"].accuracy > dagcn["z/SO3"].accuracy + 0.3
    told = evaluated(tmp_path, "dagcn", up="x", protocols=["SO3/SO3"], use_up=True)
    assert told.models[0].outcomes["SO3/SO3"].accuracy > 0.8
    assert any("trained with z rotations" in note for note in told.notes)


def test_a_run_is_not_scored_on_what_it_learned_from(tmp_path):
    data = toy_folder(tmp_path / "data", "{label}")
    run = trained(data, tmp_path / "run")
    assert len(evaluated(data, run).objects) == 3
    assert len(evaluated(data, run, split="all").objects) == 24


def test_riae_gets_an_svm_for_new_classes_and_the_others_refuse(tmp_path):
    data = toy_folder(tmp_path)
    assert evaluated(data, "riae", protocols=["z/SO3"]).models[0].outcomes["z/SO3"].accuracy > 0.6
    with pytest.raises(PcstudioError, match="knows none of the classes"):
        evaluated(data, "moment")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names")
def test_hostile_names_stay_text_in_the_report_and_the_tables(tmp_path):
    data = toy_folder(tmp_path / "<i>data", names=HOSTILE)
    evaluation = evaluated(data, trained(data, tmp_path / "=<u>run"), robustness=True)
    assert [curve.damage for curve in evaluation.models[0].curves] == ["points", "noise", "occlusion"]
    write_evaluation(evaluation, tmp_path / "out")

    parser, tags, texts = HTMLParser(), set(), set()
    own_picture = "data:image/png;base64,"
    parser.handle_starttag = lambda tag, attributes: tags.update(
        [tag, *(name for name, value in attributes if not value.startswith(own_picture))]
    )
    parser.handle_data = texts.add
    parser.feed((tmp_path / "out/report.html").read_text("utf-8"))
    assert texts >= set(HOSTILE) and "svg" in tags
    assert not tags & {"script", "b", "i", "u", "onload", "src", "href"}
    sheets = {
        path.stem: list(csv.reader(path.read_text("utf-8").splitlines())) for path in (tmp_path / "out").glob("*.csv")
    }
    assert sheets.keys() == {"summary", "classes", "objects", "robustness"}
    assert "'=1+1" in [row[0] for row in sheets["classes"]]
    assert not any(cell.startswith("=") for rows in sheets.values() for row in rows for cell in row)


def test_a_model_remembers_which_way_its_files_stood(tmp_path):
    undecodable = "pl\udce4te" if sys.platform == "linux" else "plate"  # Other systems allow no such name.
    data = toy_folder(tmp_path / "data", names=("ball", undecodable))
    job = training_job(str(data), "dagcn", changes={"epochs": 1, "points": 32}, up="y")
    train(job, tmp_path / "run", ProcessGroup(torch.device("cpu")), Monitor())
    evaluation = evaluated(data, tmp_path / "run")
    assert (evaluation.up, evaluation.classes) == ("y", ("ball", undecodable.replace("\udce4", "?")))
    assert load_model(tmp_path / "run").card.up == "y"
