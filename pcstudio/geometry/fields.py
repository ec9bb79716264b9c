"""Per-point fields whose values are fetched on first use, since most work needs the coordinates alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

Fields = Mapping[str, np.ndarray]


class LazyFields(Fields):
    """Knows its names at once, and calls `load` for all their values when one that is not `ready` is asked for."""

    def __init__(self, names: Iterable[str], load: Callable[[], Fields], ready: Fields | None = None) -> None:
        self._names, self._load, self.ready = dict.fromkeys(names), load, ready or {}
        self._values: Fields | None = None

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._names:
            raise KeyError(name)
        if name in self.ready:
            return self.ready[name]
        if self._values is None:
            self._values = self._load()
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"LazyFields({list(self)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def take_fields(fields: Fields, indices: np.ndarray) -> Fields:
    """The fields of the points that an index array or a mask picks."""
    ready = {name: values[indices] for name, values in getattr(fields, "ready", {}).items()}
    return LazyFields(fields, lambda: {name: fields[name][indices] for name in fields}, ready) if fields else {}
