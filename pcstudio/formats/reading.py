"""Picks a file's reader, and turns whatever goes wrong into a message that names the file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import Fields, LazyFields
from pcstudio.settings.names import Unit

# Each is a module here with `read(path) -> Cloud`, imported on first use with the library that it needs.
READERS = {
    "ply": ".ply",
    "pcd": ".pcd",
    "las": ".las .laz",
    "e57": ".e57",
    "off": ".off",
    "obj": ".obj",
    "stl": ".stl",
    "gltf": ".glb .gltf",
    "vtk": ".vtp .vtk .vtu",
    "text": ".xyz .txt .csv .asc .pts .tsv .xyzn .xyzrgb .pwn",
    "npy": ".npy .npz",
    "hdf5": ".h5 .hdf5",
    "sweep": ".bin",
}
_READER_OF = {extension: reader for reader, extensions in READERS.items() for extension in extensions.split()}
EXTENSIONS = tuple(_READER_OF)

# How a file starts, what that makes it, and the readers that take it.
SIGNATURES = [
    (rb"ply\s", "a PLY file", "ply"),
    (rb"# \.PCD|VERSION \S+\s+FIELDS", "a PCD file", "pcd"),
    (rb"LASF", "a LAS file", "las"),
    (rb"ASTM-E57", "an E57 file", "e57"),
    (rb"C?N?OFF\s*\d+ \d", "an OFF file", "off"),
    (rb"solid.*\s+facet", "an STL file", "stl"),
    (rb"glTF", "a GLB file", "gltf"),
    (rb"# vtk DataFile|(<\?xml.*\s*)?<VTKFile", "a VTK file", "vtk"),
    (rb"\x93NUMPY", "an NPY file", "npy"),
    (rb"\x89HDF", "an HDF5 file", "hdf5"),
    (rb"PK\x03\x04", "a zip archive", "npy"),
    (rb"\x1f\x8b\x08[\0\x08]", "a gzip archive", ""),
    (rb"\x89PNG|\xff\xd8\xff.{3}(JFIF|Exif)|GIF8[79]a", "a picture", ""),
    (rb"%PDF-", "a PDF document", ""),
    (rb"(?i)\s*<(!doctype html|html)", "a web page", ""),
    (rb"version https://git-lfs", "a Git LFS pointer to a file that was not downloaded", ""),
    (rb"CCB2", "a CloudCompare project", ""),
]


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

        return replace(part, fields=LazyFields(part.fields, load)) if isinstance(part.fields, LazyFields) else part

    with _reading(path, stamp):
        cloud = import_module(f"{__package__}.{_reader_for(path)}").read(path)
    left_out = cloud.left_out and guarded(cloud.left_out)
    return replace(guarded(cloud), name=path.name, left_out=left_out).with_unit(units)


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


def _reader_for(path: Path) -> str:
    if not path.is_file():
        raise ReadError("it is not a file" if path.exists() else "there is no such file")
    if (reader := _READER_OF.get(path.suffix.lower())) is None:
        raise ReadError(f"its extension is not one of {' '.join(EXTENSIONS)}")
    with path.open("rb") as file:
        head = file.read(256)
    if not head:
        raise ReadError("the file is empty")
    for pattern, kind, taken_by in SIGNATURES:
        if taken_by != reader and re.match(pattern, head):
            raise ReadError(f"it is {kind}, not what its extension {path.suffix} says")
    return reader
