"""Finds files again after their folder has moved."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from pcstudio.inference.source import Source, digest
from pcstudio.settings.paths import data_folder


def relocations(lost: Mapping[str, str], places: list[Path]) -> dict[str, str]:
    """New paths for `lost`, which maps old paths to digests. A namesake with other content is not taken."""
    folders = [place for place in places if place.is_dir()]
    files = {place.name: place for place in places}
    found: dict[str, str] = {}
    taken: set[Path] = set()
    for old, wanted in lost.items():
        for candidate in _candidates(as_stored(old), folders, files):
            # Without a digest (a data set's folder, a file never read) the name has to do.
            if candidate not in taken and candidate.exists() and (not wanted or digest(candidate) == wanted):
                found[old] = str(candidate)
                taken.add(candidate)
                break
    return found


def as_stored(path: str) -> PurePath:
    """A path that another system may have written."""
    return PurePosixPath(path) if path.startswith("/") else PureWindowsPath(path)


def moved_along(path: str, old: str, new: Path) -> Path | None:
    """Where a path would be had it moved with a folder, even from another system. None if the two share no root."""
    parts, before = PureWindowsPath(path).parts, PureWindowsPath(old).parts
    shared = len(os.path.commonprefix([parts, before]))  # noqa: RUF071 (of parts)
    if not shared or Path(old) == new or (climbed := len(before) - shared) >= len(new.parts):
        return None
    return Path(*new.parts[: len(new.parts) - climbed], *parts[shared:])


def taken_along(files: Mapping[str, str], old: str, new: Path) -> dict[str, str]:
    """New paths for those of `files`, which maps paths to digests, that have moved with a project."""
    places = ((path, moved_along(path, old, new)) for path in files)
    there = ((path, place) for path, place in places if place and str(place) != path and place.exists())
    return {path: str(place) for path, place in there if files[path] in ("", digest(place))}


def moved_source(source: Source, path: str) -> Source:
    """The same object in its file's new place. A data set has moved with the file that holds its row."""
    if source.kind != "datasets":
        return replace(source, path=path)
    dataset, key = json.loads(source.item)
    if Path(dataset) in (olds := [Path(source.path), *Path(source.path).parents]):
        dataset = str([Path(path), *Path(path).parents][olds.index(Path(dataset))])
    return replace(source, path=path, item=json.dumps([dataset, key]))


def rehomed(model: str) -> str:
    """A model that lay in pcstudio's own data folder, where it is now that the folder has moved."""
    parts = PureWindowsPath(model).parts
    places = (data_folder().joinpath(*parts[at:]) for at, name in enumerate(parts) if name in ("runs", "taught"))
    return model if Path(model).exists() else str(next((place for place in places if place.exists()), model))


def _candidates(old: PurePath, folders: list[Path], files: Mapping[str, Path]) -> Iterator[Path]:
    """The longest match with the old path comes first."""
    for start in range(1, len(old.parts)):
        for folder in folders:
            yield folder.joinpath(*old.parts[start:])
    if old.name in files:
        yield files[old.name]
