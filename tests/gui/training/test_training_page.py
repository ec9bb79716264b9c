import json

import numpy as np
import psutil
import pytest
from PySide6.QtCore import Qt

from pcstudio.evaluation.figures import smoothed
from pcstudio.gui.jobs import TRAINING, open_page
from pcstudio.jobs.folder import JobFolder, runs_folder
from pcstudio.jobs.queue import turn_on
from pcstudio.jobs.requests import training_job
from pcstudio.monitor import Monitor
from pcstudio.settings.events import Begun, State, Step
from pcstudio.settings.recipe import Recipe
from tests.datasets.toy import toy_folder


@pytest.fixture(autouse=True)
def no_worker_left(home):
    yield
    for child in psutil.Process().children():
        if child.status() != psutil.STATUS_ZOMBIE and str(home) in " ".join(child.cmdline()):
            child.kill()


def test_a_run_outlives_the_window(open_studio, wait, tmp_path):
    data = toy_folder(tmp_path / "shapes")
    (data / "rod/train/broken.ply").write_text("ply")
    studio = open_studio()
    page = open_page(studio, TRAINING)
    form = page.form
    form.fill(str(data), "dagcn")
    form.device.choose("cpu")
    form.epochs.setValue(2)
    wait(lambda: form.outlook.text().startswith("About"))
    assert form.data.gallery.item(2).text() == "rod\n6 + 2" and "broken.ply" in form.left_out.toPlainText()

    form.settings.editors["batch_size"].setText("1")
    assert not form.train.isEnabled() and "size" in form.outlook.text()
    form.settings.editors["batch_size"].setText("4")
    # Holding the device keeps the run from ending before the window has closed.
    with turn_on("cpu", Monitor()):
        form.train.click()
        wait(lambda: page.header.state.text() == "Waiting for the device")
        studio.window.close()

    studio = open_studio()
    page = open_page(studio, TRAINING)
    wait(lambda: page.list.count())
    page.list.setCurrentRow(0)
    wait(lambda: page.header.state.text() == "Finished")
    assert page.current.begun.batch_size == 4 and len(page.view.curves.accuracy.lines[1].xData) == 2
    assert studio.window.model_picker.findText("dagcn on shapes") >= 0
    page.header.use.click()
    assert studio.workspace.model == str(runs_folder() / "dagcn on shapes")


def test_the_monitor_overlays_runs_and_names_damage(open_studio, wait, tmp_path, monkeypatch):
    for name, loss in (("<b>first", 100.0), ("second", 10.0)):
        folder = JobFolder.create(runs_folder() / name, training_job("demo", "moment", changes={}))
        (folder.path / "recipe.json").write_text(json.dumps({"learning_rate": 1e-3 / loss**2, "points": 64}))
        folder.append(State(status="running"))
        folder.append(Begun(epoch=0, epochs=4, device="CPU", batch_size=8, learning_rate=1))
        figures = {"accuracy": 0.5, "learning_rate": 1, "objects_per_second": 1, "seconds_left": 1, "memory": 1}
        for epoch in (1, 2):
            folder.append(Step(epoch=epoch, losses={"total": loss, "class": 1}, **figures))
    (runs_folder() / "third").mkdir()
    (runs_folder() / "third" / "job.json").write_text("{")
    page = open_page(open_studio(), TRAINING)
    wait(lambda: page.list.count() == 3)

    page.show_job(folder.path)
    assert page.header.state.text() == "Interrupted in epoch 3 of 4" and page.header.resume.isVisible()
    curves = page.view.curves
    curves.overlay(runs_folder() / "<b>first")
    curves.log_scale.setChecked(True)
    assert [line.getData()[1][-1] for line in curves.loss.lines] == [1, 2]

    monkeypatch.setattr(page._studio, "ask_save_path", lambda _, name, __: tmp_path / name)
    page.header.exports.aboutToShow.emit()
    loss = next(action.menu() for action in page.header.exports.actions() if action.text() == "Loss")
    loss.actions()[2].trigger()
    wait((tmp_path / "second loss.csv").exists)
    assert (tmp_path / "second loss.csv").read_text().split()[-2:] == ["<b>first,1,100", "<b>first,2,100"]

    page.show_overview()
    table = page.overview.table
    assert table.table.header == ["Run", "State", "Validation %", "Learning rate"]
    table.sortByColumn(3, Qt.SortOrder.AscendingOrder)
    assert [table.item(at, 3).text() for at in range(2)] == ["1e-07", "1e-05"]
    table.itemActivated.emit(table.item(0, 0))
    assert page.current.name == "<b>first"

    page.new_job()
    page.list.setFocus()
    assert page.current is None and page.form.isVisible()

    page.show_job(runs_folder() / "third")
    assert "job.json is damaged" in page.header.trouble.text() and not page.header.resume.isVisible()


def test_the_form_offers_the_teachers_that_suit_the_model(studio):
    form = open_page(studio, TRAINING).form
    form.fill("demo", "moment")
    (action,) = form.teachers.menu().actions()
    action.trigger()
    assert (form.teachers.text(), form._job({}).teachers) == ("moment", ("moment",))
    form.model.choose("dagcn")
    assert (form.teachers.isEnabled(), form._job({}).teachers) == (False, ())


def test_the_form_keeps_its_settings_and_starts_a_named_study_of_a_subset(studio, monkeypatch):
    monkeypatch.setattr(JobFolder, "launch", lambda _: None)
    form = open_page(studio, TRAINING).form
    form.fill("demo", "moment")
    assert [form.recipe.itemText(at) for at in range(form.recipe.count())] == ["Tuned", "Long"]
    form.settings.editors["points"].setText("256")
    form.settings.editors["rotation"].choose("none")
    form.model.choose("dagcn-levels")
    assert form.recipe.itemText(1) == "The paper's" and set(form.settings.editors) > set(Recipe.model_fields) - {
        "epochs"
    }
    form.subset.classes.setText("cup, bowl")
    for field, value in ((form.subset.per_class, 5), (form.repeats, 3), (form.seed, 7)):
        field.setValue(value)
    form.name.setText("mine")
    form.train.click()
    assert JobFolder(runs_folder() / "mine").job().command == (
        "pcstudio study dagcn-levels demo --out DIR --repeats 3 --classes cup,bowl --per-class 5 --seed 7 "
        "--set points=256 --set rotation=none"
    )


def test_smoothing_keeps_the_level_and_bounds_the_points():
    epochs, values = smoothed(np.arange(10_000), np.tile([0.0, 2.0], 5000), 0.5)
    assert len(epochs) <= 400 and epochs[-1] == 9999 and values == pytest.approx(1, abs=0.01)
