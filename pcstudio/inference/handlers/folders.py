"""Writes objects into a folder a class. It only ever adds files."""

import filecmp
import itertools
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pcstudio.errors import PcstudioError
from pcstudio.formats.output import safe_name
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.prepare import prepare
from pcstudio.geometry.rotation import stand_upright
from pcstudio.inference.context import Context
from pcstudio.inference.server import explain
from pcstudio.inference.source import Source
from pcstudio.settings.names import Axis

_REPORT_SECONDS = 0.2


def sort(context: Context, folder: str, objects: list[list]) -> dict[str, object]:
    """Copies each [source, name, class]. An object that is part of a file is written as PLY."""

    def copy(target: Path, source: Source, name: str) -> bool:
        original = Path(source.path)
        if source.kind == "file":
            return _add(target / original.name, lambda draft: shutil.copyfile(original, draft))
        return _add(target / f"{safe_name(name)}.ply", lambda draft: write_ply(draft, context.original(source)))

    return _each(context, Path(folder), objects, copy)


def examples(context: Context, folder: str, objects: list[list]) -> dict[str, object]:
    """Writes each [source, its up, axis, class] as a small cloud that stands along that axis, for training."""

    def write(target: Path, source: Source, up: Axis | list[float], axis: Axis) -> bool:
        shape = prepare(context.cloud(source), 2048)
        turn = stand_upright(axis).T @ stand_upright(up if isinstance(up, str) else np.array(up))
        points = (shape.turned(turn).points * shape.scale).astype(np.float32)
        name = safe_name(source.item or Path(source.path).stem)
        return _add(target / f"{name}.npy", lambda draft: np.save(draft, points))

    return _each(context, Path(folder), objects, write)


def _each(context: Context, folder: Path, objects: list[list], write: Callable[..., bool]) -> dict[str, object]:
    folders = _class_folders(name for *_, name in objects)
    added, failures, due = 0, [], 0.0
    for done, (*arguments, name) in enumerate(objects):
        if time.monotonic() >= due:
            context.report([done, len(objects)])
            due = time.monotonic() + _REPORT_SECONDS
        try:
            added += write(folder / folders[name], *arguments)
        except (PcstudioError, OSError) as error:
            failures.append(explain(error))
    return {"added": added, "failures": failures}


def _class_folders(names: Iterator[str]) -> dict[str, str]:
    """Two classes never share a folder, even where the file system ignores case."""
    folders: dict[str, str] = {}
    for name in sorted(set(names)):
        taken = {folder.casefold() for folder in folders.values()}
        folders[name] = next(free for free in _numbered(safe_name(name), "") if free.casefold() not in taken)
    return folders


def _numbered(stem: str, suffix: str) -> Iterator[str]:
    return (f"{stem} ({number}){suffix}" if number > 1 else stem + suffix for number in itertools.count(1))


def _add(wanted: Path, write: Callable[[Path], object]) -> bool:
    """False where the same content is already there. Another file's name gets a number."""
    wanted.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=wanted.parent) as drafts:
        write(draft := Path(drafts, wanted.name))
        for name in _numbered(wanted.stem, wanted.suffix):
            target = wanted.with_name(name)
            try:
                # Claiming the name first means that nothing is replaced, even by a second window.
                target.touch(exist_ok=False)
            except FileExistsError:
                if target.is_file() and filecmp.cmp(draft, target, shallow=False):
                    return False
            else:
                draft.replace(target)
                break
    return True
