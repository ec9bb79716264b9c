"""A model's record of the objects that it learned from, so that no evaluation scores it on one of them."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from pcstudio.errors import ModelError
from pcstudio.formats.output import atomic_write
from pcstudio.settings.job import JOB_FILE, MODEL_FOLDER

SEEN_FILE = "seen.safetensors"
_STEP = 1 / 4096
"""Signatures are kept in sixteen bits, far finer than `duplicates.SAME`."""


def merge_seen(*records: np.ndarray | None) -> np.ndarray | None:
    """None if none of them has a record."""
    known = [record for record in records if record is not None]
    return np.concatenate(known) if known else None


def save_seen(folder: Path, signatures: np.ndarray | None) -> None:
    """Replaces the folder's record."""
    if signatures is None:
        (folder / SEEN_FILE).unlink(missing_ok=True)
        return
    with atomic_write(folder / SEEN_FILE) as draft:
        draft.write_bytes(save({"steps": (signatures / _STEP).round().clip(0, 65535).astype(np.uint16, order="C")}))


def load_seen(folder: Path) -> np.ndarray | None:
    """Up to format version 2, only a run kept a record: unrounded, and beside its model's folder."""
    path, run = folder / SEEN_FILE, folder.resolve().parent
    if not path.is_file() and folder.resolve().name == MODEL_FOLDER and (run / JOB_FILE).is_file():
        path = run / SEEN_FILE
    if not path.is_file():
        return None
    try:
        stored = load(path.read_bytes())
        return stored["signatures"] if "signatures" in stored else stored["steps"] * np.float32(_STEP)
    except (SafetensorError, KeyError, OSError) as error:
        raise ModelError(
            f"{path} is damaged: restore it, or delete it and let evaluation score every object"
        ) from error
