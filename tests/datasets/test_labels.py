from pathlib import Path

import pytest

from pcstudio.datasets.labels import label_by_folder


@pytest.mark.parametrize(
    "expected",
    [
        {"bus/day1/a.ply": "bus", "bus/day2/a.ply": "bus", "car/a.ply": "car"},
        {"bus/train/a.ply": "bus", "bus/test/a.ply": "bus", "train/train/a.ply": "train"},
        {"train/bus/a.ply": "bus", "test/bus/a.ply": "bus", "test/car/a.ply": "car"},
        {"a.ply": "", "b.ply": "", "c.ply": "", "bus/a.ply": "bus", "car/a.ply": "car"},
        {"a.ply": "", "b.ply": ""},
        {"unpacked/bus/a.ply": "bus", "unpacked/car/a.ply": "car"},
    ],
)
def test_a_files_class_is_its_first_folder(expected, tmp_path):
    items, notes = label_by_folder(tmp_path / name for name in expected)
    assert ([item.label for item in items], notes) == (list(expected.values()), [])


def test_a_set_of_nothing_but_test_objects_says_so():
    assert {item.split for item in label_by_folder(map(Path, ["/d/test/bus/a.ply", "/d/test/car/a.ply"]))[0]} == {
        "test"
    }


def test_folders_that_differ_in_case_are_one_class_and_that_is_said():
    items, notes = label_by_folder(map(Path, ["Car/c.ply", "car/a.ply", "car/b.ply", "bus/a.ply"]))
    assert [item.label for item in items] == ["car", "car", "car", "bus"]
    assert notes == ["car and Car are taken as one class, car"]
