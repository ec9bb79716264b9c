from collections import Counter
from dataclasses import replace

from pcstudio.datasets.layouts import list_dataset
from pcstudio.datasets.objects import load_objects
from pcstudio.datasets.subset import subset
from tests.datasets.toy import toy_folder


def test_a_larger_draw_holds_a_smaller_whatever_the_other_classes(tmp_path):
    listing = list_dataset(toy_folder(tmp_path))
    few, more = subset(listing, ["rod"], 3), subset(listing, [], 4)
    assert Counter((item.split, item.label) for item in few.items) == {("train", "rod"): 3, ("test", "rod"): 2}
    assert set(few.items) < set(more.items) and "1 of its 3 classes" in few.notes[0]
    assert subset(listing, listing.classes, 99) is listing


def test_reading_a_part_keeps_the_rest_in_the_cache(tmp_path):
    original, read = list_dataset(toy_folder(tmp_path)), []
    listing = replace(original, read=lambda item: read.append(item) or original.read(item))
    for classes in (["rod"], ["ball"], ["ball", "rod"]):
        load_objects(subset(listing, classes, None), ["test"])
    assert len(read) == 4
