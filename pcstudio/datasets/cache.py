"""Prepared points, kept on disk for as long as their files do not change."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from pcstudio import formats, geometry
from pcstudio.datasets.listing import Item
from pcstudio.errors import PcstudioError
from pcstudio.formats.output import atomic_write
from pcstudio.settings.paths import cache_folder


class PointCache:
    """One file a split. Losing it, or failing to write it, costs only time."""

    def __init__(self, name: str, partial: bool = False) -> None:
        """A `partial` pass reads only some of the split's objects."""
        self._partial = partial
        self._path = cache_folder() / "datasets" / f"{_digest(name)}.safetensors"
        # An upgrade may read or prepare points another way.
        sources = sorted(file for package in (formats, geometry) for file in Path(package.__path__[0]).glob("*.py"))
        self._method = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
        self._stored: dict[str, np.ndarray] = {}
        self._used: dict[str, np.ndarray] = {}

    def __enter__(self) -> Self:
        with suppress(OSError, SafetensorError):
            self._stored = load_file(self._path)
        return self

    def get(self, item: Item, make: Callable[[Item], np.ndarray]) -> np.ndarray:
        """The stored points, or else those from `make`."""
        try:
            statuses = [
                path.stat() for path in (item.path, *(formats.companions(item.path) if item.row is None else ()))
            ]
        except (OSError, PcstudioError):
            return make(item)
        # Files from one archive can agree in name, size and modification time, but not in the other two.
        identity = [(one.st_size, one.st_mtime_ns, one.st_ino, one.st_ctime_ns) for one in statuses]
        key = _digest(f"{item.path}|{item.key}|{identity}|{self._method}")
        self._used[key] = self._stored[key] if key in self._stored else make(item).astype(np.float32, order="C")
        return self._used[key]

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if self._used.keys() <= self._stored.keys():
            return
        # A pass that was cut short has not seen which of the stored objects are gone.
        kept = self._stored | self._used if error_type or self._partial else self._used
        with suppress(OSError, SafetensorError, PcstudioError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._path) as temporary:
                save_file(kept, temporary)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
