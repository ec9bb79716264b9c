import csv
from functools import partial

import laspy
import numpy as np
import pytest
from PySide6.QtCore import Qt

import pcstudio
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.region import Region
from pcstudio.gui.scenes.tools import EXPORTS
from pcstudio.models.card import read_card
from pcstudio.scenes.controls import Controls
from pcstudio.settings.names import NOT_AN_OBJECT
from pcstudio.workspace.scenes import parts_of
from synthetic import fixed_scenes
from synthetic.solids import turned

ROOM = fixed_scenes.dining_room()


@pytest.fixture
def scene(studio, drop, tmp_path):
    write_ply(path := tmp_path / "room.ply", Cloud(ROOM.points))
    [id] = drop(studio, path)
    return id


@pytest.fixture
def tools(studio):
    return studio.window.scene_tools


def settle(studio, tools, scene, wait):
    wait(lambda: tools.picture and tools.parts == parts_of(studio.workspace, scene) and not studio.session.busy)
    wait(lambda: all(studio.workspace.is_answered(part.id) for part in tools.parts))


@pytest.fixture
def split(studio, tools, scene, wait):
    studio.split_requested.emit()
    wait(lambda: tools.preview.count)
    tools.preview.accept_button.click()
    settle(studio, tools, scene, wait)


def point_of(studio, known):
    """A point on screen, near the top of that generated object."""
    indices = studio.viewport.shown.indices
    return int(np.where(ROOM.instances[indices] == known, ROOM.points[indices, 2], 0).argmax())


def sizes(studio, scene):
    return [part.facts.points for part in parts_of(studio.workspace, scene)]


def test_a_scene_is_offered_a_split_whose_preview_follows_the_controls(studio, tools, scene, wait):
    workspace, preview = studio.workspace, tools.preview
    assert workspace.is_scene(scene) and workspace.result(scene) is None
    studio.split_requested.emit()
    wait(lambda: preview.count)
    assert preview.count == 7 and studio.viewport.coloring.mode == "Objects"
    preview.smallest.setValue(9)
    wait(lambda: preview.count < 7)
    preview.end()
    assert not workspace.children(scene) and studio.viewport.coloring.mode != "Objects"


def test_objects_are_classified_picked_by_a_click_and_kept(studio, open_studio, tools, scene, split, wait):
    workspace = studio.workspace
    studio.viewport.point_clicked.emit(point_of(studio, 2))
    assert workspace.result(workspace.current).label == "chair"
    assert workspace.up_of(workspace.current) == (0, 0, 1)
    wait(lambda: tools.discard.isEnabled())
    assert studio.viewport.shown.id == scene
    tools.whole.click()
    wait(lambda: studio.viewport.shown.id == workspace.current)

    before = sizes(studio, scene)
    studio.window.close()
    again = open_studio()
    settle(again, again.window.scene_tools, scene, wait)
    assert sizes(again, scene) == before


def test_merge_cut_and_discard_are_undone(studio, tools, scene, split, wait, qtbot, monkeypatch):
    workspace, start = studio.workspace, sizes(studio, scene)
    workspace.select([part.id for part in tools.parts[:2]])
    wait(lambda: tools.merge.isEnabled())
    qtbot.mouseClick(tools.merge, Qt.MouseButton.LeftButton)
    wait(lambda: len(workspace.children(scene)) == 6)
    settle(studio, tools, scene, wait)
    assert sizes(studio, scene) == [start[0] + start[1], *start[2:]]

    around_table = Region(np.zeros(3), np.eye(3)[:2], np.array([[1, 1], [4, 1], [4, 3], [1, 3]]))
    monkeypatch.setattr(studio.viewport, "pick_region", lambda kind, callback: callback(around_table))
    tools.box.click()
    wait(lambda: len(workspace.children(scene)) == 7)
    settle(studio, tools, scene, wait)
    assert sorted(sizes(studio, scene)) == sorted(start)
    assert workspace.entries[workspace.current].name == "room #8"

    tools.discard.click()
    assert len(workspace.children(scene)) == 6
    for _ in range(3):
        workspace.history.undo()
    settle(studio, tools, scene, wait)
    assert sizes(studio, scene) == start
    workspace.history.undo()
    assert not workspace.children(scene)


def test_exports_carry_the_user_s_labels(studio, tools, scene, split, wait, tmp_path, monkeypatch):
    studio.workspace.set_labels({tools.parts[0].id: "sideboard"})
    (tmp_path / "room objects").mkdir()
    monkeypatch.setattr(studio, "ask_folder", lambda title: tmp_path)
    monkeypatch.setattr(studio, "ask_save_path", lambda title, name, kinds: tmp_path / name)
    for title in EXPORTS:
        tools.export(title)
    made = ["room objects 2/instances.npy", "room labelled.las", "room labelled.ply", "room inventory.csv"]
    wait(lambda: all((tmp_path / name).exists() for name in made))
    assert (tmp_path / "room objects 2" / "001_sideboard.ply").exists()
    rows = list(csv.DictReader((tmp_path / "room inventory.csv").read_text().splitlines()))
    labelled = laspy.read(tmp_path / "room labelled.las")
    assert [int(row["points"]) for row in rows] == np.bincount(labelled.object_id)[1:].tolist() == sizes(studio, scene)
    assert rows[0]["class"] == "sideboard"
    assert set(labelled.class_id[labelled.object_id == 1]) == {int(rows[0]["class_id"])}


