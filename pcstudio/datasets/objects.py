"""A data set's objects, prepared and held in a few arrays."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcstudio.datasets.cache import PointCache
from pcstudio.datasets.duplicates import signatures
from pcstudio.datasets.listing import Item, Listing
from pcstudio.errors import PcstudioError, ShapeError
from pcstudio.geometry.normals import with_file_normals
from pcstudio.geometry.prepare import FEWEST_POINTS, Sampler, prepare
from pcstudio.geometry.rotation import stand_upright
from pcstudio.geometry.sampling import farthest_points
from pcstudio.monitor import Monitor
from pcstudio.settings.base import legible

POINTS = 1024


@dataclass(frozen=True, eq=False)
class Objects:
    """Prepared objects, padded to one width."""

    items: list[Item]
    points: np.ndarray
    """(n, width, 3) float32: centred, in farthest-point order, in metres and z up where those are known."""
    counts: np.ndarray
    """(n,) how many of an object's rows are points; the rest are zero."""
    unreadable: tuple[str, ...] = ()
    normals: np.ndarray | None = None
    """Like `points`, and zero where an object has none; None if none has, or if they were not asked for."""

    def __len__(self) -> int:
        return len(self.items)

    def cloud(self, index: int) -> np.ndarray:
        """One object's points, as a model is given them."""
        return self.points[index, : min(self.counts[index], POINTS)].astype(np.float64)

    def take(self, indices: np.ndarray) -> "Objects":
        """Some of the objects."""
        items, normals = [self.items[i] for i in indices], None if self.normals is None else self.normals[indices]
        return Objects(items, self.points[indices], self.counts[indices], self.unreadable, normals)

    def labels(self, classes: Sequence[str]) -> np.ndarray:
        """Indices into `classes`; -1 for any other label."""
        index = {name: number for number, name in enumerate(classes)}
        return np.array([index.get(item.label, -1) for item in self.items], np.int64)

    @cached_property
    def signatures(self) -> np.ndarray:
        """What recognises each, whatever its name, pose and units."""
        return signatures(self.points[:, :POINTS], np.minimum(self.counts, POINTS))

    def digest(self) -> str:
        """Changes when an object or a label does, but not with the rounding of another machine."""
        described = [(item.key, item.label) for item in self.items], self.counts.clip(max=POINTS).tolist()
        return hashlib.sha256(ascii(described).encode()).hexdigest()


def load_objects(
    listing: Listing,
    splits: Sequence[str],
    monitor: Monitor | None = None,
    sampler: Sampler = farthest_points,
    width: int = POINTS,
    normals: bool = False,
) -> Objects:
    """The objects of some splits. One that cannot be read is left out, and its message kept."""
    wanted = [item for item in listing.items if item.split in splits]
    # The points and then, if asked for, their normals.
    vectors = np.zeros((1 + normals, len(wanted), width, 3), np.float32)
    upright = np.eye(3) if listing.up is None else stand_upright(listing.up)
    items: list[Item] = []
    counts, unreadable = [], []

    def prepared(item: Item) -> np.ndarray:
        shape = prepare(source := listing.read(item), width, sampler)
        if normals:
            shape = with_file_normals(shape, source)
        if listing.up_is_guessed and shape.up:
            shape = shape.turned(upright.T @ stand_upright(shape.up))
        return _side_by_side(shape.points * shape.scale, shape.normals)

    name = f"{listing.path}|{'+'.join(splits)}|{width}|{listing.units}|{listing.up_is_guessed and listing.up}"
    with PointCache(name + "|normals" * normals, listing.partial) as cache:
        for item in (monitor or Monitor()).track("Reading objects", wanted):
            try:
                cloud = _stored(listing, item, width) if listing.spread else cache.get(item, prepared)
            except PcstudioError as error:
                if item.row is not None and not isinstance(error, ShapeError):
                    raise  # The whole file is at fault, and with it a good part of the data set.
                message = legible(str(error))
                unreadable.append(message if item.name in message else message.replace(item.path.name, item.name, 1))
                continue
            for array, part in zip(vectors, np.hsplit(cloud, cloud.shape[1] // 3), strict=False):
                array[len(items), : len(cloud)] = part @ upright.T
            items.append(item)
            counts.append(len(cloud))
    found = vectors[1, : len(items)] if vectors[1:].any() else None
    return Objects(items, vectors[0, : len(items)], np.array(counts, np.int64), tuple(unreadable), found)


def _stored(listing: Listing, item: Item, width: int) -> np.ndarray:
    cloud = listing.read(item)
    points = cloud.points[:width]
    if len(points) < FEWEST_POINTS or (points[0] == points[1]).all():
        raise ShapeError(f"{item.name} has too few distinct points to classify")
    normals = None if cloud.normals is None else cloud.normals[:width]
    return _side_by_side(points - np.ones(len(points)) @ points / len(points), normals)


def _side_by_side(points: np.ndarray, normals: np.ndarray | None) -> np.ndarray:
    return points if normals is None else np.hstack([points, normals])
