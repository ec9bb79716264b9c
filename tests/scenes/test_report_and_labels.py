import csv
import re
from html.parser import HTMLParser

import numpy as np
import pytest

import pcstudio
from pcstudio.datasets.layouts import list_dataset
from pcstudio.errors import ReadError
from pcstudio.formats.labels import marked_objects
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.scenes.report import Listed, ReportedScene, report
from synthetic import fixed_scenes

HOSTILE = '<img src=x onerror="a">&'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def blobs(**fields):
    """Four balls of 50, 60, 70 and 80 points, each with its own value of every field."""
    sizes = [50, 60, 70, 80]
    points = np.random.default_rng(0).normal(0, 0.1, (260, 3)) + np.repeat(np.arange(4), sizes)[:, None] * 5
    return Cloud(points, fields={name: np.repeat(values, sizes) for name, values in fields.items()})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"instance": [0, 1, 2, 3], "label": [1, 5, 5, 0]}, {80: "", 70: "label 5", 60: "label 5"}),
        ({"scalar_Instance": [0.0, -1, -1, 7]}, {80: "", 50: ""}),
        ({"treeID": [np.nan, 1.79e308, 4, 9], "classification": [2, 2, 5, 1]}, {80: "", 70: "tree"}),
        ({"instance": [1, 1, 2, 2], "class": ["car", "van", "car", "Ground"]}, {70: "car", 60: "van", 50: "car"}),
        ({"label": ["a", "a", "", "b"]}, {80: "b", 60: "a", 50: "a"}),
    ],
)
def test_fields_mark_objects_as_programs_write_them(fields, expected):
    found = marked_objects(blobs(**fields))
    assert [one.label for one in found] == list(expected.values())
    assert [len(one.indices) for one in found] == pytest.approx(list(expected), abs=0 if len(fields) > 1 else 3)


@pytest.mark.parametrize("fields", [{"classification": [2, 5, 5, 6]}, {"instance": [0] * 4}, {"label": [0.5] * 4}])
def test_fields_that_mark_no_objects_are_refused(fields):
    with pytest.raises(ReadError, match=r"no field|no object|fractions"):
        marked_objects(blobs(**fields))


def test_a_labelled_room_comes_back_from_its_exports_and_its_report_keeps_text_as_text(tmp_path):
    room = fixed_scenes.dining_room()
    names = np.array(["floor", HOSTILE, *room.kinds[1:]])
    fields = {"instance": room.instances, "label": names[room.instances]}
    write_ply(path := tmp_path / "a&b.ply", Cloud(room.points, fields=fields))
    first = pcstudio.split(path, use_labels=True)
    assert sorted(one.label for one in first.objects) == sorted(names[1:])
    first.save(tmp_path / "out", tmp_path / "labelled.laz")

    listing = list_dataset(tmp_path / "labelled.laz")
    assert [item.label for item in listing.items] == [one.label for one in first.objects]
    assert [len(listing.read(item).points) for item in listing.items] == [len(one.indices) for one in first.objects]
    model = pcstudio.teach(tmp_path / "labelled.laz", model="indoor", keep_classes=True)
    assert pcstudio.split(path, model).counts[HOSTILE] >= 1

    page = Page((tmp_path / "out" / "report.html").read_text("utf-8"))
    assert "Inventory of a&b" in page.texts and "img" not in page.tags
    assert page.tags.count("polygon") == len(first.objects)
    with (tmp_path / "out" / "counts.csv").open(encoding="utf-8-sig") as file:
        assert all(page.texts[page.texts.index(row["class"]) + 1] == row["objects"] for row in csv.DictReader(file))


def test_a_report_of_many_objects_classes_and_scenes_stays_short():
    objects = [Listed(number, f"kind {number % 100}", False, (1, 1, 1), "m") for number in range(200)]
    text = report([ReportedScene(f"tile {number}", "", objects, []) for number in range(100)], {})
    assert len(text) < 20_000 and re.search(
        "20,000 objects in 100 classes.*70 more classes.*76 more scenes", text, re.S
    )
