"""HDF5 files that hold one cloud."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.arrays import Stored, arrays_cloud
from pcstudio.formats.limits import library_errors
from pcstudio.geometry.cloud import Cloud

MOST_ARRAYS = 1000


def read(path: Path) -> Cloud:
    """The one cloud among the arrays, in whichever groups they lie."""
    arrays: dict[str, Stored] = {}

    def note(name: str, item: h5py.HLObject) -> bool | None:
        if isinstance(item, h5py.Dataset):
            arrays[name] = Stored(item.shape or (), item.dtype, partial(_load, item))
        return len(arrays) > MOST_ARRAYS or None

    with library_errors("an HDF5 file"), h5py.File(path, "r", locking=False) as file:
        if file.visititems(note):
            raise ReadError(f"it holds over {MOST_ARRAYS:,} arrays, so it is a data set and not one cloud")
        return arrays_cloud(arrays)


def _load(dataset: h5py.Dataset) -> np.ndarray:
    # HDF5 would give zeros for what was never written, and would follow a path to any other file.
    if dataset.external or dataset.is_virtual:
        raise ReadError(f"its array {dataset.name} is stored in other files; save it in this one")
    if dataset.size and not dataset.id.get_storage_size():
        raise ReadError(f"its array {dataset.name} was never written")
    return dataset[()]
