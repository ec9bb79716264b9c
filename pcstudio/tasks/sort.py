"""Copying objects into a folder a class. It only ever adds files."""

import hashlib
import itertools
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcstudio.errors import PcstudioError
from pcstudio.formats import companions
from pcstudio.formats.output import draft_folder, move_into_place, safe_name
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.prepare import _as_cloud as as_cloud
from pcstudio.monitor import Monitor

UNSURE_FOLDER = "unsure"


class Sortable(NamedTuple):
    """One object, and where it goes."""

    source: Path | Cloud | np.ndarray | Callable[[], Cloud]
    """A file is copied. Anything else is written as PLY."""
    name: str
    """For the PLY file."""
    label: str


class Sorted(NamedTuple):
    """What a sort did. An object that was there already is not added again."""

    added: int
    failures: list[str]


def class_folder(label: str, unsure: bool) -> str:
    """Where an answer belongs."""
    return UNSURE_FOLDER if unsure or not label else label


def sort_into_folders(objects: Sequence[Sortable], folder: Path, monitor: Monitor) -> Sorted:
    """A name that another file has gets a number. A file that needs others, as glTF may, gets a subfolder with them."""
    folders, added, failures = _class_folders(one.label for one in objects), 0, []
    namesakes: dict[Path, _Namesakes] = {}
    for source, name, label in monitor.track("Sorting", objects):
        try:
            (target := folder / folders[label]).mkdir(parents=True, exist_ok=True)
            with draft_folder(target) as drafts:
                if isinstance(source, Path):
                    draft = _copy(source, drafts)
                else:
                    draft = drafts / f"{safe_name(name)}.ply"
                    cloud = source() if callable(source) else source
                    write_ply(draft, cloud if isinstance(cloud, Cloud) else as_cloud(cloud))
                if (wanted := target / draft.name) not in namesakes:
                    namesakes[wanted] = _Namesakes(wanted)
                added += namesakes[wanted].add(draft)
        except PcstudioError as error:
            failures.append(str(error))
        except OSError as error:
            failures.append(f"{source if isinstance(source, Path) else name}: {error.strerror or error}")
    return Sorted(added, failures)


def _copy(file: Path, drafts: Path) -> Path:
    """The copy, or a folder in which it and its companions lie as they did."""
    if not (needed := companions(file)):
        return Path(shutil.copyfile(file, drafts / file.name))
    bundle = drafts / safe_name(file.stem)
    for one in (file, *needed):
        (copy := bundle / one.relative_to(file.parent)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(one, copy)
    return bundle


class _Namesakes:
    """The files that want one name. Each is looked at once, however many follow it."""

    def __init__(self, wanted: Path) -> None:
        self._paths = map(wanted.with_name, _numbered(wanted.stem, wanted.suffix))
        self._by_digest: dict[bytes, Path] = {}

    def add(self, draft: Path) -> bool:
        """False where the same content is already there."""
        digest = _digest(draft)
        while digest not in self._by_digest:
            path = next(self._paths)
            try:
                # Claiming the name first means that nothing is replaced, even by a second window.
                path.mkdir() if draft.is_dir() else path.touch(exist_ok=False)
            except FileExistsError:
                self._by_digest[_digest(path)] = path
            else:
                for part in list(draft.iterdir()) if draft.is_dir() else [draft]:
                    move_into_place(part, path / part.relative_to(draft))
                self._by_digest[digest] = path
                return True
        return False


def _digest(path: Path) -> bytes:
    if path.is_dir():
        return hashlib.sha256(b"".join(os.fsencode(p.name) + _digest(p) for p in sorted(path.iterdir()))).digest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _class_folders(names: Iterable[str]) -> dict[str, str]:
    """Two classes never share a folder, even where the file system ignores case."""
    folders: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(set(names)):
        folders[name] = next(free for free in _numbered(safe_name(name), "") if free.casefold() not in taken)
        taken.add(folders[name].casefold())
    return folders


def _numbered(stem: str, suffix: str) -> Iterator[str]:
    return (f"{stem} ({number}){suffix}" if number > 1 else stem + suffix for number in itertools.count(1))
