"""What a data set holds, known before any object is read."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.settings.names import SignedAxis, Unit

SplitName = Literal["train", "validation", "test"]
SPLIT_WORDS: dict[str, SplitName] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
MODELNET_TERMS = "ModelNet, Wu et al. 2015. For academic research."


class Item(NamedTuple):
    """One object of a data set."""

    split: SplitName
    name: str
    """Unique within its split."""
    label: str
    """Empty in a data set without labels."""
    path: Path
    row: int | None = None
    """Its place in a file of many objects."""

    @property
    def key(self) -> str:
        return f"{self.split}/{self.name}"


@dataclass(frozen=True, eq=False)
class Listing:
    """A data set's objects, and how to read one."""

    path: Path
    name: str
    layout: str
    items: list[Item]
    read: Callable[[Item], Cloud]
    up: SignedAxis | None = "z"
    up_is_guessed: bool = False
    """A file that states its own axis is then believed."""
    units: Unit | None = None
    """Of the files that state none."""
    terms: str = ""
    spread: bool = False
    """The points are stored in farthest-point order, so the first of them need no preparation."""
    ignored: tuple[str, ...] = ()
    """Why each file that looks like an object is not among the items."""
    notes: tuple[str, ...] = ()
    """What else the user should know of how it was read."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """The class here of a name that a model may know it by."""
    partial: bool = False
    """Some of the data set's objects were left out on request."""

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted({item.label for item in self.items} - {""}))


def plain_class(name: str) -> str:
    """A class's name without its case, and with spaces, hyphens and underscores alike."""
    return re.sub(r"[\s_-]+", " ", name).casefold()


def finite_cloud(rows: np.ndarray, name: str) -> Cloud:
    """From rows that may be padded with NaN. The next three columns are normals if they have unit length."""
    finite = np.isfinite(rows[:, :3])
    rows = rows if finite.all() else rows[finite.all(1)]
    normals = None
    if rows.shape[1] >= 6 and len(rows):
        unit = np.abs(np.linalg.norm(columns := rows[:, 3:6].astype(np.float32), axis=1) - 1) < 0.02
        normals = np.where(unit[:, None], columns, 0) if unit.mean() > 0.9 else None
    return Cloud(np.asarray(rows[:, :3], np.float64), normals=normals, name=name)
