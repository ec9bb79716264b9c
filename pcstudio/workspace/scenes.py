"""A scene's objects as rows under it, and changes to them as undo steps."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Final

from pcstudio.formats.label_fields import LabelFields, label_fields
from pcstudio.geometry.place import INDOOR_CLASSES
from pcstudio.inference.replies import Direction, Row, Vector
from pcstudio.inference.requests import MOST_CHECKED_ROOMS, CheckedScene
from pcstudio.inference.source import Source
from pcstudio.models.card import read_card
from pcstudio.settings.names import DEFAULT_MODEL
from pcstudio.workspace.collection import DISCARDED, MOST_DISCARDED
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.state import Workspace
from pcstudio.workspace.store import RECORDS

KIND: Final = "scenes"
_KEPT_SECONDS = 7 * 24 * 3600


def records_folder(workspace: Workspace) -> Path:
    """Where the files that say which points make each object are kept."""
    return workspace.folder / RECORDS


def parts_of(workspace: Workspace, scene: str) -> list[Entry]:
    """The scene's objects, by number."""
    children = (workspace.entries[id] for id in workspace.children(scene))
    return sorted((entry for entry in children if entry.source.kind == KIND), key=lambda part: part.number)


def current_scene(workspace: Workspace) -> str | None:
    """The split scene that the current row is, or is part of."""
    entry = workspace.entries.get(workspace.current or "")
    id = entry and (entry.parent or entry.id)
    return id if id and workspace.has_children(id) else None


def selected_parts(workspace: Workspace) -> list[Entry]:
    """Those of the current scene."""
    scene, selected = current_scene(workspace), map(workspace.entries.get, workspace.selected)
    return sorted((part for part in selected if part and part.parent == scene), key=lambda part: part.number)


def selected_scenes(workspace: Workspace) -> list[Entry]:
    """The selected rows that are scenes or objects of one, as those scenes, in the table's order."""
    entries = workspace.entries
    ids = {entries[id].parent or id for id in (*workspace.selected, workspace.current) if id in entries}
    return sorted((entries[id] for id in ids if workspace.is_scene(id)), key=lambda scene: scene.position)


def own_labels(entry: Entry) -> LabelFields | None:
    """The fields in which its file marks objects itself, if it has any."""
    return label_fields(entry.facts.fields) if entry.facts and entry.source.kind == "file" else None


def new_part(scene: Entry, item: str, number: int, up: Direction | None, model: str, unit: str | None) -> Entry:
    """An entry, not yet added, for the object whose record is `item`."""
    name = f"{Path(scene.name).stem} #{number}"
    return Entry(Source(scene.source.path, KIND, item), name, scene.id, up, model=model, unit=unit)


def changed_part(scene: Entry, part: Entry, item: str) -> Entry:
    """The same row, with its number, label and place, on other points."""
    entry = new_part(scene, item, part.number, part.up, part.model, part.unit)
    entry.label, entry.position = part.label, part.position
    return entry


def up_of(part: Entry) -> Vector:
    """The direction that the object's scene was split under."""
    assert isinstance(part.up, tuple)
    return part.up


def discarded_rows(workspace: Workspace) -> list[Row]:
    """The latest objects that the user has discarded from the project's scenes, unless they are back with a label."""
    rows = []
    for name, about in workspace.settings_under(DISCARDED).items():
        if about and about[0] in workspace.entries:
            scene, up, model, unit = about
            source = Source(workspace.entries[scene].source.path, KIND, str(records_folder(workspace) / name))
            if not ((back := workspace.find(source)) and back.label):
                source, model = replace(source, unit=workspace.unit or unit), workspace.picked or model or DEFAULT_MODEL
                rows.append(Row(name, source, tuple(up), model=model, without=workspace.without))
    return rows[-MOST_DISCARDED:]


def checked_rooms(workspace: Workspace, besides: str) -> list[CheckedScene]:
    """The latest of the other split rooms in which the user has labelled or discarded something."""
    discarded: dict[str, list[str]] = defaultdict(list)
    for name, about in workspace.settings_under(DISCARDED).items():
        if about:
            discarded[about[0]].append(str(records_folder(workspace) / name))
    checked = {entry.parent for entry in workspace.entries.values() if entry.label} | discarded.keys()
    rooms = []
    for id in sorted((checked - {besides}) & workspace.entries.keys(), key=lambda id: workspace.entries[id].position):
        if (parts := parts_of(workspace, id)) and _in_room(parts[0]):
            labels = {part.source.item: part.label for part in parts}
            gone = [record for record in discarded.get(id, ()) if record not in labels]
            rooms.append(CheckedScene(workspace.row(id).source, up_of(parts[0]), labels, gone))
    return rooms[-MOST_CHECKED_ROOMS:]


def _in_room(part: Entry) -> bool:
    return read_card(part.model or DEFAULT_MODEL).architecture.place_classes == INDOOR_CLASSES


def replace_parts(
    workspace: Workspace, text: str, old: Sequence[Entry], new: Sequence[Entry], discarding: bool = False
) -> None:
    """One undo step, unless another window has changed the scene meanwhile."""

    def swap(out: Sequence[Entry], into: Sequence[Entry]) -> bool:
        scene = (*out, *into)[0].parent
        if scene not in workspace.entries or workspace.reload_parts(scene):
            return False
        if not workspace.selected.isdisjoint(entry.id for entry in out):
            workspace.select([scene], scene)
        workspace.remove(entry.id for entry in out)
        workspace.add(into)
        if discarding:
            workspace.note_discarded(old, out is old)
        return True

    if (old or new) and swap(old, new):
        workspace.history.push(text, lambda: swap(old, new), lambda: swap(new, old))


def sweep_records(workspace: Workspace) -> None:
    """Deletes records that no row uses, once they are too old for another window to undo its way back to them."""
    used = {Path(entry.source.item).name for entry in workspace.entries.values() if entry.source.kind == KIND}
    used.update(name for name, about in workspace.settings_under(DISCARDED).items() if about)
    for path in records_folder(workspace).glob("*.npz"):
        with suppress(OSError):
            if path.name not in used and time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
