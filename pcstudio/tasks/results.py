"""What `classify` gives, and saving it. It needs no torch, so the window saves its own table through it too."""

import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.errors import UsageError
from pcstudio.formats.output import atomic_write
from pcstudio.formats.table import write_csv
from pcstudio.geometry.cloud import Cloud
from pcstudio.monitor import Monitor
from pcstudio.tasks.sort import Sortable, Sorted, class_folder, sort_into_folders

COLUMNS = ("file", "label", "confidence", "unsure", "scene", "error")
EMBEDDINGS_VERSION = 1


@dataclass
class Classification:
    """One input's result. Where it has an `error`, it has no class."""

    file: str | None = None
    """The path as found; None for a cloud or an array."""
    label: str | None = None
    """The best class, even when unsure."""
    confidence: float | None = None
    unsure: bool = True
    top: list[tuple[str, float]] = field(default_factory=list, repr=False)
    """Up to five classes with their probabilities, best first."""
    scene: bool = False
    """It looks like a room, a street or a tabletop, which `split` can take apart."""
    predicted_up: list[float] | None = field(default=None, repr=False)
    """The direction that it was stood on, where the model needed one and found it not to be the usual."""
    support: bool = field(default=False, repr=False)
    """A patch of floor or a turntable under it was left out."""
    suggestion: str | None = field(default=None, repr=False)
    """A shipped model that is likelier to know it, where this one is unsure."""
    error: str | None = None
    embedding: np.ndarray | None = field(default=None, repr=False, compare=False)
    probabilities: np.ndarray | None = field(default=None, repr=False, compare=False)
    """Of each of the model's classes."""
    source: Path | Cloud | np.ndarray | None = field(default=None, repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """As `classify --json` prints it."""
        if self.error:
            return {"file": self.file, "error": self.error}
        keys = ["file", "label", "confidence", "unsure", "top"]
        return {
            key: getattr(self, key)
            for key in (*keys, *(k for k in ("scene", "predicted_up", "support", "suggestion") if getattr(self, k)))
        }


class Classifications(list[Classification]):
    """A list of results, in the order of the inputs."""

    def __init__(self, results: Iterable[Classification] = (), model: str = "") -> None:
        super().__init__(results)
        self.model = model

    def save_csv(self, path: str | Path) -> None:
        """Replaces no file but an earlier table of results."""
        require_csv_replaceable(Path(path))
        write_csv(path, COLUMNS, (map(result.as_dict().get, COLUMNS) for result in self))

    def save_embeddings(self, path: str | Path) -> None:
        """An NPZ file with a row for each object; scenes and failures have none."""
        require_embeddings_replaceable(Path(path))
        rows = [one for one in self if one.embedding is not None and not one.scene]
        files, labels = [one.file or "" for one in rows], [one.label or "" for one in rows]
        embeddings = np.array([one.embedding for one in rows], np.float32)
        save_embeddings(
            Path(path), self.model, embeddings, files, [Path(f).name for f in files], [""] * len(rows), labels
        )

    def sort_into(self, folder: str | Path, monitor: Monitor | None = None) -> Sorted:
        """Copies each object into a subfolder named after its class, or `unsure`. Nothing is moved or replaced."""
        objects = [
            Sortable(one.source, f"{number:04}", class_folder(one.label or "", one.unsure))
            for number, one in enumerate(self)
            if one.source is not None and not (one.error or one.scene)
        ]
        return sort_into_folders(objects, Path(folder), monitor or Monitor())


def save_embeddings(
    path: Path,
    model: str,
    embeddings: np.ndarray,
    files: Sequence[str],
    names: Sequence[str],
    your_labels: Sequence[str],
    predictions: Sequence[str],
) -> None:
    """An NPZ file that needs no pickle."""
    texts = {"files": files, "names": names, "your_labels": your_labels, "predictions": predictions, "model": model}
    arrays: dict[str, Any] = {name: np.array(values, str) for name, values in texts.items()}
    with atomic_write(path) as draft, draft.open("wb") as file:
        np.savez(file, format_version=EMBEDDINGS_VERSION, embeddings=embeddings, **arrays)


def require_csv_replaceable(path: Path) -> None:
    """Raises UsageError if the path holds anything but a table of results."""
    if _has_content(path):
        with path.open("rb") as file:
            if not file.read(100).startswith(",".join(COLUMNS).encode()):
                raise _refusal(path, "table of results")


def require_embeddings_replaceable(path: Path) -> None:
    """Raises UsageError if the path holds anything but exported embeddings."""
    if _has_content(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if {"embeddings.npy", "your_labels.npy"} <= set(archive.namelist()):
                return
        raise _refusal(path, "export of embeddings")


def _has_content(path: Path) -> bool:
    if path.is_dir():
        raise UsageError(f"{path} is a folder: name a file")
    return path.is_file() and path.stat().st_size > 0


def _refusal(path: Path, kind: str) -> UsageError:
    return UsageError(f"{path} exists and is no earlier {kind}, so it is left as it is: choose another name")
