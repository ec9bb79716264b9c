"""Naming and splitting real rooms.

    python -m benchmarks.rooms ROOMS_FOLDER

The folder holds ScanNet scans as PLY, in metres with z up, with each point's `instance` and NYU40 `label`.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import pcstudio
from benchmarks.scene_scoring import overlap_table
from pcstudio.geometry.cloud import Cloud
from pcstudio.models.model import Model
from pcstudio.scenes import looks_like_scene
from synthetic.solids import turned

NYU40 = {3: "cabinet", 4: "bed", 5: "chair", 6: "sofa", 7: "table", 8: "door", 10: "shelf", 14: "desk", 15: "shelf"}
NYU40 |= {16: "curtain", 17: "cabinet", 24: "refrigerator", 25: "monitor", 28: "curtain", 32: "night_stand"}
NYU40 |= {33: "toilet", 34: "sink", 35: "lamp", 36: "bathtub"}
STRUCTURE = {1: "wall", 2: "floor", 22: "ceiling"}
FURNITURE = {"bed", "cabinet", "chair", "desk", "night_stand", "refrigerator", "shelf", "sofa", "table", "toilet"}
LEAST_POINTS = 128
HEADINGS = (0.7, 1.9, 3.3, 4.4, 5.6)
"""In radians. A turned room is thinned on another grid, and so cut into other patches."""


def true_objects(room: Cloud) -> dict[int, str]:
    """The class of each instance that is large enough, and of a class in NYU40."""
    instances, labels = room.fields["instance"], room.fields["label"]
    large = [number for number in np.flatnonzero(np.bincount(instances) >= LEAST_POINTS) if number]
    named = {number: NYU40.get(np.bincount(labels[instances == number]).argmax()) for number in large}
    return {int(number): name for number, name in named.items() if name}


def cut_out_scores(rooms: list[Cloud], model: Model) -> Iterator[tuple[str, float]]:
    """Each object is given on its own, as bare points."""
    truths = [(room, number, name) for room in rooms for number, name in true_objects(room).items()]
    predictions = model.predict([room.points[room.fields["instance"] == number] for room, number, _ in truths])
    right = np.array([one.label == name for one, (*_, name) in zip(predictions, truths, strict=True)])
    sure = np.array([not one.unsure for one in predictions])
    yield f"named right, of {len(right)} cut-out objects", right.mean()
    yield "of those answers, sure", sure.mean()
    yield "of the sure answers, right", right[sure].mean()


def split_scores(rooms: list[Cloud]) -> Iterator[tuple[str, float]]:
    """A piece of furniture is found if a row overlaps it by half, and right if that row also names it."""
    found, rows, structure = [], [], np.zeros((2, len(STRUCTURE)))
    for room in rooms:
        result, truth = pcstudio.split(room), true_objects(room)
        table = overlap_table(room.fields["instance"], result.instances)[:, 1:] >= 0.5
        found += [table[number].any() for number, name in truth.items() if name in FURNITURE]
        for one in result.objects:
            if one.label in FURNITURE:
                right = any(table[number, one.number - 1] and name == one.label for number, name in truth.items())
                rows.append((right, not one.unsure))
        labels, classes = room.fields["label"], result.classes
        for column, (label, name) in enumerate(STRUCTURE.items()):
            true, said = labels == label, (classes == result.class_ids.get(name)) & (labels > 0)
            structure[:, column] += (true & said).sum(), (true | said).sum()
    right, sure = np.array(rows).T
    yield f"found, of {len(found)} pieces of furniture", np.mean(found)
    yield "found and named", right.sum() / len(found)
    yield f"right, of {len(rows)} furniture rows", right.mean()
    yield f"right, of the {sure.sum()} sure furniture rows", right[sure].mean()
    yield from zip((f"IoU of the {name}" for name in STRUCTURE.values()), structure[0] / structure[1], strict=True)
    yield f"marked as a scene, of {len(rooms)} scans", np.mean([looks_like_scene(room) for room in rooms])


if __name__ == "__main__":
    scans = [pcstudio.read(path) for path in sorted(Path(sys.argv[1]).glob("*.ply"))]
    turns = [replace(scan, points=turned(scan.points, heading)) for scan in scans for heading in HEADINGS]
    for title, scores in {
        "Cut out": cut_out_scores(scans, pcstudio.load_model("indoor")),
        "Split as stored": split_scores(scans),
        f"Split at {len(HEADINGS)} other headings": split_scores(turns),
    }.items():
        print(title, *(f"{share:6.1%}  {what}" for what, share in scores), sep="\n", flush=True)
