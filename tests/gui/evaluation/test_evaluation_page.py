import numpy as np
from PySide6.QtCore import Qt

from pcstudio.geometry import examples
from pcstudio.geometry.sampling import surface_points
from pcstudio.gui.jobs import EVALUATION, open_page


def test_a_cell_of_the_matrix_leads_to_its_objects(studio, wait, qtbot, tmp_path, monkeypatch):
    kinds = ["chair", "chair", "airplane", "airplane"]
    clouds = [
        surface_points(examples.generate(kind, np.random.default_rng(n)), 1024)[0] for n, kind in enumerate(kinds)
    ]
    np.savez(tmp_path / "things.npz", points=clouds, labels=["chair", "chair", "airplane", "chair"])
    page = open_page(studio, EVALUATION)
    page.form.dataset.pick(str(tmp_path / "things.npz"))
    page.form.compare.choose("dagcn")
    page.form.robustness.setChecked(False)
    page.form.evaluate.click()
    results = page.view
    wait(lambda: results.evaluation)
    assert [row[:4] for row in results.summary.table.rows][:2] == [["moment", "z", p, "75.0"] for p in ("z/z", "z/SO3")]

    results.setCurrentWidget(results.confusion)
    matrix, workspace = results.confusion.matrices[0], studio.workspace
    assert results.confusion.matrices[1].isVisible()
    qtbot.mouseClick(matrix, Qt.MouseButton.LeftButton, pos=matrix.cell_area(1, 0).center().toPoint())
    wait(lambda: studio.viewport.shown)
    assert results.confusion.caption.text() == "chair taken for airplane: 1"
    assert [workspace.entries[id].name for id in workspace.listed()] == ["things #3"]
    assert studio.viewport.shown.id == workspace.listed()[0]
    workspace.set_model("riae")
    confidence = results.evaluation.models[0].outcomes["z/z"].confidences[3]
    assert workspace.result(workspace.current)[:2] == ("airplane", confidence), "the evaluated model's answer"

    qtbot.keyClick(matrix, Qt.Key.Key_Right)
    wait(lambda: len(workspace.listed()) == 2)
    results.confusion.objects.setCurrentRow(1)
    assert results.confusion.objects.item(1).toolTip().count(workspace.entries[workspace.current].name) == 1

    monkeypatch.setattr(studio, "ask_save_path", lambda *_: tmp_path / "report.html")
    page.header.exports.save_file("report.html")
    wait((tmp_path / "report.html").exists)
    assert "moment and dagcn on things" in (tmp_path / "report.html").read_text("utf-8")
