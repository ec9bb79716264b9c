"""A run's record of the objects that it learned from, so that no evaluation scores it on one of them."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from pcstudio.datasets.duplicates import find_copies
from pcstudio.datasets.objects import Objects
from pcstudio.errors import ModelError
from pcstudio.formats.output import atomic_write
from pcstudio.models.card import model_folder
from pcstudio.settings.job import FORMAT_VERSION

SEEN_FILE = "seen.safetensors"


def record_seen(run: Path, signatures: np.ndarray) -> None:
    with atomic_write(run / SEEN_FILE) as draft:
        save_file({"signatures": np.ascontiguousarray(signatures)}, draft, {"format_version": str(FORMAT_VERSION)})


def were_seen(model: str, objects: Objects) -> np.ndarray | None:
    """A mask over the objects; None for a model that is not in a run's folder."""
    folder = model_folder(model).resolve()
    path = folder.parent / SEEN_FILE
    if folder.name != "model" or not path.is_file():
        return None
    try:
        return find_copies(objects.signatures, load_file(path)["signatures"]) >= 0
    except (SafetensorError, KeyError, ValueError) as error:
        raise ModelError(f"{path} is damaged: restore it, or delete it to score every object") from error
