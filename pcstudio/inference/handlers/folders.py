"""Writes objects into a folder a class. It only ever adds files."""

import filecmp
import itertools
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pcstudio.errors import PcstudioError
from pcstudio.formats.output import safe_name
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.prepare import prepare
from pcstudio.geometry.rotation import stand_upright
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context, as_up, explain
from pcstudio.inference.requests import Row


@requests.SortIntoFolders.handler
def _sort(request: requests.SortIntoFolders, context: Context) -> replies.Copied:
    def copy(target: Path, row: Row) -> bool:
        original = Path(row.source.path)
        if row.source.kind == "file":
            return _add(target / original.name, lambda draft: shutil.copyfile(original, draft))
        return _add(target / f"{safe_name(row.name)}.ply", lambda draft: write_ply(draft, context.original(row.source)))

    return _each(context, Path(request.folder), request.rows, copy)


@requests.WriteExamples.handler
def _write_examples(request: requests.WriteExamples, context: Context) -> replies.Copied:
    def write(target: Path, row: Row) -> bool:
        shape = prepare(context.cloud(row.source), 2048)
        turn = stand_upright(request.axis).T @ stand_upright(request.axis if (up := as_up(row.up)) is None else up)
        points = (shape.turned(turn).points * shape.scale).astype(np.float32)
        return _add(target / f"{safe_name(row.name)}.npy", lambda draft: np.save(draft, points))

    return _each(context, Path(request.folder), request.rows, write)


def _each(context: Context, folder: Path, rows: list[Row], write: Callable[[Path, Row], bool]) -> replies.Copied:
    folders, copied = _class_folders(row.label for row in rows), replies.Copied(0, [])
    for row in context.monitor.track("Copying", rows):
        try:
            copied.added += write(folder / folders[row.label], row)
        except (PcstudioError, OSError) as error:
            copied.failures.append(explain(error))
    return copied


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
