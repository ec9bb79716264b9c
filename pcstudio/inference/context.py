"""What a handler works with: models, clouds and shapes, each loaded once and kept within a memory budget."""

import json
import threading
import traceback
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pcstudio.errors import PcstudioError, ReadError, is_out_of_memory
from pcstudio.formats import read
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import Up
from pcstudio.inference.replies import Direction
from pcstudio.inference.requests import MOST_CHECKED_ROOMS
from pcstudio.inference.source import Source, stamp_of
from pcstudio.models.card import model_stamp
from pcstudio.models.memory import release_freed_memory
from pcstudio.monitor import Monitor
from pcstudio.settings.events import Event, Progress

if TYPE_CHECKING:
    from pcstudio.geometry.prepare import PreparedCloud
    from pcstudio.models.model import Model
    from pcstudio.scenes.scene import Scene


_LARGE_FILE = 50 << 20


class LruCache:
    """Keeps the newest value whatever its weight, and older ones while they fit the budget."""

    def __init__(self, budget: int, weigh: Callable[[Any], int] = lambda _: 1) -> None:
        self._budget = budget
        self._weigh = weigh
        self._values: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._weight = 0
        self._lock = threading.Lock()

    def get[T](self, key: Hashable, make: Callable[[], T], expected: int = 0) -> T:
        """Room for the `expected` weight is made first, so that two huge values never meet in memory."""
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key][0]
            if expected:
                self._shrink(self._budget - expected, keep=0)
        value = make()
        with self._lock:
            if key not in self._values:
                self._values[key] = value, self._weigh(value)
                self._weight += self._values[key][1]
            self._shrink(self._budget, keep=1)
        return value

    def _shrink(self, weight: int, keep: int) -> None:
        while self._weight > weight and len(self._values) > keep:
            self._weight -= self._values.popitem(last=False)[1][1]


def _bytes_in(cloud: Cloud) -> int:
    return sum(value.nbytes for value in vars(cloud).values() if isinstance(value, np.ndarray))


class Caches:
    """Shared by all requests, for the life of the process."""

    def __init__(self) -> None:
        self.models = LruCache(5)
        # A small cloud is read again in a moment, so it weighs enough to keep their number low.
        self.clouds = LruCache(400 << 20, lambda cloud: max(_bytes_in(cloud), 8 << 20))
        self.shapes = LruCache(256)
        # Kept apart, so that a large scene's many objects never push the scene or its analysis out.
        self.scenes, self.parts, self.of_scenes = LruCache(1), LruCache(64), LruCache(8)
        self.checked_rooms, self.others = LruCache(2 * MOST_CHECKED_ROOMS), LruCache(8)


class Context:
    """One request's way to the caches and to the window."""

    def __init__(
        self,
        caches: Caches | None = None,
        check: Callable[[], None] = lambda: None,
        progress: Callable[[int, int], object] = lambda done, total: None,
        device: str = "auto",
    ) -> None:
        def report(event: Event) -> None:
            if isinstance(event, Progress):
                progress(event.done, event.total)

        self._caches = caches or Caches()
        self.device = device
        self.check = check
        """Lets more urgent requests run, and raises if this one was cancelled."""
        self.monitor = Monitor(report, request=check)

    def model(self, name: str, without: tuple[str, ...] = ()) -> "Model":
        """Loaded again once its weights have changed. It answers none of `without`, unless it has no other class."""
        from pcstudio.models.folder import load_model

        model = self._caches.models.get((name, model_stamp(name), self.device), lambda: load_model(name, self.device))
        off = tuple(one for one in without if one in model.card.classes)
        if not off or {*off, *model.card.switched_off} == set(model.classes):
            return model
        return self._caches.others.get((model, off), lambda: model.without(off))

    def original(self, source: Source) -> Cloud:
        """As its file holds it."""
        stamp = stamp_of(source.path)
        size = stamp[0] if stamp and source.kind == "file" else 0
        cache = self._caches.parts if source.kind == "scenes" else self._caches.clouds
        return cache.get(_version(source), lambda: self._read(source, size).with_unit(source.unit), 2 * size)

    def cloud(self, source: Source) -> Cloud:
        """In metres, if its unit is known."""
        return self.original(source).in_lengths()

    def shape(self, source: Source, model: "Model") -> "PreparedCloud":
        """The points that this model reads."""
        key = (_version(source), model.card.preparation.points, model.card.preparation.normals)
        return self._caches.shapes.get(key, lambda: model.prepare(self.cloud(source)))

    def scene(self, source: Source) -> "Scene":
        """The whole of the file that this source is, or is an object of."""
        from pcstudio.scenes.scene import Scene

        original = self.original(replace(source, kind="file", item=""))
        return self._caches.scenes.get(original, lambda: Scene(original))

    def cached[T](self, source: Source, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, kept until the source's file changes or a few other things have been kept."""
        return self._caches.others.get((_version(source), key), make)

    def of_scene[T](self, source: Source, key: Hashable, make: Callable[[], T]) -> T:
        """As `cached`, for what is slow to find in a scene."""
        return self._caches.of_scenes.get((_version(source), key), make)

    def of_checked_room[T](self, source: Source, key: Hashable, make: Callable[[], T]) -> T:
        """As `cached`, for the little that is kept of each room that the user has checked."""
        return self._caches.checked_rooms.get((_version(source), key), make)

    def _read(self, source: Source, size: int) -> Cloud:
        if source.kind == "scenes":
            from pcstudio.scenes.part_record import load_part

            part = load_part(Path(source.item), self.scene(source))
            # The user may have given a unit since the room's own was guessed.
            return replace(part, place=replace(part.place, metres=1)) if part.place and part.unit else part
        if source.kind == "datasets":
            dataset, key = json.loads(source.item)
            return self.cached(Source(source.path), dataset, lambda: _dataset_reader(dataset))(key)
        if size > _LARGE_FILE:
            release_freed_memory()
        return read(Path(source.path))


def _version(source: Source) -> Hashable:
    return source, stamp_of(source.path), source.kind == "scenes" and stamp_of(source.item)


def _dataset_reader(dataset: str) -> Callable[[str], Cloud]:
    from pcstudio.datasets.layouts import list_dataset

    listing = list_dataset(dataset)
    items = {item.key: item for item in listing.items}

    def read_row(key: str) -> Cloud:
        if key not in items:
            raise ReadError(f"{listing.name} no longer holds {key}")
        return listing.read(items[key])

    return read_row


def as_up(direction: Direction | None) -> Up | None:
    """A row's up direction as the models take it."""
    return np.array(direction, float) if isinstance(direction, tuple) else direction


def explain(error: Exception) -> str:
    """The text that the window shows for a failure."""
    if isinstance(error, PcstudioError):
        return str(error)
    if is_out_of_memory(error):
        return "There is not enough memory for this."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    traceback.print_exception(error)
    return f"Unexpected {type(error).__name__}: {error}"
