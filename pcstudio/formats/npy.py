"""NumPy's NPY and NPZ, never unpickled."""

import math
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from pcstudio.errors import ReadError
from pcstudio.formats.arrays import Stored, arrays_cloud
from pcstudio.formats.limits import check_held, library_errors
from pcstudio.geometry.cloud import Cloud


def read(path: Path) -> Cloud:
    """The one cloud among the arrays."""
    with library_errors("a NumPy file"), path.open("rb") as file:
        if file.peek(2)[:2] != b"PK":
            return _cloud({"": _stored(file, path.stat().st_size, partial(np.load, path, allow_pickle=False))})
        with zipfile.ZipFile(file) as archive:
            arrays = {}
            for member in archive.infolist():
                if member.filename.endswith(".npy"):
                    with archive.open(member) as stream:
                        arrays[member.filename[:-4]] = _stored(
                            stream, member.file_size, partial(_load, archive, member)
                        )
            return _cloud(arrays)


def _load(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        return npy.read_array(stream, allow_pickle=False)


def _stored(file: IO[bytes], size: int, load: Callable[[], np.ndarray]) -> Stored:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if not dtype.hasobject and dtype.itemsize:
        check_held(math.prod(shape), (size - file.tell()) // dtype.itemsize, "values")
    return Stored(shape, dtype, lambda: np.asarray(load()))


def _cloud(arrays: dict[str, Stored]) -> Cloud:
    if arrays and all(array.dtype.hasobject for array in arrays.values()):
        raise ReadError("it holds pickled Python objects, which are unsafe to open; save a plain array of shape (n, 3)")
    return arrays_cloud(arrays)
