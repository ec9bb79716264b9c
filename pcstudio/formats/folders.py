"""Finds the files worth reading among the paths that a user gives."""

import glob
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pcstudio.errors import ReadError
from pcstudio.formats import limits, sweep, text
from pcstudio.formats.kinds import EXTENSIONS, READER_OF

HIDDEN = (".", "~$", "__MACOSX")
PROJECT_SUFFIX = ".pcstudio"
"""Of the window's projects, whose folders hold arrays that are no clouds."""
# Notes, label lists and program data share these extensions, so the content decides.
TEXT = (".txt", ".csv", ".tsv", ".asc")
COLMAP_POINTS = {"points3d.txt", "points3d.bin"}
COLMAP_OTHERS = {f"{stem}.{end}" for stem in ("cameras", "images", "rigs", "frames") for end in ("txt", "bin")}


class Found(NamedTuple):
    """What a search gave."""

    files: list[Path]
    skipped: int
    """Hidden and unrelated files; a hidden folder counts as one."""


def find_files(paths: Iterable[str | os.PathLike[str]]) -> Found:
    """Expands wildcards and searches folders, in order of name. Any other path is kept, to fail by itself."""
    files: dict[Path, None] = {}
    skipped = 0
    visited: set[str] = set()
    for path in (match for given in map(Path, paths) for match in _matches(given)):
        for file in _search(path, visited) if os.path.isdir(path) else [path]:  # noqa: PTH112 (never raises)
            if file is None:
                skipped += 1
                continue
            files[file] = None
            if len(files) > limits.MAX_FILES:
                raise ReadError(f"{path}: more than {limits.MAX_FILES:,} files at once; open fewer folders")
    return Found(list(files), skipped)


def _matches(path: Path) -> list[Path]:
    """Windows' shells leave `*` and `?` to the program. Brackets are common in names, and stay as they are."""
    if os.path.lexists(path) or not set("*?") & set(str(path)):
        return [path]
    found = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207 (leaves hidden files out)
    return sorted(map(Path, found)) or [path]


def _search(folder: Path, visited: set[str]) -> Iterator[Path | None]:
    """Yields None for each file skipped. Follows links, and enters no folder twice."""
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield None
        return
    has_gltf = any(entry.name.lower().endswith(".gltf") for entry in entries)
    others = COLMAP_OTHERS if any(entry.name.lower() in COLMAP_POINTS for entry in entries) else ()
    for entry in entries:
        path = folder / entry.name
        try:
            if _is_hidden(entry) or entry.name in others or (has_gltf and path.suffix == ".bin"):  # or a buffer
                yield None
            elif entry.is_dir():
                yield from _search(path, visited)
            else:
                yield path if _is_related(path, entry) else None
        except OSError:
            yield path if path.suffix.lower() in EXTENSIONS else None


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    attributes = getattr(entry.stat(), "st_file_attributes", 0) if os.name == "nt" else 0
    named = entry.name.startswith(HIDDEN) or entry.name.endswith(PROJECT_SUFFIX)
    return named or bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _is_related(path: Path, entry: os.DirEntry[str]) -> bool:
    extension = path.suffix.lower()
    if extension not in (*TEXT, ".bin", ".gz", ".zip"):
        return extension in EXTENSIONS
    if not entry.is_file():
        return False
    if entry.name.lower() in COLMAP_POINTS:
        return True
    if extension in TEXT:
        return text.looks_like(path)
    return sweep.looks_like(path) if extension == ".bin" else _holds_one_cloud(path)


def _holds_one_cloud(path: Path) -> bool:
    """A backup or a whole data set in an archive is no concern of a search."""
    import gzip
    import zipfile
    import zlib

    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                names = [Path(name) for name in archive.namelist()]
            seen = [name.suffix.lower() for name in names if not any(part.startswith(HIDDEN) for part in name.parts)]
            return (
                sum(READER_OF.get(end, "sweep") not in ("archives", "sweep") and end not in TEXT for end in seen) == 1
            )
        if (inner := Path(path.stem).suffix.lower()) not in TEXT:
            return READER_OF.get(inner, "archives") not in ("archives", "sweep")
        with gzip.open(path) as file:
            return text.starts_like_points(file.read(text.SEARCHED).decode(errors="replace"))
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, ValueError, NotImplementedError):
        return False
