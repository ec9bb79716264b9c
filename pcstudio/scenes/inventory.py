"""The tables of one split scene or several: a row an object, and a row a class."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from pcstudio.formats.output import atomic_write, named_write_errors
from pcstudio.formats.table import write_csv
from pcstudio.scenes.boxes import Box, upright_box
from pcstudio.scenes.plan import Plan, plans_of
from pcstudio.scenes.report import Listed, ReportedScene, report
from pcstudio.scenes.split_scene import SplitScene, spare
from pcstudio.settings.base import StoredPath, legible

COLUMNS = ["object", "class", "class_id", "confidence", "unsure", "points"]
COLUMNS += ["x", "y", "z", "length", "width", "height", "heading", "unit", "storey", "scene"]


NUMBERS: dict[str, type] = dict.fromkeys(("object", "class_id", "points", "heading", "storey"), int)
NUMBERS |= dict.fromkeys(("confidence", "x", "y", "z", "length", "width", "height"), float)


class Measured(BaseModel):
    """One scene's part of an inventory. It holds none of the points, and can be stored."""

    source: StoredPath
    rows: list[list[int | str]]
    footprints: list[str] = []
    """Outdoors, each object's outline in the file's coordinates, as WKB in hexadecimal."""
    wkt: str = ""
    crs: str = ""
    plans: list[Plan] = []

    @classmethod
    def of(cls, whole: SplitScene) -> "Measured":
        """Measures the scene's objects."""
        measured = cls(source=str(whole.path), rows=_rows(whole), crs=whole.scene.original.crs, plans=plans_of(whole))
        if not whole.outdoors or whole.up[2] < 1:
            return measured
        from pcstudio.scenes.footprints import footprint

        points = whole.scene.surface.points
        outlines = [
            footprint(points.take(one.indices, 0)[:, :2], one.label in ("building", "fence")).wkb_hex
            for one in whole.objects
        ]
        return measured.model_copy(update={"footprints": outlines, "wkt": whole.scene.original.wkt})


class Inventory:
    """The objects of any number of scenes."""

    def __init__(self, *scenes: SplitScene | Measured) -> None:
        self._scenes: list[Measured] = []
        for whole in scenes:
            self.add(whole)

    @property
    def has_footprints(self) -> bool:
        """Whether `write_footprints` has anything to write."""
        return any(scene.footprints for scene in self._scenes)

    @property
    def _rows(self) -> list[list[Any]]:
        return [row for scene in self._scenes for row in scene.rows]

    def add(self, whole: SplitScene | Measured) -> None:
        """Measures the scene's objects, unless they have been."""
        self._scenes.append(whole if isinstance(whole, Measured) else Measured.of(whole))

    def write_footprints(self, path: Path) -> None:
        """The outdoor objects' rows as a GeoPackage, with a layer for each coordinate system."""
        from pcstudio.formats.geopackage import Layer, write_geopackage

        layers = []
        for wkt in dict.fromkeys(scene.wkt for scene in self._scenes if scene.footprints):
            scenes = [scene for scene in self._scenes if scene.footprints and scene.wkt == wkt]
            columns = zip(COLUMNS, zip(*(row for scene in scenes for row in scene.rows), strict=True), strict=True)
            polygons = [bytes.fromhex(outline) for scene in scenes for outline in scene.footprints]
            layers.append(Layer(polygons, {name: _typed(name, cells) for name, cells in columns}, wkt))
        with named_write_errors(path):
            write_geopackage(path, "objects", layers)

    def write(self, path: Path) -> None:
        """A row an object: its class, its place in the file's coordinates, and its size."""
        self._write(path, COLUMNS, self._rows)

    def write_counts(self, path: Path) -> None:
        """How many objects each class has, the commonest first, and how many of them are unsure."""
        counts = Counter(sorted((row[1], row[2]) for row in self._rows))
        unsure = Counter(row[1] for row in self._rows if row[4] == "yes")
        rows = [[name, number, count, unsure[name]] for (name, number), count in counts.most_common()]
        self._write(path, ["class", "class_id", "objects", "unsure"], rows)

    def write_report(self, path: Path, colors: Mapping[str, str] | None = None) -> None:
        """One HTML page with a plan view and the counts. `colors` holds "#rrggbb" for any of the classes."""
        scenes = []
        for scene in self._scenes:
            spare(Path(scene.source), path)
            rows = [dict[str, Any](zip(COLUMNS, row, strict=True)) for row in scene.rows]
            name = rows[0]["scene"] if rows else legible(Path(scene.source).stem)
            scenes.append(ReportedScene(name or "a scene", scene.crs, list(map(_listed, rows)), scene.plans))
        with named_write_errors(path), atomic_write(path) as draft:
            draft.write_text(report(scenes, colors or {}), "utf-8", "replace")

    def _write(self, path: Path, columns: list[str], rows: list[list[Any]]) -> None:
        for scene in self._scenes:
            spare(Path(scene.source), path)
        with named_write_errors(path):
            write_csv(path, columns, rows)


def _rows(whole: SplitScene) -> list[list[Any]]:
    if not whole.objects:
        return []
    scene, ids = whole.scene, whole.class_ids()
    boxes = [_box(whole, one.indices) for one in whole.objects]
    centres = np.array([box.centre for box in boxes])
    # About a hundredth of a usual object: centimetres in a room, and millimetres on a tabletop.
    step = 10 ** np.floor(np.log10(np.median([box.size.max() for box in boxes]) / 40 + 1e-300))
    moved = scene.in_file_coordinates(centres[0] + np.vstack([np.zeros(3), step * np.eye(3)]))
    decimals = [*map(_decimals, np.abs(moved[1:] - moved[0]).max(0)), *[_decimals(step)] * 3]
    rows: list[list[Any]] = []
    for one, box, centre in zip(whole.objects, boxes, scene.in_file_coordinates(centres), strict=True):
        confidence = "" if one.confidence is None else f"{one.confidence:.3f}"
        answer = [one.label, ids.get(one.label, 0), confidence, "yes" if one.unsure else "no"]
        measures = [f"{value:z.{places}f}" for value, places in zip([*centre, *box.size], decimals, strict=True)]
        where = [round(box.heading) % 180, whole.unit, whole.storey_of(one), legible(whole.name or whole.path.stem)]
        rows.append([one.number, *answer, len(one.indices), *measures, *where])
    return rows


def _listed(row: dict[str, Any]) -> Listed:
    size = tuple(float(row[side]) for side in ("length", "width", "height"))
    return Listed(row["object"], row["class"], row["unsure"] == "yes", size, row["unit"])


def _box(whole: SplitScene, indices: np.ndarray) -> Box:
    """Outdoors it reaches down to the ground, since a scan from the air shows little but tops."""
    box = upright_box(whole.scene.points.take(indices, 0), whole.up)
    if not whole.outdoors:
        return box
    height = float(whole.analysis.layout.heights[indices].max())
    return Box(box.centre + whole.up * (box.size[2] - height) / 2, np.r_[box.size[:2], height], box.heading)


def _typed(column: str, cells: Sequence[Any]) -> np.ndarray:
    kind = NUMBERS.get(column)
    return np.array([kind("nan" if cell == "" else cell) for cell in cells]) if kind else np.array(cells, object)


def _decimals(step: float) -> int:
    return int(np.clip(np.round(-np.log10(step + 1e-300)), 0, 12))
