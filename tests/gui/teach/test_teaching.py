import csv

import numpy as np
import psutil
import pytest
from PySide6.QtCore import QPoint, Qt

import pcstudio
from pcstudio.datasets.layouts import list_dataset
from pcstudio.geometry.examples import generate
from pcstudio.geometry.sampling import surface_points
from pcstudio.inference.requests import Forget
from pcstudio.models.card import read_card

CLASSES = {"chair": "seat", "bottle": "<b>flask", "airplane": "jet"}
EACH = 6


@pytest.fixture
def scans(tmp_path):
    """An unlabelled folder, and each file's true class."""
    (folder := tmp_path / "scans").mkdir()
    rng, truth = np.random.default_rng(0), {}
    for number, shape in enumerate([*CLASSES] * EACH):
        np.save(folder / f"{number}.npy", surface_points(generate(shape, rng), 400)[0])
        truth[f"{number}.npy"] = CLASSES[shape]
    return folder, truth


@pytest.fixture
def taught(studio, drop, wait, scans):
    """A window that has been taught from four labels a class."""
    folder, truth = scans
    drop(studio, folder)
    entries, bar = studio.workspace.entries.values(), studio.window.teach_bar
    studio.workspace.set_labels({entry.id: truth[entry.name] for entry in entries if int(entry.name[:-4]) < 12})
    bar.action.trigger()
    wait(lambda: bar.teaching.fit and not bar.teaching.busy)
    return bar


def shown(studio):
    return {entry.name: studio.workspace.result(id).label for id, entry in studio.workspace.entries.items()}


def test_from_an_unlabelled_folder_through_a_lasso_to_a_csv(studio, drop, wait, qtbot, scans, tmp_path, monkeypatch):
    folder, truth = scans
    workspace, bar = studio.workspace, studio.window.teach_bar
    drop(studio, folder)
    ids = {
        name: [id for id, entry in workspace.entries.items() if truth[entry.name] == name] for name in CLASSES.values()
    }
    bar.action.trigger()
    panel = studio.drawer.docks["Embedding"].open()
    wait(lambda: len(panel.canvas.picture.places) == len(truth) and not panel.map.busy and bar.teaching.groups)

    seats = panel.canvas.pixels[[panel.map.rows[id] for id in ids["seat"]]]
    (left, top), (right, bottom) = (seats.min(0) - 12).astype(int), (seats.max(0) + 12).astype(int)
    qtbot.mousePress(panel.canvas, Qt.MouseButton.LeftButton, pos=QPoint(left, top))
    for corner in (QPoint(right, top), QPoint(right, bottom), QPoint(left, bottom)):
        qtbot.mouseMove(panel.canvas, corner)
    qtbot.mouseRelease(panel.canvas, Qt.MouseButton.LeftButton, pos=QPoint(left, bottom))
    assert workspace.selected == set(workspace.listed()) == set(ids["seat"])
    qtbot.keyClicks(panel.label_box, "seat\r")

    bar.groups[next(at for at, group in enumerate(bar.teaching.groups) if group[0] in ids["jet"])].click()
    assert workspace.selected < set(ids["jet"])
    qtbot.keyClicks(bar.label_box, "jet\r")
    workspace.select(ids["<b>flask"][:2])
    qtbot.keyClicks(studio.window.side.labels.box.lineEdit(), "<b>flask\r")
    wait(lambda: bar.teaching.fit and bar.teaching.fit.taught == 3 and not bar.teaching.busy)
    assert "100% cross-validated" in bar.summary.text()
    ranks = [result.confidence - result.unsure for result in map(workspace.result, workspace.listed())]
    assert ranks == sorted(ranks)

    monkeypatch.setattr(studio, "ask_save_path", lambda *_: tmp_path / "classes.csv")
    studio.window.exports.table()
    wait((tmp_path / "classes.csv").exists)
    with (tmp_path / "classes.csv").open(encoding="utf-8-sig") as file:
        assert {row["name"]: row["label"] for row in csv.DictReader(file)} == truth


def test_a_wrong_label_is_flagged_until_it_is_undone(studio, taught, wait, scans):
    workspace = studio.workspace
    chair = next(id for id, entry in workspace.entries.items() if entry.name == "15.npy")
    workspace.set_labels({chair: "jet"})
    wait(lambda: workspace.flags(chair))
    taught.doubts.click()
    assert workspace.listed() == [chair]
    workspace.history.undo()
    wait(lambda: not workspace.flags(chair))
    assert shown(studio) == scans[1]
    taught.cues["size"].click()
    wait(lambda: taught.teaching.fit.size)
    taught.action.trigger()
    assert set(shown(studio).values()) == set(CLASSES)


