"""The tables of one split scene or several: a row an object, and a row a class."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.formats.output import named_write_errors
from pcstudio.formats.table import write_csv
from pcstudio.scenes.boxes import upright_box
from pcstudio.scenes.split_scene import SplitScene, spare

COLUMNS = ["object", "class", "class_id", "confidence", "unsure", "points"]
COLUMNS += ["x", "y", "z", "length", "width", "height", "heading", "unit", "storey", "scene"]


class Inventory:
    """The objects of any number of scenes. It keeps none of their points."""

    def __init__(self, *scenes: SplitScene) -> None:
        self._rows: list[list[Any]] = []
        self._sources: list[Path] = []
        for whole in scenes:
            self.add(whole)

    def add(self, whole: SplitScene) -> None:
        """Measures the scene's objects."""
        self._rows += _rows(whole)
        self._sources.append(whole.path)

    def write(self, path: Path) -> None:
        """A row an object: its class, its place in the file's coordinates, and its size."""
        self._write(path, COLUMNS, self._rows)

    def write_counts(self, path: Path) -> None:
        """How many objects each class has, the commonest first, and how many of them are unsure."""
        counts = Counter(sorted((row[1], row[2]) for row in self._rows))
        unsure = Counter(row[1] for row in self._rows if row[4] == "yes")
        rows = [[name, number, count, unsure[name]] for (name, number), count in counts.most_common()]
        self._write(path, ["class", "class_id", "objects", "unsure"], rows)

    def _write(self, path: Path, columns: list[str], rows: list[list[Any]]) -> None:
        for source in self._sources:
            spare(source, path)
        with named_write_errors(path):
            write_csv(path, columns, rows)


def _rows(whole: SplitScene) -> list[list[Any]]:
    if not whole.objects:
        return []
    scene, ids = whole.scene, whole.class_ids()
    boxes = [upright_box(scene.points[one.indices], whole.up) for one in whole.objects]
    centres = np.array([box.centre for box in boxes])
    # About a hundredth of a usual object: centimetres in a room, and millimetres on a tabletop.
    step = 10 ** np.floor(np.log10(np.median([box.size.max() for box in boxes]) / 40 + 1e-300))
    moved = scene.in_file_coordinates(centres[0] + np.vstack([np.zeros(3), step * np.eye(3)]))
    steps = np.abs(moved[1:] - moved[0]).max(0)
    rows: list[list[Any]] = []
    for one, box, centre in zip(whole.objects, boxes, scene.in_file_coordinates(centres), strict=True):
        confidence = "" if one.confidence is None else f"{one.confidence:.3f}"
        answer = [one.label, ids.get(one.label, 0), confidence, "yes" if one.unsure else "no"]
        measures = [*map(_rounded, centre, steps), *(_rounded(side, step) for side in box.size)]
        where = [round(box.heading) % 180, whole.unit, whole.storey_of(one), whole.name or whole.path.stem]
        rows.append([one.number, *answer, len(one.indices), *measures, *where])
    return rows


def _rounded(value: float, step: float) -> str:
    return f"{value:z.{int(np.clip(np.round(-np.log10(step + 1e-300)), 0, 12))}f}"
