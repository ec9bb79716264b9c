import numpy as np

from pcstudio.inference.context import Context
from pcstudio.inference.handlers import folders  # noqa: F401
from pcstudio.inference.requests import Row, SortIntoFolders, WriteExamples
from pcstudio.inference.source import Source


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_sorting_only_adds_files_and_stays_in_its_folder(tmp_path):
    objects = []
    for number, label in enumerate(["car", "car", "Car", "../out"]):
        (path := tmp_path / "in" / str(number) / "scan.xyz").parent.mkdir(parents=True)
        path.write_text(str(number))
        objects.append(Row("", Source(str(path)), None, path.name, label))
    objects.append(Row("", Source(str(tmp_path / "gone.xyz")), None, "gone.xyz", "Car"))
    (tmp_path / "out" / "Car").mkdir(parents=True)
    (tmp_path / "out" / "Car" / "scan.xyz").write_text("mine")
    originals = contents(tmp_path / "in")

    first, second = (SortIntoFolders(str(tmp_path / "out"), objects).handle(Context()) for _ in range(2))
    assert (first.added, second.added) == (4, 0)
    assert ["gone.xyz" in failure for failure in first.failures] == [True]
    assert contents(tmp_path / "in") == originals
    assert contents(tmp_path / "out") == {
        "Car/scan.xyz": "mine",
        "Car/scan (2).xyz": "2",
        "car (2)/scan.xyz": "0",
        "car (2)/scan (2).xyz": "1",
        "_out/scan.xyz": "3",
    }


def test_examples_stand_along_the_axis_that_training_will_assume(tmp_path):
    np.save(path := tmp_path / "pole.npy", np.random.default_rng(0).normal(size=(200, 3)) * (9, 1, 1))
    for axis in "yz":
        WriteExamples(str(tmp_path), [Row("", Source(str(path)), "x", "pole", axis)], axis).handle(Context())
    assert [np.load(tmp_path / axis / "pole.npy").std(0).argmax() for axis in "yz"] == [1, 2]
