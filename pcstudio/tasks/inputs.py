"""What the tasks accept as a cloud and as a model."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import find_files, read
from pcstudio.formats.output import safe_name
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.prepare import _as_cloud as as_cloud
from pcstudio.monitor import Monitor
from pcstudio.settings.names import Unit

if TYPE_CHECKING:
    from pcstudio.models.model import Model

type PathLike = str | os.PathLike[str]
type CloudInput = PathLike | Cloud | np.ndarray
"""A file, a `Cloud` or an (n, 3) array."""
type ModelInput = PathLike | Model
"""A shipped model's name, a model or run folder, or a `Model`."""


def find_inputs(inputs: CloudInput | Iterable[CloudInput], monitor: Monitor) -> list[Path | Cloud | np.ndarray]:
    """One input or several, in order, with each folder replaced by the files in it."""
    single = isinstance(inputs, str | os.PathLike | Cloud) or getattr(inputs, "ndim", None) == 2
    given: list = [inputs] if single else list(inputs)  # type: ignore[arg-type]
    found: list[Path | Cloud | np.ndarray] = []
    for are_paths, run in groupby(given, lambda one: isinstance(one, str | os.PathLike)):
        alike = list(run)
        files, skipped = find_files(alike) if are_paths else (alike, 0)
        found += files
        if skipped:
            monitor.note(f"Skipped {skipped:,} hidden or unrelated file{'s' * (skipped > 1)}.")
    if given and not found:
        raise ReadError(f"there are no point cloud or mesh files in {', '.join(map(str, given))}")
    return found


def load_cloud(source: CloudInput, units: Unit | None = None) -> Cloud:
    """`units` serves a source that states none."""
    cloud = read(source) if isinstance(source, str | os.PathLike) else source
    return (cloud if isinstance(cloud, Cloud) else as_cloud(cloud)).with_unit(units)


def as_model(model: ModelInput, device: str = "auto") -> "Model":
    """Loads it, unless it is a `Model` already."""
    from pcstudio.models.folder import load_model

    return load_model(model, device) if isinstance(model, str | os.PathLike) else model


@contextmanager
def stored(models: Iterable[ModelInput]) -> Iterator[list[str]]:
    """Their names or folders, which is how a job refers to them. One that was never saved is, for a while."""
    with TemporaryDirectory(prefix="pcstudio-") as drafts:
        names = []
        for number, model in enumerate(models):
            if isinstance(model, str | os.PathLike):
                names.append(model if isinstance(model, str) else str(Path(model).absolute()))
            elif model.source:
                names.append(model.source)
            else:
                from pcstudio.models.folder import save_model

                save_model(model, folder := Path(drafts, str(number), safe_name(model.card.name)))
                names.append(str(folder))
        yield names
