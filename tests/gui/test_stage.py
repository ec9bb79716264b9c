"""The 3D view, and the ways to question an answer."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

import pcstudio
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.examples import generate
from pcstudio.geometry.rotation import random_rotation
from pcstudio.geometry.sampling import surface_points
from pcstudio.gui.viewport import coloring
from pcstudio.gui.viewport.paint import Paint
from pcstudio.inference.requests import FindNeighbours
from pcstudio.models.folder import save_model
from pcstudio.workspace import rotations

SURVEY_ORIGIN = np.array([512_000.0, 4_100_000.0, 80.0])
TILT = random_rotation(np.random.default_rng(3))


@pytest.fixture
def show(studio, drop, wait, tmp_path):
    def show_chair(rotation=None):
        points = surface_points(generate("chair"), 4000)[0]
        turned = points if rotation is None else points @ rotation.T
        red = np.tile(np.uint8([255, 0, 0]), (len(points), 1))
        cloud = Cloud(turned + SURVEY_ORIGIN, colors=red, intensity=points[:, 0].astype(np.float32))
        write_ply(tmp_path / "chair.ply", cloud)
        drop(studio, tmp_path / "chair.ply")
        wait(lambda: studio.inspection.outcome and studio.viewport.view.panes)
        return cloud

    return show_chair


def drag(qtbot, view, corners, button=Qt.MouseButton.LeftButton):
    qtbot.mousePress(view, button, pos=corners[0])
    for corner in corners[1:]:
        qtbot.mouseMove(view, corner)
    qtbot.mouseRelease(view, button, pos=corners[-1])


def test_the_camera_and_the_look_change_the_picture(studio, show, pixels, qtbot):
    show()
    view, stage, middle = studio.viewport.view, studio.window.stage, studio.viewport.view.rect().center()
    rgb, start = pixels(studio)
    assert rgb[start][:, 0].mean() > 3 * rgb[start][:, 1:].mean(), "in the file's red"
    stage.set_lit(False)
    assert pixels(studio)[0][start].sum() > 1.02 * rgb[start].sum()
    pictures = set()
    for mode in (coloring.HEIGHT, coloring.INTENSITY, coloring.FILE):
        studio.viewport.set_coloring(mode)
        pictures.add(pixels(studio)[0].tobytes())
    assert len(pictures) == 3

    drag(qtbot, view, [middle, middle + QPoint(60, 0)], Qt.MouseButton.RightButton)
    assert np.nonzero(pixels(studio)[1])[1].mean() == pytest.approx(np.nonzero(start)[1].mean() + 60, abs=1.5)
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(view, QWheelEvent(QPointF(middle), QPointF(), QPoint(), QPoint(0, -480), *keys))
    assert pixels(studio)[1].sum() < 0.5 * start.sum()
    view.fit()
    assert (pixels(studio)[1] != start).mean() < 0.001
    stage.grow_points(4)
    assert pixels(studio)[1].sum() > 1.1 * start.sum()
    stage.grow_points(-4)
    drag(qtbot, view, [middle, middle + QPoint(100, 20)])
    assert (pixels(studio)[1] != start).mean() > 0.02
    view.look_from("Top")
    rows, columns = np.nonzero(pixels(studio)[1])
    assert np.ptp(rows) == pytest.approx(np.ptp(columns), rel=0.2), "a square seat"


def test_rotations_are_seeded_and_show_which_model_holds(studio, show, wait, monkeypatch):
    show()
    controls, inspection, side = studio.window.stage.controls, studio.inspection, studio.window.side
    controls.rotate_button.click()
    first = inspection.perturbation.rotation
    wait(lambda: "Same class" in side.answer.note.text())
    assert inspection.outcome.shift < 0.01
    controls.rotate_button.click()
    assert not np.allclose(inspection.perturbation.rotation, first)
    controls.seed.setValue(1)
    assert np.array_equal(inspection.perturbation.rotation, first)
    controls.turn.setCurrentIndex(1)
    controls.rotate_button.click()
    assert inspection.perturbation.rotation[2] == pytest.approx([0, 0, 1])
    controls.reset_button.click()
    wait(lambda: not inspection.outcome.perturbation.active)
    assert studio.viewport.showing == "Original"

    monkeypatch.setattr(rotations, "ROTATIONS", 6)
    side.rotations.button.click()
    wait(lambda: not side.rotations.test.running)
    agreement = {bar.name: bar.share for bar in side.rotations.bars.bars}
    assert agreement["moment"] == agreement["riae"] > agreement["dagcn"]
    assert side.rotations.bars.bars[0].value == "6/6"


def test_standing_upright_and_exporting_what_is_on_screen(studio, show, wait, monkeypatch, tmp_path):
    cloud = show(TILT)
    studio.window.stage.controls.upright_button.click()
    wait(lambda: studio.inspection.outcome.perturbation.turns)
    rotation = studio.inspection.perturbation.rotation
    assert (rotation @ TILT)[2, 2] > np.cos(np.radians(20))

    monkeypatch.setattr(studio, "ask_save_path", lambda title, name, kinds: tmp_path / name)
    for export in (studio.window.exports.cloud, studio.window.exports.views, studio.window.exports.screenshot):
        export()
    wait(lambda: len(list(tmp_path.glob("chair-*"))) == 3)
    saved = pcstudio.read(tmp_path / "chair-rotated.ply")
    np.testing.assert_allclose(saved.points - saved.points[0], (cloud.points - cloud.points[0]) @ rotation.T, atol=1e-6)
    assert np.linalg.norm(saved.points.mean(0) - SURVEY_ORIGIN) < 2
    assert np.array_equal(saved.colors, cloud.colors)
    sheet = np.asarray(Image.open(tmp_path / "chair-views.png"))
    assert all(tile.min() < 128 for half in np.vsplit(sheet, 2) for tile in np.hsplit(half, 3))
    assert len(Image.open(tmp_path / "chair-screenshot.png").getcolors(1 << 20)) > 50


def test_side_by_side_draws_four_clouds_and_the_rebuilt_one_lies_on_the_aligned_one(studio, show, wait, pixels):
    studio.workspace.set_model("dagcn")
    show(TILT)
    studio.window.stage.tabs["Side by side"].click()
    view = studio.viewport.view
    wait(lambda: len(view.panes) == 4 and len(view.panes[3].points))
    covered = pixels(studio)[1]
    assert all(part.sum() > 1000 for half in np.array_split(covered, 2) for part in np.array_split(half, 2, axis=1))
    aligned, rebuilt = (pane.points[:1024] @ pane.turn.T for pane in view.panes[2:])
    assert np.linalg.norm(aligned[:, None] - rebuilt, axis=2).min(axis=1).mean() < 0.1


def test_inspecting_an_answer(studio, show, drop, example, wait, qtbot):
    drop(studio, example("airplane"), example("chair"))
    show()
    window, inspection, view = studio.window, studio.inspection, studio.viewport.view
    wait(lambda: len(window.side.similar.ids) == 2)
    assert studio.workspace.entries[window.side.similar.ids[0]].source.path == str(example("chair"))

    studio.viewport.set_coloring(coloring.IMPORTANCE)
    wait(lambda: len(np.unique(view.panes[0].colors, axis=0)) > 20)

    window.stage.tabs["Neighbours"].click()
    wait(lambda: len(view.panes) == 2)
    qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=QPoint(view.width() // 4, view.height() // 2))
    wait(lambda: inspection._details[FindNeighbours].point != 0)
    found = inspection._details[FindNeighbours]
    reach = np.linalg.norm(found.points - found.points[found.point], axis=1)
    assert reach[found.in_space].mean() < reach[found.in_features].mean()

    window.stage.tabs["Original"].click()
    for name, steps in (("thin", 75), ("jitter", 2), ("cut", 50)):
        window.stage.controls.sliders[name].setValue(steps)
    wait(lambda: inspection.outcome.perturbation is inspection.perturbation and len(view.panes[0].points) == 128)
    assert window.side.answer.bars.bars[0].share == inspection.outcome.result.confidence
    assert inspection.outcome.shift > 0.05


def test_a_feature_can_paint_pick_and_outline_points(studio, show, pixels, qtbot):
    cloud = show()
    viewport, view = studio.viewport, studio.viewport.view
    heights = cloud.points[viewport.shown.indices, 2]
    low = heights < np.median(heights)
    viewport.paint(Paint({"Objects": np.tile(np.uint8([0, 255, 0]), (len(low), 1))}, visible=low))
    rgb, covered = pixels(studio)
    assert rgb[covered][:, 1].mean() > 3 * rgb[covered][:, 0].mean()
    clicks, regions = [], []
    viewport.point_clicked.connect(clicks.append)
    row, column = np.argwhere(covered)[0]
    qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=QPoint(column, row))
    assert low[clicks[0]]

    view.look_from("Side")
    viewport.pick_region("box", regions.append)
    drag(qtbot, view, [QPoint(1, 1), QPoint(view.width() - 60, view.height() // 2)])
    above = cloud.points[:, 2] > viewport.shown.centre[2]
    assert (regions[0].contains(cloud.points) == above).mean() > 0.97


def test_dagcn_is_stood_up_and_says_so_but_is_not_told_of_a_random_rotation(studio, show, wait):
    studio.workspace.set_model("dagcn")
    show(np.eye(3)[[1, 2, 0]])
    answer, inspection = studio.window.side.answer, studio.inspection
    assert answer.headline.text() == "chair" and "Stood up by moment's prediction (y)" in answer.remarks.text()
    wait(lambda: np.allclose(studio.viewport.view.panes[0].turn[2], [0, 1, 0]))

    studio.workspace.set_up("y")
    wait(lambda: studio.workspace.result(inspection.subject))
    assert not answer.remarks.text()
    for turn, seed, holds in (("SO3", 3, False), ("z", 3, True)):
        inspection.rotate(turn, seed)
        wait(lambda: inspection.outcome and inspection.outcome.perturbation is inspection.perturbation)
        assert (inspection.outcome.result.label == "chair") == holds
    inspection.stand_upright()
    wait(lambda: inspection.outcome.perturbation.upright)
    assert inspection.outcome.result.label == "chair"


def test_a_user_s_own_auto_encoder_draws_its_own_rebuilt_cloud_and_views(studio, show, wait, tmp_path):
    own = pcstudio.load_model("riae")
    for parameter in own.network.parameters():
        parameter.data *= 0.9
    save_model(replace(own, card=own.card.model_copy(update={"name": "mine"})), tmp_path / "mine")
    studio.offer_model(tmp_path / "mine", select=True)
    show()
    wait(studio.inspection.rebuilt)
    mine, shipped = (pcstudio.inspect(tmp_path / "chair.ply", model) for model in (tmp_path / "mine", "riae"))
    rebuilt = studio.inspection.rebuilt()
    assert rebuilt.model == "mine"
    assert (
        abs(rebuilt.generated - mine.generated_views).max()
        < 0.01
        < abs(rebuilt.generated - shipped.generated_views).max()
    )


def test_the_floor_that_was_left_out_is_grey(studio, drop, wait, tmp_path):
    chair = surface_points(generate("chair"), 2000)[0]
    disc = np.random.default_rng(0).uniform(-1, 1, (2500, 3)) * [1, 1, 0]
    floor = disc[np.linalg.norm(disc, axis=1) < 1] * np.ptp(chair) + [*chair.mean(0)[:2], chair[:, 2].min()]
    np.save(tmp_path / "scan.npy", np.vstack([floor, chair]))
    drop(studio, tmp_path / "scan.npy")
    view, answer = studio.viewport.view, studio.window.side.answer
    wait(lambda: view.panes and "left out" in view.panes[0].note)
    grey = (view.panes[0].colors == view.panes[0].colors[studio.viewport.shown.indices.argmin()]).all(axis=1)
    assert (grey == (studio.viewport.shown.indices < len(floor))).mean() > 0.97
    assert answer.headline.text() == "chair" and "floor" in answer.remarks.text()


def test_a_field_colours_the_cloud_and_its_legend_hides_and_isolates(studio, drop, wait, tmp_path):
    points = surface_points(generate("chair"), 3000)[0]
    fields = {"classification": np.repeat(np.uint8([2, 6, 6]), 1000), "gps_time": 3e8 + points[:, 0]}
    write_ply(tmp_path / "chair.ply", Cloud(points, fields=fields))
    drop(studio, tmp_path / "chair.ply")
    viewport, legend = studio.viewport, studio.window.stage.legend
    wait(lambda: viewport.view.panes)
    viewport.set_coloring("classification (field)")
    wait(legend.isVisible)
    lines = [legend.topLevelItem(at) for at in range(legend.topLevelItemCount())]
    assert [(line.text(0), line.text(1)) for line in lines] == [("2 ground", "33%"), ("6 building", "67%")]
    lines[0].setCheckState(0, Qt.CheckState.Unchecked)
    wait(lambda: len(viewport.view.panes[0].points) == 2000)
    legend.isolate("2 ground")
    wait(lambda: len(viewport.view.panes[0].points) == 1000)

    viewport.set_coloring("gps_time (field)")
    wait(lambda: viewport.coloring.legend and not legend.isVisible() and len(viewport.view.panes[0].points) == 3000)
    assert len(np.unique(viewport.view.panes[0].colors, axis=0)) > 50


def test_a_height_slice_bounds_an_outline_and_the_ruler_measures(studio, show, wait, qtbot):
    studio.workspace.set_unit("ft")
    points, stage, view = show().points, studio.window.stage, studio.viewport.view
    heights = points[:, 2]
    stage.slice_top.setValue(stage.slice_top.maximum() // 2)
    lower = (heights <= (heights.min() + heights.max()) / 2).sum()
    wait(lambda: abs(len(view.panes[0].points) - lower) < 3)

    regions = []
    studio.viewport.pick_region("box", regions.append)
    drag(qtbot, view, [QPoint(1, 1), QPoint(view.width() - 60, view.height() - 1)])
    assert regions[0].contains(0.3048 * points).sum() == len(view.panes[0].points)

    stage.ruler.click()
    for end in (np.argmin, np.argmax):
        view.clicked.emit(int(end(view.panes[0].points[:, 2])))
    wait(lambda: len(view.panes[0].ruler) == 2)
    rise = float(studio.viewport.measured.removesuffix(" m in height").split()[-1])
    assert rise == pytest.approx(0.3048 * np.ptp(heights) / 2, rel=0.05)


@pytest.mark.parametrize("size", [(2400, 1350), (500, 1001)])
def test_the_view_is_drawn_anew_at_any_size_and_left_as_it_was(studio, show, pixels, size):
    show()
    view, before = studio.viewport.view, pixels(studio)[0]
    image = view.picture_of(QSize(*size)).convertToFormat(QImage.Format.Format_RGBA8888)
    large = np.array(image.constBits()).reshape(size[1], size[0], 4).astype(int)
    scale = min(size[0] / before.shape[1], size[1] / before.shape[0])
    red_large, red = ((rgb[..., 0] - rgb[..., 2] > 60).sum() for rgb in (large, before))
    assert red_large == pytest.approx(red * scale**2, rel=0.2)
    np.testing.assert_array_equal(pixels(studio)[0], before)
