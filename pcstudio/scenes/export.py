"""Exports of a split scene: a file an object, the inventory, and the whole scene with a class for each point."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pcstudio.errors import UsageError
from pcstudio.formats.crs import wkt_of
from pcstudio.formats.output import all_or_nothing, atomic_write, named_write_errors, safe_name
from pcstudio.formats.ply import write_ply
from pcstudio.formats.table import write_csv
from pcstudio.scenes.boxes import upright_box
from pcstudio.scenes.scene import Scene

INSTANCES, INVENTORY = "instances.npy", "inventory.csv"
LAS_SUFFIXES = (".las", ".laz")
COLUMNS = ["object", "class", "class_id", "confidence", "unsure", "points"]
COLUMNS += ["x", "y", "z", "length", "width", "height", "heading"]


@dataclass(frozen=True)
class SceneObject:
    """One object of a scene, with the class that it was given."""

    number: int
    indices: np.ndarray
    """Into the scene's surface."""
    label: str = ""
    confidence: float | None = None
    """None where no model gave the class."""
    unsure: bool = False

    @property
    def file_name(self) -> str:
        return safe_name(f"{self.number:03}_{self.label or 'object'}") + ".ply"


@dataclass(frozen=True)
class SplitScene:
    """A scene and its objects, ready to be written."""

    path: Path
    """The file that the scene was read from."""
    scene: Scene
    up: np.ndarray
    objects: Sequence[SceneObject]

    def class_ids(self) -> dict[str, int]:
        """From 1, in alphabetical order."""
        return {name: number for number, name in enumerate(sorted({one.label for one in self.objects} - {""}), 1)}

    def instances(self) -> np.ndarray:
        numbers = np.zeros(len(self.scene.points), np.int32)
        for one in self.objects:
            numbers[one.indices] = one.number
        return numbers

    def save(self, folder: Path, labelled: Path | None = None) -> None:
        """Writes the objects and, if it is named, the labelled scene: every file or, after a failure, none."""
        with all_or_nothing([*self._files_in(folder), labelled or folder]):
            self.write_objects(folder)
            if labelled:
                self.write_labelled(labelled)

    def write_objects(self, folder: Path) -> None:
        """A file an object, the inventory and instances.npy. None is left if one exists already or fails."""
        check_folder(folder, [one.file_name for one in self.objects])
        with all_or_nothing(self._files_in(folder)):
            for one in self.objects:
                with named_write_errors(path := folder / one.file_name):
                    write_ply(path, self.scene.part(one.indices, in_lengths=False))
            self.write_inventory(folder / INVENTORY)
            with named_write_errors(folder / INSTANCES), atomic_write(folder / INSTANCES) as draft:
                np.save(draft, self.scene.per_record(self.instances()))

    def write_inventory(self, path: Path) -> None:
        """A row an object: its place in the file's coordinates, and its size in metres if the unit is known."""
        self._spare_the_scene(path)
        boxes = [upright_box(self.scene.points[one.indices], self.up) for one in self.objects]
        centres = self.scene.in_file_coordinates(np.reshape([box.centre for box in boxes], (-1, 3)))
        ids, rows = self.class_ids(), []
        for one, box, centre in zip(self.objects, boxes, centres, strict=True):
            confidence = "" if one.confidence is None else f"{one.confidence:.4f}"
            answer = [one.label, ids.get(one.label, 0), confidence, "yes" if one.unsure else "no"]
            measures = [*(f"{value:.11g}" for value in centre), *(f"{side:.5g}" for side in box.size)]
            rows.append([one.number, *answer, len(one.indices), *measures, f"{box.heading:.1f}"])
        with named_write_errors(path):
            write_csv(path, COLUMNS, rows)

    def write_labelled(self, path: Path) -> None:
        """Every finite point of the file in its order, with all its fields, `object_id` and `class_id`."""
        from pcstudio.formats import scene_las

        check_labelled_suffix(path)
        self._spare_the_scene(path)
        ids, objects = self.class_ids(), self.scene.per_point(self.instances())
        classes = np.zeros(max((one.number for one in self.objects), default=0) + 1, np.uint16)
        classes[[one.number for one in self.objects]] = [ids.get(one.label, 0) for one in self.objects]
        added = {"object_id": objects, "class_id": classes[objects]}
        legend = [f"class_id {number} {name}" for name, number in ids.items()]
        cloud = self.scene.original
        with named_write_errors(path):
            if path.suffix.lower() not in LAS_SUFFIXES:
                write_ply(path, cloud.with_invalid(), added, legend)
            elif self.path.suffix.lower() in LAS_SUFFIXES:
                scene_las.write_copy(self.path, path, added, legend, wkt_of(cloud))
            else:
                scene_las.write_new(cloud, path, added, legend)

    def _files_in(self, folder: Path) -> list[Path]:
        return [folder / name for name in (*(one.file_name for one in self.objects), INVENTORY, INSTANCES)]

    def _spare_the_scene(self, path: Path) -> None:
        if path.exists() and path.samefile(self.path):
            raise UsageError(f"{path.name} is the scene itself, which is never changed; choose another name")


def check_folder(folder: Path, names: Sequence[str] = ()) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; name a folder for the objects")
    for name in (INSTANCES, INVENTORY, *names):
        if (folder / name).exists():
            raise UsageError(f"{folder} already holds {name}, which would be overwritten; choose another folder")


def check_labelled_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".ply", *LAS_SUFFIXES):
        raise UsageError(f"{path.name} must end in .las, .laz or .ply")
