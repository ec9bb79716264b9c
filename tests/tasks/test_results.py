import shutil

import numpy as np
import pytest
import trimesh

import pcstudio
from pcstudio.cli import run
from pcstudio.geometry.sampling import surface_points
from pcstudio.geometry.superquadrics import random_solid
from pcstudio.monitor import Monitor
from pcstudio.settings.paths import RESOURCES
from pcstudio.tasks import sort
from pcstudio.tasks.sort import Sortable, sort_into_folders


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("option", ["--csv", "--embeddings"])
def test_a_command_replaces_only_its_own_kind_of_output(option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("chair.ply", "cup.ply"):
        shutil.copy(RESOURCES / "examples" / name, name)
    np.savetxt("scan.csv", np.eye(3), delimiter=",")
    np.savez("scan.npz", points=np.eye(3))
    before = contents(tmp_path)
    assert [run(["classify", option, name, "cup.ply"]) for name in ("chair.ply", "scan.csv", "scan.npz", ".")] == [
        2
    ] * 4
    assert contents(tmp_path) == before
    assert [run(["classify", option, "out", name]) for name in ("chair.ply", "cup.ply")] == [0, 0]
    assert (
        (np.load("out")["predictions"].tolist() == ["cup"])
        if option != "--csv"
        else b"cup.ply,cup" in contents(tmp_path)["out"]
    )


def test_the_command_sorts_by_answer(tmp_path):
    np.save(tmp_path / "blob.npy", surface_points(random_solid(np.random.default_rng(99)), 2000)[0])
    files = [str(tmp_path / "blob.npy"), str(RESOURCES / "examples/cup.ply")]
    assert run(["classify", *files, "--sort-into", str(tmp_path / "out")]) == 0
    assert sorted(contents(tmp_path / "out")) == ["cup/cup.ply", "unsure/blob.npy"]


def namesakes(folder, labels):
    for number, label in enumerate(labels):
        (path := folder / str(number) / "scan.xyz").parent.mkdir(parents=True)
        path.write_text(str(number))
        yield Sortable(path, path.name, label)


def test_sorting_only_adds_files_and_stays_in_its_folder(tmp_path):
    objects = [*namesakes(tmp_path / "in", ["car", "car", "Car", "../out"]), Sortable(tmp_path / "gone.xyz", "", "Car")]
    (tmp_path / "out" / "Car").mkdir(parents=True)
    (tmp_path / "out" / "Car" / "scan.xyz").write_text("mine")
    originals = contents(tmp_path / "in")

    first, second = (sort_into_folders(objects, tmp_path / "out", Monitor()) for _ in range(2))
    assert (first.added, second.added) == (4, 0)
    assert ["gone.xyz" in failure for failure in first.failures] == [True]
    assert contents(tmp_path / "in") == originals
    assert contents(tmp_path / "out") == {
        "Car/scan.xyz": b"mine",
        "Car/scan (2).xyz": b"2",
        "car (2)/scan.xyz": b"0",
        "car (2)/scan (2).xyz": b"1",
        "_out/scan.xyz": b"3",
    }


def test_namesakes_are_each_read_once(tmp_path, monkeypatch):
    reads, digest = [], sort._digest
    monkeypatch.setattr(sort, "_digest", lambda path: reads.append(path) or digest(path))
    assert sort_into_folders(list(namesakes(tmp_path / "in", ["car"] * 50)), tmp_path / "out", Monitor()).added == 50
    assert len(reads) == 50


def test_a_gltf_file_takes_its_buffers_along(tmp_path):
    objects = []
    for name in ("chair", "cup"):
        mesh = pcstudio.read(RESOURCES / "examples" / f"{name}.ply")
        (folder := tmp_path / name).mkdir()
        for file, content in trimesh.exchange.gltf.export_gltf(trimesh.Trimesh(mesh.points, mesh.faces)).items():
            (folder / file).write_bytes(content)
        objects.append(Sortable(folder / "model.gltf", "", "things"))
    assert [sort_into_folders(objects, tmp_path / "out", Monitor()) for _ in range(2)] == [(2, []), (0, [])]
    assert sorted(one.label for one in pcstudio.classify(tmp_path / "out")) == ["chair", "cup"]
