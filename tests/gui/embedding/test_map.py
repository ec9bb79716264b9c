from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage

from pcstudio.gui.embedding.coloring import CORRECTNESS
from pcstudio.settings.paths import RESOURCES

EXAMPLES = sorted((RESOURCES / "examples").glob("*.ply"))


@pytest.fixture
def panel(studio):
    return studio.drawer.docks["Embedding"].open()


@pytest.fixture
def settle(panel, wait):
    def until(count):
        wait(
            lambda: (
                len(panel.map.ids) == count and panel.canvas.picture.places is panel.map.places and not panel.map.busy
            )
        )

    return until


def test_one_file_lands_on_its_class_and_its_rotations_on_one_dot(studio, panel, drop, settle, wait):
    drop(studio, RESOURCES / "examples" / "chair.ply")
    wait(lambda: panel.map.layout and panel.map.layout.anchors is not None)
    settle(1)
    picture = panel.canvas.picture
    assert len(set(picture.backdrop_names)) == 40
    assert picture.backdrop_names[np.linalg.norm(picture.backdrop - picture.places, axis=1).argmin()] == "chair"
    panel.turned.click()
    wait(lambda: "one dot" in panel.note.text())
    assert np.abs(panel.canvas.picture.copies - picture.places).max() < 0.1


def test_a_dropped_file_moves_no_other_and_a_click_shows_it(studio, panel, drop, settle, wait, qtbot):
    drop(studio, *EXAMPLES[1:])
    settle(len(EXAMPLES) - 1)
    before = panel.map.places
    (new,) = drop(studio, EXAMPLES[0])
    settle(len(EXAMPLES))
    np.testing.assert_array_equal(panel.map.places[:-1], before)

    studio.workspace.select([])
    dot = QPoint(*panel.canvas.pixels[panel.map.rows[new]].round().astype(int))
    qtbot.mouseClick(panel.canvas, Qt.MouseButton.LeftButton, pos=dot)
    wait(lambda: studio.viewport.shown and studio.viewport.shown.id == new)
    assert panel.canvas.grab().toImage().pixelColor(dot).getRgb() == pytest.approx(
        studio.class_color("airplane").getRgb(), abs=30
    )
    studio.workspace.remove([new])
    settle(len(EXAMPLES) - 1)


def test_the_legend_isolates_and_the_map_exports(studio, panel, drop, settle, wait, tmp_path, monkeypatch):
    panel.map.set_method("PCA")
    first, second, _ = drop(studio, *EXAMPLES[:3])
    studio.workspace.set_labels({first: "airplane", second: "<wrong>"})
    settle(3)
    panel.mode.setCurrentText(CORRECTNESS)
    assert [category.name for category in panel.canvas.picture.categories] == ["wrong", "right", "no label"]
    panel.legend.isolate(0)
    assert studio.workspace.listed() == [second]
    panel.legend.isolate(0)
    assert len(studio.workspace.listed()) == 3

    monkeypatch.setattr(studio, "ask_save_path", lambda title, name, kinds: tmp_path / name)
    for action in panel.export.menu().actions():
        action.trigger()
    wait(lambda: len(list(tmp_path.glob("[!.]*.*"))) == 4)
    assert QImage(str(tmp_path / "embedding.png")).width() > 2000
    assert "wrong (1)" in "".join(ElementTree.parse(tmp_path / "embedding.svg").getroot().itertext())
    with np.load(tmp_path / "embeddings.npz") as saved:
        np.testing.assert_array_equal(saved["embeddings"], studio.workspace.embeddings()[1])
        assert saved["your_labels"].tolist() == ["airplane", "<wrong>", ""]
    assert "airplane.ply" in (tmp_path / "selected.csv").read_text()
