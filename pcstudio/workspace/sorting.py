"""Writes the table's objects into a folder a class."""

from collections.abc import Callable
from pathlib import Path

from pcstudio.inference.messages import Request
from pcstudio.inference.replies import Copied
from pcstudio.inference.requests import SortIntoFolders, WriteExamples
from pcstudio.settings.names import SignedAxis
from pcstudio.workspace.session import Session
from pcstudio.workspace.wording import counted


def sort_into_folders(session: Session, folder: Path) -> None:
    """By the user's label where there is one, and else by the row's answer."""
    workspace = session.workspace
    rows = [
        workspace.row(id, entry.label or ("" if result.unsure else result.label))
        for id, entry in workspace.entries.items()
        if (result := workspace.result(id))
    ]
    left_out = len(workspace.entries) - len(rows)

    def copied(reply: Copied) -> None:
        there = len(rows) - reply.added - len(reply.failures)
        text = f"Copied {counted(reply.added, 'file')} into {folder}."
        text += f" Already there: {there:,}." if there else ""
        session.told.emit(text + (f" Left out {counted(left_out, 'row')} without a class." if left_out else ""))

    _write(session, f"Copying into {folder.name}", SortIntoFolders(str(folder), rows), copied)


def write_examples(session: Session, path: Path, axis: SignedAxis, done: Callable[[], object]) -> None:
    """The labelled objects as a data set to train on, standing along `axis`."""
    workspace = session.workspace
    rows = [workspace.row(id, entry.label) for id, entry in workspace.entries.items() if entry.label]
    request = WriteExamples(str(path), [row for row in rows if workspace.result(row.id)], axis)
    _write(session, "Gathering examples", request, lambda _: done())


def _write(session: Session, title: str, request: Request[Copied], done: Callable[[Copied], object]) -> None:
    def ended(reply: Copied) -> None:
        done(reply)
        if reply.failures:
            write.fail(f"{counted(len(reply.failures), 'object')} could not be written. {reply.failures[0]}")

    (write := session.writes.begin(title)).send(request, ended)
