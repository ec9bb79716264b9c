"""Finds files again after their folder has moved."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from pcstudio.inference.source import digest


def relocations(lost: Mapping[str, str], places: list[Path]) -> dict[str, str]:
    """New paths for `lost`, which maps old paths to digests. A namesake with other content is not taken."""
    folders = [place for place in places if place.is_dir()]
    files = {place.name: place for place in places}
    found: dict[str, str] = {}
    taken: set[Path] = set()
    for old, wanted in lost.items():
        for candidate in _candidates(Path(old), folders, files):
            # Without a digest (a data set's folder, a file never read) the name has to do.
            if candidate not in taken and candidate.exists() and (not wanted or digest(candidate) == wanted):
                found[old] = str(candidate)
                taken.add(candidate)
                break
    return found


def _candidates(old: Path, folders: list[Path], files: Mapping[str, Path]) -> Iterator[Path]:
    """The longest match with the old path comes first."""
    for start in range(1, len(old.parts)):
        for folder in folders:
            yield folder.joinpath(*old.parts[start:])
    if old.name in files:
        yield files[old.name]
