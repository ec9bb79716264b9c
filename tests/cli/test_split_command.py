import csv

import laspy
import numpy as np
import pytest
import trimesh

from benchmarks.scene_scoring import overlaps, share_found
from pcstudio.cli import run
from pcstudio.formats import read
from synthetic import fixed_scenes


@pytest.fixture(scope="module")
def room():
    return fixed_scenes.dining_room()


def test_a_room_with_nan_points_becomes_classified_objects(room, tmp_path, capsys):
    points = np.insert(room.points[:, [1, 2, 0]], [0, 7000], np.nan, axis=0)
    np.save(scan := tmp_path / "room.npy", points)
    out, labelled = tmp_path / "new" / "objects", tmp_path / "room.laz"
    assert run(["split", str(scan), "--out", str(out), "--labelled", str(labelled)]) == 0

    instances, finite = np.load(out / "instances.npy"), np.isfinite(points[:, 0])
    assert instances.shape == (len(points),) and not instances[~finite].any()
    assert share_found(overlaps(room, instances[finite])) == 1
    files = sorted(out.glob("*.ply"))
    assert len(files) == instances.max() == len(capsys.readouterr().out.splitlines())
    for number, path in enumerate(files, 1):
        assert np.array_equal(read(path).points, points[instances == number])
    rows = list(csv.DictReader((out / "inventory.csv").read_text().splitlines()))
    chairs = [row for row in rows if row["class"] == "chair"]
    assert len(chairs) == 4
    assert float(chairs[0]["height"]) == pytest.approx(0.92, abs=0.08)
    assert np.array_equal(laspy.read(labelled).object_id, instances[finite])


def test_a_folder_of_scenes_gets_a_subfolder_each_and_one_inventory(room, tmp_path, capsys):
    (scans := tmp_path / "scans").mkdir()
    np.save(scans / "room.npy", room.points * 1000)
    np.save(scans / "park.npy", fixed_scenes.car_park(20_000, 2).points)
    np.save(scans / "tiny.npy", room.points[:50])
    out = tmp_path / "out"
    assert run(["split", str(scans), "--out", str(out), "--labelled", "labelled.ply"]) == 1
    assert "tiny.npy: 50 points are too few" in capsys.readouterr().err
    assert {path.name for path in out.iterdir()} == {
        "room",
        "park",
        "inventory.csv",
        "counts.csv",
        "inventory.gpkg",
        "report.html",
    }

    def table(path):
        return list(csv.DictReader(path.read_text().splitlines()))

    rows = table(out / "inventory.csv")
    assert rows == table(out / "park/inventory.csv") + table(out / "room/inventory.csv")
    assert {(row["scene"], row["unit"]) for row in rows} == {("park", "m"), ("room", "mm")}
    assert all(row["length"].isdigit() for row in rows if row["scene"] == "room")
    counts = {row["class"]: int(row["objects"]) for row in table(out / "counts.csv")}
    assert counts["chair"] == 4 and sum(counts.values()) == len(rows)
    assert read(out / "room/labelled.ply").fields["class_id"].all()
    assert run(["split", str(scans), "--out", str(out)]) == 2


def test_a_mesh_gets_a_number_for_each_vertex(tmp_path):
    floor = trimesh.Trimesh([[-4, -4, 0], [4, -4, 0], [4, 4, 0], [-4, 4, 0]], [[0, 1, 2], [0, 2, 3]])
    balls = [trimesh.creation.icosphere(2, 0.5).apply_translation((x, x / 2, 0.5)) for x in (-2, 0, 2)]
    trimesh.util.concatenate([floor, *balls]).export(scan := tmp_path / "balls.ply")
    assert run(["split", str(scan), "--out", str(tmp_path / "out"), "--up", "z"]) == 0
    instances = np.load(tmp_path / "out" / "instances.npy")
    assert not instances[:4].any()
    assert sorted(np.median(instances[4:].reshape(3, -1), axis=1)) == [1, 2, 3]


def test_an_earlier_result_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "instances.npy").write_text("mine")
    assert run(["split", "room.ply", "--out", str(tmp_path)]) == 2
    assert "would be overwritten" in capsys.readouterr().err
    assert (tmp_path / "instances.npy").read_text() == "mine"


@pytest.mark.parametrize("wrong", [["--up", "w"], ["--separation", "12"], ["--labelled", "scene.obj"]])
def test_a_wrong_call_exits_with_2(tmp_path, wrong):
    assert run(["split", "room.ply", "--out", str(tmp_path), *wrong]) == 2


def test_a_bad_file_is_named_and_leaves_no_folder(tmp_path, capsys):
    np.save(scan := tmp_path / "tiny.npy", np.random.default_rng(0).random((50, 3)))
    assert run(["split", str(scan), "--out", str(tmp_path / "out")]) == 1
    assert "tiny.npy: 50 points are too few" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
