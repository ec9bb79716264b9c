"""A scene with its named objects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pcstudio.errors import UsageError
from pcstudio.formats.output import safe_name
from pcstudio.geometry.units import METRES
from pcstudio.scenes.class_ids import CLASS_IDS, class_ids
from pcstudio.scenes.outdoors.analysis import OutdoorAnalysis
from pcstudio.scenes.outdoors.classes import CLASS_COVERS, COVER_NAMES, asprs_codes
from pcstudio.scenes.scene import Scene
from pcstudio.scenes.split import SceneAnalysis
from pcstudio.settings.names import NOT_AN_OBJECT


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
        """Of its export."""
        return safe_name(f"{self.number:03}_{self.label or 'object'}") + ".ply"


@dataclass(frozen=True)
class SplitScene:
    """A scene and its objects, ready to be written."""

    path: Path
    """The file that the scene was read from."""
    scene: Scene
    analysis: SceneAnalysis
    objects: Sequence[SceneObject]
    name: str = ""
    """Tells it from the other scenes of an inventory, where its file's name does not."""

    def __post_init__(self) -> None:
        """What is surely not an object is left out; the others keep their numbers."""
        object.__setattr__(self, "objects", [one for one in self.objects if one.unsure or one.label != NOT_AN_OBJECT])

    @property
    def up(self) -> np.ndarray:
        """A unit vector, as given or as found."""
        return self.analysis.up

    @property
    def unit(self) -> str:
        """Of the scene's lengths: metres if the file or the user states a unit, else the one that a room shows."""
        found = (name for name, length in METRES.items() if length == self.analysis.layout.metres)
        return self.scene.measured.unit or next(found, "unknown")

    @property
    def outdoors(self) -> bool:
        """Whether it was read as a tile, a wood or a street."""
        return isinstance(self.analysis, OutdoorAnalysis)

    def storey_of(self, one: SceneObject) -> int:
        """From 1, the lowest."""
        return self.analysis.storey_of(one.indices)

    def counts(self) -> dict[str, int]:
        """The number of objects of each class, the commonest first."""
        return dict(Counter(sorted(one.label for one in self.objects)).most_common())

    def class_ids(self) -> dict[str, int]:
        """Of the classes that can occur, in order."""
        structure = [name for name in ("floor", "wall", "ceiling", "other") if self.analysis.is_room]
        structure += [*COVER_NAMES, "shrub"] * self.outdoors
        return class_ids([*structure, *(one.label for one in self.objects)])

    def instances(self) -> np.ndarray:
        """The number of each surface point's object, or 0."""
        return self.per_object([one.number for one in self.objects], np.zeros(len(self.scene.points), np.int32))

    def classes(self) -> np.ndarray:
        """Each surface point's class id. In a room and outdoors every point has one."""
        ids, unnamed = self.class_ids(), CLASS_IDS["other"] * (self.analysis.is_room or self.outdoors)
        return self.per_object([ids.get(one.label, unnamed) for one in self.objects], self.analysis.structure())

    def asprs_codes(self, replacing: bool) -> np.ndarray | None:
        """Outdoors, each surface point's code; but 0 where the file has one above 1, unless `replacing` those."""
        if not isinstance(self.analysis, OutdoorAnalysis):
            return None
        covers = self.analysis.covers.copy()
        for one in self.objects:
            if one.label in CLASS_COVERS:
                covers[one.indices] = CLASS_COVERS[one.label]
        codes, fields = asprs_codes(covers, self.analysis.layout.heights), self.scene.surface.fields
        if not replacing and "classification" in fields and fields["classification"].dtype.kind in "iuf":
            codes[fields["classification"] > 1] = 0
        return codes

    def per_object(self, values: Sequence[int], elsewhere: np.ndarray) -> np.ndarray:
        """Writes each object's value over its points in `elsewhere`."""
        for one, value in zip(self.objects, values, strict=True):
            elsewhere[one.indices] = value
        return elsewhere


def spare(scene: Path, path: Path) -> None:
    """Raises UsageError if writing to `path` would replace the scene's own file."""
    if path.exists() and scene.exists() and path.samefile(scene):
        raise UsageError(f"{path.name} is the scene itself, which is never changed; choose another name")