def test_objects_and_labels_survive_moved_folders_and_a_new_split(
    studio, open_studio, tools, scene, split, wait, tmp_path, home, monkeypatch
):
    studio.workspace.set_labels({tools.parts[0].id: "sideboard"})
    before = sizes(studio, scene)
    studio.window.close()
    (tmp_path / "moved").mkdir()
    (tmp_path / "room.ply").rename(tmp_path / "moved" / "room.ply")
    monkeypatch.setenv("PCSTUDIO_HOME", str(home.rename(tmp_path / "home")))

    studio = open_studio(tmp_path / "moved")
    workspace, tools = studio.workspace, studio.window.scene_tools
    wait(lambda: workspace.current == scene)
    workspace.invalidate(workspace.children(scene))
    settle(studio, tools, scene, wait)
    assert (sizes(studio, scene), len(workspace.entries)) == (before, 8)

    # Other points than before: a slab is cut off the labelled object, and the new split puts it back.
    indices = np.load(tools.parts[0].source.item)["indices"]
    low = np.quantile(ROOM.points[indices, 2], 0.2)
    workspace.select([tools.parts[0].id])
    tools.editor.cut(Region(np.zeros(3), np.eye(3)[1:], np.array([[-9, -9], [9, -9], [9, low], [-9, low]])), True)
    wait(lambda: len(workspace.children(scene)) == 8)
    studio.split_requested.emit()
    wait(lambda: tools.preview.count)
    tools.preview.accept_button.click()
    wait(lambda: len(workspace.children(scene)) == 7)
    assert [part.label for part in parts_of(workspace, scene)] == ["sideboard", *[""] * 6]


def test_names_counts_the_highlight_and_the_cutaway_hold_under_every_colouring(studio, tools, scene, split, wait):
    viewport, view, part = studio.viewport, studio.viewport.view, tools.parts[1]
    studio.workspace.set_labels({one.id: "mine" for one in tools.parts[:2]})
    viewport.set_coloring("Height")
    wait(lambda: [mark.text for mark in view.panes[0].marks][:2] == ["mine"] * 2)
    classes, plain = viewport.coloring.classes, view.panes[0]
    assert classes.counts[classes.names.index("mine")] == "2" and len(plain.points) < len(viewport.shown.points)

    studio.workspace.select([part.id])
    wait(lambda: view.panes[0].marks[1].picked)
    numbers = tools.picture.numbers[viewport.coloring.visible]
    unchanged = (view.panes[0].colors == plain.colors).all(axis=1)
    assert unchanged[numbers == 2].all() and not unchanged[numbers == 1].any()
    tools.zoom.click()
    own = plain.points[numbers == 2] @ plain.turn.T
    assert view.camera.focus == pytest.approx((own.min(0) + own.max(0)) / 2, abs=0.03)


def test_a_room_shows_its_structure_and_is_named_by_indoor_until_a_model_is_picked(studio, tools, scene, split, wait):
    workspace, part = studio.workspace, tools.parts[1]
    assert {"floor", "wall"} <= set(studio.viewport.coloring.classes.names)
    assert "named by indoor" in studio.window.side.answer.note.text()
    assert {name for name, _ in workspace.result(part.id).top} <= set(read_card("indoor").classes)
    assert (workspace.model, workspace.embeddings()[1].shape) == ("indoor", (len(tools.parts), 512))
    workspace.set_model("moment")
    wait(lambda: workspace.result(part.id))
    assert {name for name, _ in workspace.result(part.id).top} - set(read_card("indoor").classes)


