"""Which objects the table lists, and in what order."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from pcstudio.workspace.classified import ClassifiedCollection
from pcstudio.workspace.objects import Entry

Sort = Literal["added", "name", "class", "confidence", "label"]

STATUSES: dict[str, Callable[[ClassifiedCollection, Entry], object]] = {
    "All": lambda workspace, entry: True,
    "Unsure": lambda workspace, entry: workspace.is_unsure(entry.id),
    "Labelled": lambda workspace, entry: entry.label,
    "Unlabelled": lambda workspace, entry: not entry.label,
    "Mismatched": lambda workspace, entry: (
        entry.label and (result := workspace.result(entry.id)) and result.label != entry.label
    ),
    "Flagged": lambda workspace, entry: workspace.flags(entry.id),
    "Scenes": lambda workspace, entry: workspace.is_scene(entry.id),
    "Failed": lambda workspace, entry: entry.error or entry.missing,
}

_NUMBER = re.compile(r"\d+")


@lru_cache(maxsize=1 << 17)
def _natural(name: str) -> str:
    """scan_2 goes before scan_10."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name.casefold())


@dataclass
class RowFilter:
    """An object is listed if it is in `subset`, has the `status`, and matches every word of `search`."""

    search: str = ""
    status: str = "All"
    subset: frozenset[str] | None = None
    subset_title: str = ""
    sort: Sort = "added"
    descending: bool = False
    collapsed: set[str] = field(default_factory=set)
    """Scenes whose objects are folded away."""

    @property
    def filters(self) -> bool:
        """Whether it can leave any object out."""
        return bool(self.search.strip()) or self.status != "All" or self.subset is not None

    @property
    def follows_answers(self) -> bool:
        """Whether a new result or label can move a row."""
        return bool(self.search.strip()) or self.status != "All" or self.sort not in ("added", "name")

    def passing(self, workspace: ClassifiedCollection, entries: list[Entry]) -> list[Entry]:
        """Those that it lets through, in the order given."""
        if self.subset is not None:
            entries = [entry for entry in entries if entry.id in self.subset]
        if self.status != "All":
            passes = STATUSES[self.status]
            entries = [entry for entry in entries if passes(workspace, entry)]
        for word in self.search.casefold().split():
            entries = [entry for entry in entries if word in _searched(workspace, entry)]
        return entries

    def ids(self, workspace: ClassifiedCollection) -> list[str]:
        """The table's rows: filtered, sorted, and with a scene's objects under it."""
        entries = self._sorted(workspace, self.passing(workspace, list(workspace.entries.values())))
        ids = [entry.id for entry in entries]
        # A ranking runs across scenes; in the other orders, objects stay under their scene.
        if self.sort == "confidence" or not any(entry.parent for entry in entries):
            return ids
        listed = set(ids)
        families: dict[str, list[str]] = {}
        for entry in entries:
            families.setdefault(entry.parent if entry.parent in listed else "", []).append(entry.id)

        def family(parent: str) -> list[str]:
            members = []
            for id in families.get(parent, ()):
                members.append(id)
                if id in families and (self.filters or id not in self.collapsed):
                    members += family(id)
            return members

        return family("")

    def _sorted(self, workspace: ClassifiedCollection, entries: list[Entry]) -> list[Entry]:
        key: Callable[[Entry], Any] = {
            "added": lambda entry: entry.position,
            "name": lambda entry: _natural(entry.name),
            "class": lambda entry: (result := workspace.result(entry.id)) and result.label.casefold(),
            "confidence": lambda entry: (
                (result := workspace.result(entry.id)) and result.confidence - workspace.is_unsure(entry.id)
            ),
            "label": lambda entry: entry.label.casefold() or None,
        }[self.sort]
        keys = [key(entry) for entry in entries]
        ranked = sorted(
            (index for index, value in enumerate(keys) if value is not None),
            key=keys.__getitem__,
            reverse=self.descending,
        )
        blank = [entry for entry, value in zip(entries, keys, strict=True) if value is None]
        return [entries[index] for index in ranked] + blank


def _searched(workspace: ClassifiedCollection, entry: Entry) -> str:
    result = workspace.result(entry.id)
    return f"{entry.folder}/{entry.name} {entry.label} {result.label if result else ''}".casefold()
