"""The window, the command line and Python give the same answers."""

# The window's fixtures are imported, and then named as arguments.
# ruff: noqa: F811

import csv
import json

import numpy as np
import pytest
import trimesh

import pcstudio
from pcstudio.cli import run
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.examples import generate
from pcstudio.geometry.sampling import surface_points
from pcstudio.workspace.scenes import parts_of
from synthetic import fixed_scenes
from tests.gui.conftest import client, drop, open_studio, qapp, studio, wait  # noqa: F401

Y_UP = [1, 2, 0]


def points(name, seed=0):
    return surface_points(generate(name, np.random.default_rng(seed)), 1500)[0]


def answers(rows):
    return [(label, pytest.approx(confidence, abs=1e-3), unsure) for label, confidence, unsure in rows]


def in_window(studio, ids):
    return [studio.workspace.result(id)[:3] for id in ids]


def on_command_line(capsys, *arguments):
    capsys.readouterr()
    assert run(["classify", *map(str, arguments), "--json"]) == 0
    lines = capsys.readouterr().out.splitlines()
    return [(one["label"], one["confidence"], one["unsure"]) for one in map(json.loads, lines)]


def in_python(results):
    return [(one.label, one.confidence, one.unsure) for one in results]


@pytest.mark.parametrize(("model", "up"), [("moment", None), ("dagcn", None), ("dagcn", "-y")])
def test_classify(studio, drop, tmp_path, capsys, model, up):
    np.save(tmp_path / "bare.npy", points("airplane")[:, Y_UP])
    write_ply(tmp_path / "in feet.ply", Cloud(points("lamp"), unit="ft", up="z"))
    chair = generate("chair")
    trimesh.Trimesh(chair.points[:, Y_UP], chair.faces).export(tmp_path / "y up.glb")
    studio.workspace.set_model(model)
    studio.workspace.set_up(up)

    expected = answers(in_python(pcstudio.classify(tmp_path, model, up=up)))
    assert len(expected) == 3
    assert in_window(studio, drop(studio, tmp_path)) == expected
    assert on_command_line(capsys, tmp_path, "--model", model, *[f"--up={up}"] * bool(up)) == expected


def test_teach(studio, drop, wait, tmp_path, capsys, monkeypatch):
    data = tmp_path / "data"
    for seed in range(4):
        for label, shape, size in (("seat", "chair", 900), ("toy", "chair", 90), ("flask", "bottle", 300)):
            (folder := data / label / f"day{seed % 2}").mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{seed}.npy", points(shape, seed) * size)
    write_ply(data / "loose.ply", Cloud(points("chair", 9) * 3, unit="ft"))
    studio.workspace.set_unit("mm")
    studio.workspace.set_up("z")
    ids, bar = drop(studio, data), studio.window.teach_bar
    bar.action.trigger()
    bar.by_folder.click()
    monkeypatch.setattr(studio, "ask_save_path", lambda *_: tmp_path / "window")
    wait(lambda: bar.teaching.fit)
    bar.outputs.save()
    wait((tmp_path / "window" / "card.json").exists)
    assert run(["teach", str(data), "--out", str(tmp_path / "cli"), "--up=z", "--units=mm", "--keep-classes"]) == 0

    taught = pcstudio.teach(data, up="z", units="mm", keep_classes=True)
    results = pcstudio.classify(data, taught, up="z", units="mm")
    (loose,) = (one for one in results if one.file.endswith("loose.ply"))
    assert (taught.classes[40:], taught.card.taught_size, loose.label) == (["flask", "seat", "toy"], True, "seat")
    for model in ("window", "cli"):
        options = "--model", tmp_path / model, "--up", "z", "--units", "mm"
        assert on_command_line(capsys, data, *options) == answers(in_python(results))
    assert [row[:2] for row in in_window(studio, ids)] == [row[:2] for row in answers(in_python(results))]


def test_split(studio, drop, wait, tmp_path):
    write_ply(path := tmp_path / "room.ply", Cloud(fixed_scenes.dining_room().points[:, Y_UP]))
    (scene,), tools = drop(studio, path), studio.window.scene_tools
    studio.split_requested.emit()
    wait(lambda: tools.preview.count)
    tools.preview.accept_button.click()
    wait(lambda: parts_of(studio.workspace, scene))
    tools.editor.export([scene], "objects", tmp_path / "window")
    wait(lambda: not studio.session.writes.active)
    assert run(["split", str(path), "--out", str(tmp_path / "cli")]) == 0

    split = pcstudio.split(path)
    assert len(split.objects) > 4
    for folder in (tmp_path / "window", tmp_path / "cli"):
        assert np.array_equal(np.load(folder / "instances.npy"), split.instances)
        rows = csv.DictReader((folder / "inventory.csv").read_text("utf-8-sig").splitlines())
        named = [(row["class"], float(row["confidence"]), row["unsure"] == "yes") for row in rows]
        assert named == answers(in_python(split.objects))


def test_split_of_several_scenes(studio, drop, wait, tmp_path, monkeypatch):
    (scans := tmp_path / "scans").mkdir()
    room = fixed_scenes.dining_room().points
    for name, scale in (("a", 1), ("b", 1000)):
        write_ply(scans / f"{name}.ply", Cloud(room * scale))
    np.save(tmp_path / "lamp.npy", points("lamp"))
    ids, tools = drop(studio, scans, tmp_path / "lamp.npy"), studio.window.scene_tools
    studio.workspace.select(ids)
    studio.split_requested.emit()
    wait(lambda: tools.preview.count)
    assert tools.preview.accept_button.text() == "Split 2 scenes"
    tools.preview.accept_button.click()
    wait(lambda: not studio.session.writes.active)
    monkeypatch.setattr(studio, "ask_folder", lambda *_: tmp_path)
    tools.export("Scene's objects, a file each…")
    wait(lambda: not studio.session.writes.active)
    assert studio.workspace.result(ids[2]).label == "lamp" and studio.workspace.model_of(ids[2]) == "moment"

    assert run(["split", str(scans), "--out", str(tmp_path / "cli")]) == 0
    window, cli = tmp_path / "2 scenes objects", tmp_path / "cli"
    assert {path.relative_to(window) for path in window.rglob("*")} == {
        path.relative_to(cli) for path in cli.rglob("*")
    }
    for table in ("inventory.csv", "counts.csv"):
        assert (window / table).read_text("utf-8") == (cli / table).read_text("utf-8")
