"""What a handler works with: models, clouds and shapes, each loaded once and kept within a memory budget."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import read
from pcstudio.geometry.cloud import Cloud
from pcstudio.inference.source import Source, Stamp, stamp_of
from pcstudio.models.card import model_stamp
from pcstudio.models.memory import release_freed_memory

if TYPE_CHECKING:
    from pcstudio.geometry.prepare import PreparedCloud
    from pcstudio.models.model import Model

T = TypeVar("T")

_LARGE_FILE = 50 << 20


class LruCache:
    """Keeps the newest value whatever its weight, and older ones while they fit the budget."""

    def __init__(self, budget: int, weigh: Callable[[Any], int] = lambda _: 1) -> None:
        self._budget = budget
        self._weigh = weigh
        self._values: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._weight = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T], expected: int = 0) -> T:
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
    def __init__(self) -> None:
        self.models = LruCache(5)
        # A small cloud is read again in a moment, so it weighs enough to keep their number low.
        self.clouds = LruCache(400 << 20, lambda cloud: max(_bytes_in(cloud), 8 << 20))
        self.shapes = LruCache(256)
        self.others = LruCache(8)


class Context:
    def __init__(self, caches: Caches | None = None, report: Callable[..., None] = lambda value=None: None) -> None:
        self._caches = caches or Caches()
        self.report = report
        """Sends progress, lets more urgent requests run, and raises if this request was cancelled."""

    def model(self, name: str) -> "Model":
        from pcstudio.models.folder import load_model

        return self._caches.models.get((name, model_stamp(name)), lambda: load_model(name))

    def stamp(self, source: Source) -> Stamp | None:
        return stamp_of(source.path)

    def original(self, source: Source) -> Cloud:
        stamp = self.stamp(source)
        size = stamp[0] if stamp and source.kind == "file" else 0
        return self._caches.clouds.get((source, stamp), lambda: self._read(source, size), 2 * size)

    def cloud(self, source: Source) -> Cloud:
        return self.original(source).in_lengths()

    def shape(self, source: Source, model: "Model") -> "PreparedCloud":
        key = (source, self.stamp(source), model.card.preparation.points)
        return self._caches.shapes.get(key, lambda: model.prepare(self.cloud(source)))

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._caches.others.get(key, make)

    def _read(self, source: Source, size: int) -> Cloud:
        if source.kind == "file":
            if size > _LARGE_FILE:
                release_freed_memory()
            return read(Path(source.path))
        if not source.kind.isidentifier():
            raise ReadError(f"{source.kind!r} is not a kind of source")
        return import_module(f"pcstudio.inference.handlers.{source.kind}").load(self, source)
