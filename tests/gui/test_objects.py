"""Opening, listing, labelling and exporting objects."""

import csv
import gc
import shutil
import sys

import numpy as np
import psutil
import pyproj
import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.examples import generate
from pcstudio.geometry.sampling import surface_points
from pcstudio.gui import theme
from pcstudio.gui.viewport.camera import Pane
from pcstudio.inference.messages import Call
from pcstudio.inference.replies import PerturbedResult, Result, Shown
from pcstudio.workspace.folder_labels import label_from_folders


def classes(studio):
    table = studio.window.objects.table
    table.relist.flush()
    return [table.rows.texts(id)[1] for id in table.rows.ids]


def test_the_examples_are_right_sortable_searchable_and_there_after_a_restart(open_studio, qtbot, wait):
    studio = open_studio()
    window, workspace = studio.window, studio.workspace
    window.stage.welcome.examples_button.click()
    wait(lambda: not studio.session.busy)
    scenes = [id for id in workspace.entries if workspace.is_scene(id)]
    assert [workspace.entries[id].name for id in scenes] == ["room.laz", "street.laz"]
    workspace.remove(scenes)
    expected = [entry.name.removesuffix(".ply") for entry in workspace.entries.values()]
    assert len(expected) >= 12
    assert classes(studio) == expected
    assert all(studio.thumbnail(id) for id in workspace.entries)
    assert len(window.side.answer.bars.bars) == 5
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700
    qtbot.keyClicks(window.objects.search, "lam")
    wait(lambda: classes(studio) == ["lamp"])
    window.objects.search.clear()
    window.objects.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    wait(lambda: classes(studio) == expected[::-1])
    window.close()
    again = open_studio()
    wait(lambda: again.viewport.shown and classes(again) == expected)


def test_a_scanned_mug_is_a_cup(studio, drop, shared):
    drop(studio, shared / "data" / "ycb" / "mug.ply")
    assert studio.window.side.answer.headline.text() == "cup"


def test_a_failure_sits_on_its_row_and_names_stay_text(studio, drop, example, tmp_path, monkeypatch, wait):
    (folder := tmp_path / "scans").mkdir()
    shutil.copy(example("chair"), folder / "=1+1.ply")
    (folder / "cut.ply").write_bytes(example("chair").read_bytes()[:400])
    (folder / "notes.md").touch()
    good, bad = drop(studio, folder, on=studio.window.objects.search)
    assert studio.window.objects.search.text() == ""
    assert classes(studio) == ["chair", ""]
    assert "Skipped 1 hidden or unrelated file" in studio.notices.texts[0]
    studio.workspace.set_labels({good: "<b>x"})
    studio.workspace.select([bad])
    assert "cut short" in studio.window.side.answer.note.text()
    studio.workspace.select([good])
    holders = [each for each in studio.window.findChildren(QLabel) if "<b>" in each.text() or "=1" in each.text()]
    assert {each.textFormat() for each in holders} == {Qt.TextFormat.PlainText}
    assert "&lt;b&gt;x" in studio.window.side.labels.keys[0].toolTip()

    monkeypatch.setattr(studio, "ask_save_path", lambda *_: tmp_path / "table.csv")
    studio.window.exports.table()
    wait((tmp_path / "table.csv").exists)
    first, second = csv.DictReader((tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (first["name"], first["label"], first["your_label"]) == ("'=1+1.ply", "chair", "<b>x")
    assert "cut short" in second["error"]


def test_an_export_never_replaces_an_open_file(studio, drop, example, tmp_path, monkeypatch):
    drop(studio, path := shutil.copy(example("cup"), tmp_path))
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: True)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda dialog: [str(path)])
    assert studio.ask_save_path("Export", "cup.ply", "PLY (*.ply)") is None
    assert "one of your open files" in studio.notices.texts[0]


