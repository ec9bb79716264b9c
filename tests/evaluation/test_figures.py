import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import pcstudio
from pcstudio.cli import run
from pcstudio.evaluation.charts import line_chart
from pcstudio.evaluation.figures import LineFigure, Series, StudyFigure
from pcstudio.evaluation.report import write_study
from pcstudio.evaluation.results import StudyResult, StudyRow
from pcstudio.evaluation.scoring import outcome_of
from pcstudio.tasks.figures import save_figures
from tests.datasets.toy import toy_arrays

NAMES = np.array(["<b>ball", "$plate_$", "=rod"])


def texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def test_a_run_has_its_curves_and_mistakes_in_its_report_and_as_files(tmp_path):
    accumulator = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    points, labels = toy_arrays(18)
    # Every test object of the first class has a look-alike under another label, so some answers must be wrong.
    labels[[12, 15]], points[15] = (0, 1), points[12] * (1, 1.2, 1)
    np.savez(tmp_path / "toy.npz", data=points, label=NAMES[labels], split=["train"] * 12 + ["test"] * 6)
    out = tmp_path / "moment on toy"
    pcstudio.train(tmp_path / "toy.npz", out, epochs=2, test=True, tensorboard=True, progress=False)
    page = (out / "report.html").read_text("utf-8")
    assert "<h1>moment on toy</h1>" in page and "Learning rate" in page and "<img" in page and "<b>" not in page

    events = accumulator.EventAccumulator(str(out / "tensorboard")).Reload()
    assert [point.step for point in events.Scalars("accuracy/validation")] == [9, 18]

    files = pcstudio.figures(out, tmp_path / "figures")
    assert [path.stem.partition("-")[0] for path in files[::3]] == [
        *("loss", "accuracy", "learning", "confusion", "confusion", "misclassified")
    ]
    svg, png, table = files[9:12]
    assert set(NAMES) <= set(texts(svg)) and Image.open(png).size == (2100, 2100)
    header, *rows = csv.reader(table.read_text().splitlines())
    assert "'=rod" in header and sum(int(cell) for row in rows for cell in row[1:]) == 6
    assert run(["figures", str(out), "--out", str(tmp_path / "figures")]) == 2


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_study_that_is_under_way_has_a_figure(tmp_path, repeats):
    first, second = (outcome_of(np.arange(4), np.array(said), np.ones(4)) for said in ([0, 1, 0, 0], [0, 1, 2, 3]))
    published = {"published": 90, "published_mean_class": None}
    rows = [
        StudyRow(title="A", outcome=first, repeated=[second] * (repeats - 1), **published),
        StudyRow(title="B", outcome=None, **published),
    ]
    words = dict.fromkeys(("title", "dataset", "published_on", "command"), "x")
    study = StudyResult(protocol="z/z", notes=(), rows=rows, repeats=repeats, **words)
    figure = StudyFigure("Study", study)
    assert figure.bars() == [pytest.approx((0, 50, 75, 100) if repeats > 1 else (0, 15, 50, 85), abs=0.1)]
    svg, _, table = save_figures([figure], tmp_path / "figures")
    assert {"A", "B"} <= set(texts(svg)) and len(table.read_text().splitlines()) == 1 + repeats
    write_study(study, tmp_path)
    assert "<circle" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("values", [[0], [1e-4, 1e-4], [3e7, -2]])
def test_the_reports_chart_holds_any_values(values):
    chart = line_chart(LineFigure("", "", "", [Series("", range(len(values)), values, 0)]))
    assert all(10 <= float(dot.get("cy")) <= 160 for dot in ElementTree.fromstring(chart).iter("circle"))
