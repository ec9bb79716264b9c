"""Recognising a data set from its path."""

from dataclasses import replace
from pathlib import Path

from pcstudio.datasets.arrays import list_arrays, list_modelnet, list_scanobjectnn
from pcstudio.datasets.demo import list_demo
from pcstudio.datasets.folders import list_folder, list_resampled
from pcstudio.datasets.listing import Listing
from pcstudio.datasets.marked import list_marked
from pcstudio.datasets.subset import subset
from pcstudio.errors import ReadError
from pcstudio.settings.base import legible
from pcstudio.settings.job import DEMO, BaseJob, DataUp
from pcstudio.settings.names import SignedAxis, Unit


def locate(dataset: str | Path) -> str:
    """The data set's name in a form that holds from any working folder."""
    path = Path(dataset).expanduser()
    if path.exists():
        return str(path.resolve())
    if str(dataset) == DEMO:
        return DEMO
    raise ReadError(f"{dataset} does not exist: give a data set's folder or file, or {DEMO}")


def list_dataset(
    dataset: str | Path,
    up: DataUp | None = None,
    likely_up: SignedAxis | None = None,
    units: Unit | None = None,
    labelled: bool = False,
) -> Listing:
    """`dataset` is as `locate` gives it. `up` overrides the layout's and the files' own, and `likely_up` only a guess.

    `units` serves files that state none. `labelled` is as for `list_folder`.
    """
    found = list_demo() if dataset == DEMO else _recognise(Path(locate(dataset)), labelled)
    if not found.items:
        raise ReadError(f"{dataset} holds no objects")
    listing = replace(found, name=legible(found.name))
    if units:
        listing = replace(listing, read=lambda item: found.read(item).with_unit(units), units=units)
    if up:
        return replace(listing, up=None if up == "unknown" else up, up_is_guessed=False)
    return replace(listing, up=likely_up) if likely_up and listing.up_is_guessed else listing


def list_for(job: BaseJob, likely_up: SignedAxis | None = None) -> Listing:
    """The part of its data set that a job asks for."""
    return subset(list_dataset(job.dataset, job.up, likely_up, job.units), job.classes, job.per_class)


def _recognise(path: Path, labelled: bool) -> Listing:
    try:
        inside = [entry for entry in path.iterdir() if not entry.name.startswith((".", "__"))] if path.is_dir() else []
        # Unpacking an archive often leaves one more folder around the data.
        for place in [path, *inside] if len(inside) == 1 else [path]:
            if listing := list_modelnet(place) or list_scanobjectnn(place) or list_resampled(place):
                return listing
        if listing := list_arrays(path):
            return listing
    except OSError as error:
        raise ReadError(f"{path} cannot be read: {error.strerror}") from error
    if path.is_dir():
        return list_folder(path, labelled)
    if listing := list_marked(path):
        return listing
    kinds = "a folder of objects, an HDF5 or NPZ file of clouds and labels, or a cloud with labelled points"
    raise ReadError(f"{path} is not a data set: give {kinds}")