def test_labelling_and_removing_from_the_keyboard_with_undo(studio, drop, example, qtbot, wait):
    ids = drop(studio, *map(example, ("bowl", "chair", "cup", "lamp")))
    window, workspace = studio.window, studio.workspace
    wait(lambda: window.isActiveWindow() and len(classes(studio)) == 4)

    def press(key, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.keyClick(window.focusWidget(), key, modifier)

    def labels():
        return [workspace.entries[id].label for id in workspace.listed()]

    press("l")
    qtbot.keyClicks(window.focusWidget(), "part 1")
    press(Qt.Key.Key_Return)
    press(Qt.Key.Key_Down)
    press("1")
    assert (labels(), workspace.current) == (["part 1", "part 1", "", ""], ids[2])
    press(Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    press("1")
    assert labels() == ["part 1"] * 4
    press("z", Qt.KeyboardModifier.ControlModifier)
    press(Qt.Key.Key_Delete)
    assert labels() == ["part 1"] * 2
    press("z", Qt.KeyboardModifier.ControlModifier)
    assert labels() == ["part 1", "part 1", "", ""]


def test_the_model_and_up_pickers_classify_again(studio, drop, example, wait, tmp_path):
    (id,) = drop(studio, example("airplane"))
    window, workspace = studio.window, studio.workspace
    embeddings = [workspace.embeddings()[1].tolist()]
    for picker, choice in ((window.up_picker, "z"), (window.model_picker, "dagcn")):
        picker.setCurrentText(choice)
        picker.activated.emit(picker.currentIndex())
        wait(lambda: workspace.result(id))
        assert workspace.result(id).label == "airplane"
        assert workspace.embeddings()[1].tolist() not in embeddings
        embeddings.append(workspace.embeddings()[1].tolist())
    studio.offer_model(tmp_path, select=True)
    assert (window.model_picker.currentText(), "not a model" in studio.notices.texts[0]) == ("dagcn", True)


def test_the_batch_goes_on_after_the_real_process_is_killed(studio, example, tmp_path, wait):
    for number in range(80):
        shutil.copy(example("cone"), tmp_path / f"{number}.ply")
    victims = []

    def kill(ids):
        if not victims and studio.session.classifier.remaining:
            victims.append(studio.session.client.pid)
            psutil.Process(victims[0]).kill()

    studio.workspace.answered.connect(kill)
    studio.session.open([tmp_path])
    wait(lambda: not studio.session.busy)
    assert classes(studio) == ["cone"] * 80
    assert victims != [studio.session.client.pid]
    assert not studio.notices.texts


def test_the_dark_theme_reaches_the_3d_view(studio, drop, example, pixels):
    drop(studio, example("cup"))
    light = pixels(studio)[0][0, 0]
    theme.apply("Dark")
    dark = pixels(studio)[0][0, 0]
    theme.apply("System")
    assert light.min() > 200 > 50 > dark.max()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_unicode_or_look_like_markup_are_listed_and_saved(open_studio, example, tmp_path, wait):
    (folder := tmp_path / "caf\udce9").mkdir()
    names = ["<b>x&y[*].ply", "caf\udce9.ply", "two\nlines.ply"]
    for name in names:
        shutil.copy(example("cone"), folder / name)
    studio = open_studio(tmp_path)
    wait(lambda: not studio.session.busy)
    label_from_folders(studio.session)
    for id in studio.workspace.entries:
        studio.workspace.select([id])
        assert not studio.window.grab().isNull()
    assert classes(studio) == ["cone"] * 3
    studio.window.close()
    assert [entry.name for entry in open_studio().workspace.entries.values()] == names


def test_rounds_of_load_rotate_and_remove_leave_nothing_behind(studio, drop, example, wait):
    def census():
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        held = sum(type(each) in (Shown, PerturbedResult, Pane, Call) for each in gc.get_objects())
        return held, len(studio.window.findChildren(QObject))

    counts = []
    for names in (("cup", "cone"), ("bowl", "lamp", "sofa", "table")):
        for name in names:
            drop(studio, example(name))
            studio.window.stage.controls.rotate()
            wait(lambda: studio.inspection.outcome and studio.inspection.outcome.result and studio.viewport.view.panes)
            studio.window.objects.table.discard_selected()
        wait(lambda: not (studio.session.client.busy or studio.viewport.view.panes))
        counts.append(census())
    assert counts[1] == counts[0]


def test_the_panel_shows_what_a_file_says_and_a_unit_serves_one_that_says_none(studio, drop, wait, tmp_path):
    box = np.random.default_rng(0).random((500, 3)).round(1) * [10, 10, 20]
    wkt = pyproj.CRS(2263).to_wkt()
    survey = Cloud(box + np.array([1e6, 2e5, 0]), unit="us-ft", up="z", wkt=wkt, fields={"grade": np.arange(500)})
    write_ply(tmp_path / "a.ply", survey)
    write_ply(tmp_path / "b.ply", Cloud(box))
    (stated, bare), answer, picker = drop(studio, tmp_path), studio.window.side.answer, studio.window.unit_picker
    details = [value.text() for value in studio.window.side.details.values.values()]
    assert details == ["us-ft", "z", "NAD83 / New York Long Island (ftUS)", "grade"]
    assert answer.facts.text() == "500 points · 3 × 3 × 6.1 m"
    assert studio.workspace.told_up(stated) == ("z", False)
    studio.workspace.select([bare])
    for unit, size in (("cm", "0.1 × 0.1 × 0.2 m"), ("auto", "10 × 10 × 20")):
        picker.setCurrentText(unit)
        picker.activated.emit(picker.currentIndex())
        wait(lambda: not studio.session.busy)
        assert answer.facts.text().endswith(size) and studio.workspace.entries[stated].facts.unit == "us-ft"


def test_an_unsure_object_says_why_until_its_answer_is_accepted(studio, drop, example, wait, qtbot):
    ids = drop(studio, *map(example, ("bowl", "chair", "cup")))
    workspace, answer, table = studio.workspace, studio.window.side.answer, studio.window.objects.table
    shares = (0.97, True), (0.9, False), (0.3, True)
    results = [Result("pot", confidence, unsure, (("pot", confidence),)) for confidence, unsure in shares]
    workspace.override_results(dict(zip(ids, results, strict=True)))
    assert (answer.headline.text(), answer.bars.bars, table.rows.texts(ids[0])[2]) == ("Unsure", [], "")
    assert "unlike" in answer.note.text()
    wait(lambda: studio.window.isActiveWindow() and classes(studio))
    width = studio.viewport.view.width()
    qtbot.keyClick(table, "a")
    assert (workspace.entries[ids[0]].label, workspace.current, workspace.unsure_count()) == ("pot", ids[2], 1)
    assert "No class is likely" in answer.note.text() and studio.viewport.view.width() == width
    workspace.select(ids[:1])
    assert (answer.headline.text(), answer.note.text()) == ("pot", "Your label. The model agrees.")


def test_a_dropped_data_set_fills_the_table_and_stays(studio, open_studio, drop, wait, tmp_path):
    names = ["chair", "airplane", "lamp"]
    np.savez(tmp_path / "set.npz", points=[surface_points(generate(name), 1024)[0] for name in names], labels=names)
    drop(studio, tmp_path / "set.npz")
    assert classes(studio) == names and studio.workspace.entries[studio.workspace.current].name == "set #0"
    studio.window.close()
    assert [entry.label for entry in open_studio().workspace.entries.values()] == names


def test_indoor_is_offered_where_moment_is_unsure_of_furniture(studio, drop, example, wait):
    (id,), workspace, answer = drop(studio, example("chair")), studio.workspace, studio.window.side.answer
    assert not answer.suggest_button.isVisible()
    workspace.override_results({id: workspace.result(id)._replace(unsure=True, suggestion="indoor")})
    assert answer.suggest_button.isVisible() and "scanned furniture" in answer.note.text()
    answer.suggest_button.click()
    wait(lambda: workspace.result(id))
    assert (studio.window.model_picker.currentText(), answer.headline.text()) == ("indoor", "chair")
