"""Labels files by their class folders, as a data set's are."""

from collections.abc import Container
from pathlib import Path

from pcstudio.workspace.objects import Entry
from pcstudio.workspace.session import Session


def label_from_folders(session: Session, ids: Container[str] | None = None) -> None:
    """Of these objects, or all. Each opened folder is a data set of its own, in which loose files get no label."""
    from pcstudio.datasets.labels import label_by_folder

    entries = session.workspace.entries.values()
    labels = {entry.id: entry.folder for entry in entries if entry.source.kind == "datasets"}
    for group in _data_sets([entry for entry in entries if entry.source.kind == "file"]):
        items, notes = label_by_folder(Path(entry.source.path) for entry in group)
        labels |= {entry.id: item.label for entry, item in zip(group, items, strict=True)}
        for note in notes:
            session.told.emit(f"{note}.")
    if labels := {id: label for id, label in labels.items() if label and (ids is None or id in ids)}:
        session.workspace.set_labels(labels, "Label by folder")
    else:
        session.told.emit("None of these files lies in a class folder. Open a folder that has a subfolder a class.")


def _data_sets(files: list[Entry]) -> list[list[Entry]]:
    """What was opened inside another opened folder belongs to it, as do flat folders side by side to one another."""
    roots = {Path(root) for root in {entry.root for entry in files}}
    outermost = {root: next(up for up in (*reversed(root.parents), root) if up in roots) for root in roots}
    opened: dict[Path, list[Entry]] = {}
    for entry in files:
        opened.setdefault(outermost[Path(entry.root)], []).append(entry)
    groups: dict[tuple[Path, bool], list[Entry]] = {}
    for root, group in opened.items():
        flat = all(Path(entry.source.path).parent == root for entry in group)
        groups.setdefault((root.parent if flat else root, flat), []).extend(group)
    return list(groups.values())
