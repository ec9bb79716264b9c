"""Picks a file's reader, and turns whatever goes wrong into a message that names the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.kinds import reader_for
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import Fields, LazyFields
from pcstudio.settings.names import Unit


def read(path: str | os.PathLike[str], units: Unit | None = None) -> Cloud:
    """The cloud or mesh in a file, in the file's own coordinates. Raises ReadError.

    `units` is "m", "cm", "mm" or "ft", for a file that states no unit itself.
    """
    path = Path(path)
    stamp = _stamp(path)

    def guarded(part: Cloud) -> Cloud:
        def load() -> Fields:
            with _reading(path, stamp):
                return dict(part.fields)

        if not isinstance(part.fields, LazyFields):
            return part
        return replace(part, fields=LazyFields(part.fields, load, part.fields.ready))

    with _reading(path, stamp):
        cloud = _parsed(path)
    left_out = cloud.left_out and guarded(cloud.left_out)
    return replace(guarded(cloud), name=path.name, left_out=left_out).with_unit(units)


def _parsed(path: Path) -> Cloud:
    if (reader := reader_for(path)) != "archives":
        return import_module(f"{__package__}.{reader}").read(path)
    from pcstudio.formats.archives import unpacked

    with unpacked(path) as inner:
        cloud = read(inner)
        # Nothing can be left to read later.
        left_out = cloud.left_out and replace(cloud.left_out, fields=dict(cloud.left_out.fields))
        return replace(cloud, fields=dict(cloud.fields), left_out=left_out)


@contextmanager
def _reading(path: Path, stamp: tuple[int, ...]) -> Iterator[None]:
    """Names the file in any error. What was read from a file that changed meanwhile is void, and so is its error."""
    try:
        try:
            with np.errstate(all="ignore"):
                yield
        finally:
            if _stamp(path) != stamp:
                raise ReadError("it was changed or moved while it was being read; open it again")
    except ReadError as error:
        raise ReadError(f"{path.name}: {error}") from None
    except MemoryError:
        raise ReadError(f"{path.name}: there is not enough free memory to read it") from None
    except OSError as error:
        raise ReadError(f"{path.name}: {error.strerror or error}") from None


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return status.st_size, status.st_mtime_ns