def test_the_saved_model_and_the_sorted_folders_agree_with_the_table(
    studio, taught, wait, scans, tmp_path, monkeypatch
):
    folder, truth = scans
    monkeypatch.setattr(studio, "ask_save_path", lambda *_: folder)
    taught.outputs.save()
    wait(lambda: any("already exists" in text for text in studio.notices.texts))
    monkeypatch.setattr(studio, "ask_save_path", lambda *_: tmp_path / "mine")
    taught.outputs.save()
    wait((tmp_path / "mine" / "card.json").exists)
    entries = list(studio.workspace.entries.values())
    saved = pcstudio.load_model(tmp_path / "mine").predict([pcstudio.read(entry.source.path) for entry in entries])
    results = [studio.workspace.result(entry.id) for entry in entries]
    assert [each.confidence for each in saved] == pytest.approx([each.confidence for each in results], abs=1e-3)

    monkeypatch.setattr(studio, "ask_folder", lambda *_: tmp_path / "sorted")
    taught.outputs.sort()
    wait(lambda: any("Copied 18 files" in text for text in studio.notices.texts))
    assert {truth[path.name] for path in (tmp_path / "sorted" / "seat").iterdir()} == {"seat"}
    assert len(list(folder.iterdir())) == len(truth)


def test_teaching_outlasts_a_forgetful_process_and_a_restart(studio, taught, open_studio, wait, scans):
    studio.session.client.send(Forget())
    studio.workspace.rename_label("jet", "plane")
    wait(lambda: "plane" in shown(studio).values())
    before = shown(studio)
    studio.window.close()
    again = open_studio()
    teaching = again.window.teach_bar.teaching
    wait(lambda: teaching.fit and not teaching.busy)
    assert shown(again) == before


def test_subfolders_label_their_files_and_the_loose_ones_follow(studio, drop, wait, scans):
    folder, truth = scans
    for name in ("0.npy", "3.npy", "2.npy", "5.npy"):
        (folder / truth[name]).mkdir(exist_ok=True)
        (folder / name).rename(folder / truth[name] / name)
    drop(studio, folder)
    (bar := studio.window.teach_bar).action.trigger()
    bar.mode.activated.emit(1)
    bar.by_folder.click()
    wait(lambda: bar.teaching.fit and not bar.teaching.busy)
    assert (bar.teaching.fit.examples, bar.teaching.fit.classes) == (4, ["jet", "seat"])
    results = {entry.name: studio.workspace.result(id) for id, entry in studio.workspace.entries.items()}
    assert (results["6.npy"].label, results["8.npy"].label, results["1.npy"].unsure) == ("seat", "jet", True)


def test_a_model_saved_just_after_the_process_died_is_the_present_fit(studio, taught, wait, tmp_path, monkeypatch):
    monkeypatch.setattr(studio, "ask_save_path", lambda *_: tmp_path / "mine")
    psutil.Process(studio.session.client.pid).kill()
    studio.workspace.rename_label("jet", "plane")
    taught.outputs.save()
    wait(lambda: any("Saved" in text for text in studio.notices.texts))
    assert set(read_card(tmp_path / "mine").classes) == {"seat", "<b>flask", "plane", *read_card("moment").classes}


def test_closing_the_window_waits_for_a_sort(studio, drop, wait, scans, tmp_path, monkeypatch):
    drop(studio, scans[0])
    monkeypatch.setattr(studio, "ask_folder", lambda *_: tmp_path / "sorted")
    studio.window.teach_bar.outputs.sort()
    assert not studio.window.close() and "closes when that is done" in studio.notices.texts[-1]
    wait(lambda: not studio.window.isVisible())
    assert sorted(path.name for path in tmp_path.glob("sorted/*/*")) == sorted(scans[1])


def test_fine_tuning_keeps_every_class_name_and_the_up_axis(studio, drop, wait, scans):
    names = ["Car", "car", "a/b: c?", "test"]
    studio.workspace.set_up("-y")
    ids, bar = drop(studio, scans[0]), studio.window.teach_bar
    studio.workspace.set_labels(dict(zip(ids, names * 2, strict=False)))
    bar.action.trigger()
    wait(lambda: bar.teaching.fit)
    bar.outputs.fine_tune()
    wait(lambda: studio.drawer.open_dock)
    form = studio.drawer.open_dock.widget.form
    listing = list_dataset(form.dataset.dataset)
    assert [item.label for item in listing.items] == names * 2
    assert (len(listing.read(listing.items[0]).points), form.up.currentData(), form.fine_tune.isChecked()) == (
        400,
        "-y",
        True,
    )