def test_a_second_scan_takes_over_a_checked_room_s_objects(studio, tools, scene, split, drop, wait, tmp_path):
    workspace, preview = studio.workspace, tools.preview
    table, bin_ = (next(one for one in tools.parts if workspace.result(one.id).label == x) for x in ("table", "bin"))
    chairs = [one.id for one in tools.parts if workspace.result(one.id).label == "chair"]
    workspace.set_labels({table.id: "<i>mine"})
    workspace.select([bin_.id])
    tools.editor.discard()
    workspace.select(chairs[:2], chairs[0])
    tools.editor.merge()
    wait(lambda: len(workspace.children(scene)) == 5)

    write_ply(again := tmp_path / "again.ply", Cloud(turned(fixed_scenes.dining_room(30_000).points, 2) + 7))
    [second] = drop(studio, again)
    studio.split_requested.emit()
    wait(lambda: preview.count)
    assert preview.count == 5 and preview.follow.isVisible() and "room.ply" in preview.status.text()
    for count in (7, 5):
        preview.follow.click()
        wait(lambda count=count: preview.count == count)
    preview.accept_button.click()
    settle(studio, tools, second, wait)
    assert sorted(part.label for part in tools.parts) == ["", "", "", "", "<i>mine"]
    assert "1 label from room.ply" in studio.notices.texts[-1]

    workspace.set_labels({table.id: "lost"})
    (tmp_path / "room.ply").unlink()
    studio.split_requested.emit()
    wait(lambda: preview.count)
    assert preview.count == 7 and not preview.follow.isVisible()


def test_corrections_and_a_discard_carry_over_to_a_second_scan(studio, tools, scene, split, drop, wait, tmp_path):
    workspace, teaching = studio.workspace, studio.window.teach_bar.teaching
    before = {part.number: workspace.result(part.id).label for part in tools.parts}
    renamed, scrap = tools.parts[0], next(one for one in tools.parts[1:] if before[one.number] != "chair")
    workspace.set_labels({renamed.id: "<i>mine"})
    assert "follow your corrections" in studio.notices.texts[-1]
    workspace.select([scrap.id])
    tools.editor.discard()
    teaching.start()

    write_ply(again := tmp_path / "again.ply", Cloud(ROOM.points + np.array([5, 0, 0])))
    [second] = drop(studio, again)
    export_at_once = partial(tools.editor.export, [second], "inventory", tmp_path / "again.csv")
    tools.editor.follows_checked = False
    tools.editor.split(second, None, Controls(), export_at_once, pytest.fail)
    wait((tmp_path / "again.csv").exists)
    expected = before | {renamed.number: "<i>mine", scrap.number: NOT_AN_OBJECT}
    assert {part.number: workspace.result(part.id).label for part in parts_of(workspace, second)} == expected

    del expected[scrap.number]
    teaching.save(tmp_path / "mine", lambda _: None)
    wait(lambda: not studio.session.writes.active)
    with (tmp_path / "again.csv").open(encoding="utf-8-sig") as file:
        assert {int(row["object"]): row["class"] for row in csv.DictReader(file)} == expected
    assert {one.number: one.label for one in pcstudio.split(again, tmp_path / "mine").objects} == expected

    listed = studio.window.class_switches.open()
    listed.items["chair"].setCheckState(Qt.CheckState.Unchecked)
    listed.accept()
    wait(lambda: teaching.fit and not (studio.session.busy or teaching.busy))
    names = {name for part in parts_of(workspace, second) for name, _ in workspace.result(part.id).top}
    assert "chair" in expected.values() and "chair" not in names and "<i>mine" in names


def test_an_exported_scene_opens_as_its_labelled_objects(studio, tools, scene, split, drop, wait, tmp_path):
    workspace = studio.workspace
    workspace.set_labels({part.id: f"kind {part.number % 2}" for part in tools.parts})
    tools.editor.export([scene], "labelled", tmp_path / "labelled.ply")
    wait(lambda: not studio.session.writes.active)
    second = drop(studio, tmp_path / "labelled.ply")[0]
    wait(lambda: workspace.children(second) and not studio.session.busy)
    assert [part.label for part in parts_of(workspace, second)] == [part.label for part in parts_of(workspace, scene)]
    assert sizes(studio, second) == sizes(studio, scene)


def test_points_are_taken_from_an_object_and_added_to_it_ground_included(studio, tools, scene, split, wait):
    workspace, part = studio.workspace, tools.parts[1]
    own = ROOM.points[np.load(part.source.item)["indices"]]
    workspace.set_labels({part.id: "mine"})
    workspace.select([part.id])

    def reshaped(axes, low, high, adding):
        before, corners = workspace.current, np.array([low, [high[0], low[1]], high, [low[0], high[1]]])
        tools.editor.reshape(Region(np.zeros(3), np.eye(3)[axes], corners), adding)
        wait(lambda: workspace.current != before)
        entry = workspace.entries[workspace.current]
        assert (entry.name, entry.label) == (part.name, "mine")
        return ROOM.points[np.load(entry.source.item)["indices"]]

    middle = np.median(own[:, 2])
    assert reshaped([0, 2], [-9, middle], [9, 9], adding=False)[:, 2].max() == pytest.approx(middle, abs=0.02)
    grown = reshaped([0, 1], own.min(0)[:2] - 0.02, own.max(0)[:2] + 0.02, adding=True)
    assert grown[:, 2].max() == pytest.approx(own[:, 2].max(), abs=0.05), "all of it again, but not the ceiling"
    assert (grown[:, 2] < 0.02).sum() > (own[:, 2] < 0.02).sum() + 10
