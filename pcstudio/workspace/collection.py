"""The objects of a workspace and the user's labels, saved as they change."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pcstudio.inference.source import Source
from pcstudio.workspace.history import History
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.relocation import moved_source
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.store import Store

Ids = list[str]
DISCARDED = "discarded:"
"""Before a record's name, the setting that holds its scene, up direction, model and unit."""
MOST_DISCARDED = 300
_OF_THE_PROJECT = {
    "answer_keys",
    "class color",
    "current",
    "discarded",
    "labels",
    "location",
    "model",
    "picked",
    "teaching",
    "unit",
    "up",
    "without",
}
"""Any other setting, up to its colon, is the user's preference in every project."""


class Collection:
    """Entries by id, with undo. `complain` is told of trouble with saving, from any thread."""

    def __init__(self, folder: Path, complain: Callable[[str], object], preferences: Path | None) -> None:
        self.folder = folder
        self.history = History()
        self.entries: dict[str, Entry] = {}
        self.added: Signal[[Ids]] = Signal()
        self.removed: Signal[[Ids]] = Signal()
        self.changed: Signal[[Ids]] = Signal()
        """Anything that a row shows."""
        self.labels_changed: Signal[[Ids]] = Signal()
        self.discards_changed: Signal[[]] = Signal()
        self._complain = complain
        self._by_source: dict[Source, Entry] = {}
        self._children: dict[str, dict[str, None]] = {}
        self._store = Store(folder, complain)
        self._preferences = Store(preferences, complain, settings_only=True) if preferences else self._store
        for entry in self._store.entries:
            self._index(entry)
        self._store.entries = []
        self._position = max((entry.position for entry in self.entries.values()), default=0)
        used = dict.fromkeys(entry.label for entry in self.entries.values() if entry.label)
        self.label_names: list[str] = [
            name for name in dict.fromkeys([*self.setting("labels", []), *used]) if name in used
        ]
        """In order of first use; the first nine are on the number keys."""

    def setting(self, key: str, default: Any = None) -> Any:
        """The project's own, or the user's preference in every project."""
        return self._holder(key).settings.get(key, default)

    def set_setting(self, key: str, value: Any) -> None:
        """The value must be one that JSON holds."""
        self._holder(key).save_setting(key, value)

    def settings_under(self, prefix: str) -> dict[str, Any]:
        """A list kept as one setting an item survives two windows adding to it."""
        settings = self._holder(prefix).settings
        return {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}

    def flush(self) -> bool:
        """Waits a moment for the latest changes to be saved, and says whether they are."""
        return self._store.flush()

    def close(self) -> None:
        """Saves what is left."""
        self._store.close()
        self._preferences.close()

    def find(self, source: Source) -> Entry | None:
        """The entry that reads this source, if there is one."""
        return self._by_source.get(source)

    def reads(self, path: Path) -> bool:
        """Whether an object comes from this file, under this name or through a linked folder."""
        name = path.name.casefold()
        namesakes = (Path(source.path) for source in self._by_source if source.path.casefold().endswith(name))
        return path.exists() and any(other.exists() and other.samefile(path) for other in namesakes)

    def children(self, id: str) -> Ids:
        """The ids of a scene's objects, in the order of their arrival."""
        return list(self._children.get(id, ()))

    def has_children(self, id: str) -> bool:
        """Whether it is a scene that has been split."""
        return id in self._children

    def add(self, entries: Iterable[Entry]) -> Ids:
        """The ids, in order. A source that is already here keeps its entry."""
        ids, new, opened = [], [], []
        # By the clock, so that two windows' objects also list in the order of their arrival.
        self._position = max(self._position, time.time_ns() // 1000)
        for entry in entries:
            if (known := self.find(entry.source)) is None:
                entry.id = entry.id if entry.id and entry.id not in self.entries else self._new_id(entry.source)
                self._position += 1
                entry.position = entry.position or self._position
                self._index(known := entry)
                new.append(entry)
            elif known.transient and not entry.transient:
                opened.append(known)
            ids.append(known.id)
        self._keep(opened + [self.entries[id] for id in {entry.parent for entry in new} if id in self.entries])
        if new:
            self._store.save(new)
            self._name_labels(entry.label for entry in new)
            self.added.emit([entry.id for entry in new])
            self._announce_parents(new)
            if labelled := [entry.id for entry in new if entry.label]:
                self.labels_changed.emit(labelled)
        return ids

    def remove(self, ids: Iterable[str]) -> list[Entry]:
        """Takes the objects and their parts off the list, and leaves their files alone."""
        gone = {id: self.entries[id] for id in self._with_parts(ids)}
        for entry in gone.values():
            del self.entries[entry.id]
            self._by_source.pop(entry.source, None)
            if siblings := self._children.get(entry.parent):
                del siblings[entry.id]
                if not siblings:
                    del self._children[entry.parent]
        if gone:
            self._store.delete(gone.values())
            self.removed.emit(list(gone))
            self._announce_parents(gone.values())
            if labelled := [entry.id for entry in gone.values() if entry.label]:
                self.labels_changed.emit(labelled)
        return list(gone.values())

    def reload_parts(self, scene: str) -> bool:
        """Takes over what another window has made of a scene. True, with a message, if its objects are others now."""
        if (saved := self._store.read_labels(scene)) is None:
            return False
        if relabelled := {id: new for id, new in saved.items() if id in self.entries and new != self.entries[id].label}:
            self._write_labels(relabelled)
        here, there = set(self.children(scene)), set(saved)
        if here != there:
            self.remove(here - there)
            self.add(part for part in self._store.read_parts(scene) if part.id not in here)
            self.history.clear()
            self._complain(
                f"Another window has changed the objects of {self.entries[scene].name}. "
                "They are shown as it left them: make your change again if it is still needed."
            )
        return here != there

    def discard(self, ids: Iterable[str]) -> None:
        """As `remove`, as one undo step."""

        def redo() -> None:
            self.remove(entry.id for entry in gone)
            self.note_discarded(gone, True)

        def undo() -> None:
            self.note_discarded(gone, False)
            self.add(gone)

        if gone := self.remove(ids):
            self.note_discarded(gone, True)
            self.history.push("Remove object" if len(gone) == 1 else f"Remove {len(gone):,} objects", redo, undo)

    def note_discarded(self, entries: Iterable[Entry], discarded: bool) -> None:
        """What a user takes out of a scene that they keep is an example of what is not an object."""
        if parts := [entry for entry in entries if entry.parent in self.entries][-MOST_DISCARDED:]:
            for part in parts:
                about = [part.parent, part.up, part.model, part.unit] if discarded else None
                self.set_setting(DISCARDED + Path(part.source.item).name, about)
            self.discards_changed.emit()

    def set_labels(self, labels: Mapping[str, str], text: str = "Label") -> None:
        """One undo step. An empty name takes the label off."""
        for scene in {self.entries[id].parent for id in labels if id in self.entries} & self.entries.keys():
            self.reload_parts(scene)
        new = {id: name.strip() for id, name in labels.items() if id in self.entries}
        new = {id: name for id, name in new.items() if name != self.entries[id].label}
        old = {id: self.entries[id].label for id in new}
        if new:
            self.history.do(text, lambda: self._write_labels(new), lambda: self._write_labels(old))

    def rename_label(self, old: str, new: str) -> None:
        """The new name takes over the old one's key; an empty one removes the label everywhere."""
        names = dict.fromkeys(new if name == old else name for name in self.label_names)
        self.label_names = [name for name in names if name]
        self.set_setting("labels", self.label_names)
        owners = [entry.id for entry in self.entries.values() if entry.label == old]
        self.set_labels(dict.fromkeys(owners, new), "Rename label" if new else "Remove label")
        self.labels_changed.emit([])

    def move(self, paths: Mapping[str, str]) -> Ids:
        """Points objects at their files' new paths. A copy that was opened from there gives way, but for its label."""
        moved = []
        for entry in [entry for entry in self.entries.values() if entry.source.path in paths]:
            source = moved_source(entry.source, paths[entry.source.path])
            if (twin := self.find(source)) is not None:
                self._write_labels({entry.id: twin.label or entry.label})
                self.remove([twin.id])
            self._by_source.pop(entry.source, None)
            entry.source, entry.missing = source, False
            self._by_source[source] = entry
            moved.append(entry)
        self._store.save(moved, "place")
        self.changed.emit(ids := [entry.id for entry in moved])
        return ids

    def _holder(self, key: str) -> Store:
        return self._store if key.partition(":")[0] in _OF_THE_PROJECT else self._preferences

    def _keep(self, entries: list[Entry]) -> None:
        for entry in entries:
            entry.transient = False
        self._store.save(entries)

    def _index(self, entry: Entry) -> None:
        self.entries[entry.id] = self._by_source[entry.source] = entry
        if entry.parent:
            self._children.setdefault(entry.parent, {})[entry.id] = None

    def _new_id(self, source: Source) -> str:
        """Made from the source, so that two windows which open one file agree."""
        id = ascii((source.path, source.kind, source.item))
        while (id := hashlib.blake2b(id.encode(), digest_size=8).hexdigest()) in self.entries:
            pass
        return id

    def _with_parts(self, ids: Iterable[str]) -> Iterable[str]:
        for id in ids:
            if id in self.entries:
                yield id
                if id in self._children:
                    yield from self._with_parts(self.children(id))

    def _announce_parents(self, entries: Iterable[Entry]) -> None:
        if parents := {entry.parent for entry in entries if entry.parent in self.entries}:
            self.changed.emit(list(parents))

    def _name_labels(self, names: Iterable[str]) -> None:
        if new := [name for name in dict.fromkeys(names) if name and name not in self.label_names]:
            self.label_names += new
            self.set_setting("labels", self.label_names)

    def _write_labels(self, labels: Mapping[str, str]) -> None:
        ids = [id for id in labels if id in self.entries]
        for id in ids:
            self.entries[id].label = labels[id]
            self.entries[id].transient = False
        self._store.save((self.entries[id] for id in ids), "label")
        self._name_labels(labels[id] for id in ids)
        self.changed.emit(ids)
        self.labels_changed.emit(ids)
