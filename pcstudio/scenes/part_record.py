"""Which of a scene's points make one object, as the workspace keeps it."""

import hashlib
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.limits import library_errors
from pcstudio.formats.output import atomic_write
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.place import Place
from pcstudio.scenes.scene import Scene

VERSION = 2
"""Version 1 held no place."""


def save_part(folder: Path, scene: Scene, indices: np.ndarray, up: np.ndarray, place: Place | None = None) -> Path:
    """Named by its content, so that a file never changes and the same object keeps its label when found again."""
    indices, mark = np.sort(indices).astype(np.uint32), scene.mark
    name = hashlib.blake2b(mark.tobytes() + up.round(3).tobytes() + indices.tobytes(), digest_size=12).hexdigest()
    known = [place.metres, place.lift, place.whole, *place.votes] if place else []
    with atomic_write(path := folder / f"{name}.npz") as draft:
        np.savez(draft, version=VERSION, scene=mark, indices=indices, place=known)
    return path


def load_part(path: Path, scene: Scene) -> Cloud:
    """The part as a model reads it: in lengths, and with its place in the room."""
    indices, place = read_placed_part(path, scene)
    return scene.part(indices, in_lengths=True, place=place)


def read_part(path: Path, scene: Scene) -> np.ndarray:
    """The indices of the part's points. Raises ReadError if the record is lost or the scene has changed."""
    return read_placed_part(path, scene)[0]


def read_placed_part(path: Path, scene: Scene) -> tuple[np.ndarray, Place | None]:
    """The same, with its place in the scene."""
    try:
        with library_errors("an object of a scene"), np.load(path) as stored:
            version, mark, indices = int(stored["version"]), stored["scene"], stored["indices"]
            known = stored["place"].tolist() if "place" in stored else []
    except (ReadError, OSError):
        raise ReadError("The record of this object is lost or damaged. Split its scene again.") from None
    if version > VERSION:
        raise ReadError("This object was saved by another version of pcstudio. Split its scene again.")
    if np.array_equal(mark, scene.mark):
        return indices, Place(known[0], known[1], known[2], tuple(known[3:])) if known else None
    # Up to 0.2.0, a scene's points included those that its file marks as invalid.
    valid = scene.original.valid
    if valid is not None and np.array_equal(mark, Scene(scene.original.with_invalid()).mark):
        return (np.cumsum(valid) - 1)[indices[valid[indices]]].astype(np.uint32), None
    raise ReadError(f"{scene.original.name} has changed since it was split. Split it again.")
