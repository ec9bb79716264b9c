"""Exports of the table and of the object on screen."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from pcstudio.inference.replies import Rebuilt, Shown
from pcstudio.inference.requests import ExportCloud, Rebuild
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.session import Session
from pcstudio.workspace.state import Workspace

HEADER = ("file", "name", "label", "confidence", "unsure", "scene", "your_label", "error")


def table_rows(workspace: Workspace, ids: Iterable[str]) -> list[tuple]:
    """`label` is the best class even when unsure, as on the command line."""
    rows = []
    for id in ids:
        entry, result = workspace.entries[id], workspace.result(id)
        answer = (result.label, round(result.confidence, 4), result.unsure) if result else ("", "", "")
        if entry.missing or entry.error:
            error = "the file is not found" if entry.missing else entry.error
        else:
            error = "" if workspace.is_answered(id) else "not classified"
        rows.append((entry.source.path, entry.name, *answer, workspace.is_scene(id), entry.label, error))
    return rows


def export_cloud(session: Session, shown: Shown, path: Path, rotation: np.ndarray, points: np.ndarray | None) -> None:
    """Writes the whole of the object on screen, or else `points`, turned about its centre."""
    request = ExportCloud(str(path), session.workspace.row(shown.id).source, rotation, shown.centre, points)
    session.writes.begin(f"Writing {path.name}").send(request, lambda _: session.told.emit(f"Saved {path}"))


def export_views(session: Session, inspection: Inspection, path: Path, write: Callable[[Rebuilt], object]) -> None:
    """Calls `write` once the generated views are there."""
    session.writes.begin(f"Writing {path.name}").send(Rebuild(*inspection.question()), write)
