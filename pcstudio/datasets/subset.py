"""Part of a data set: some of its classes, or a few objects of each."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pcstudio.datasets.listing import Listing, plain_class
from pcstudio.errors import UsageError


def subset(listing: Listing, classes: Sequence[str], per_class: int | None) -> Listing:
    """At most `per_class` objects of each class in each split, of `classes` or else of them all.

    The draw follows from the objects' names alone, so every run gets the same, and a larger one holds a smaller.
    """
    items, limits = listing.items, []
    if classes:
        wanted = {_spelling(listing, name) for name in classes}
        items = [item for item in items if item.label in wanted]
        limits.append(f"{len(wanted)} of its {len(listing.classes)} classes")
    if per_class:
        taken: Counter[tuple[str, str]] = Counter()
        kept = set()
        for item in sorted(items, key=lambda item: hashlib.sha256(os.fsencode(item.key)).digest()):
            taken[item.split, item.label] += 1
            if taken[item.split, item.label] <= per_class:
                kept.add(item)
        items = [item for item in items if item in kept]
        limits.append(f"at most {per_class} objects of a class in each split")
    if len(items) == len(listing.items):
        return listing
    note = f"Part of {listing.name}: {', and '.join(limits)}."
    return replace(listing, items=items, notes=(*listing.notes, note), partial=True)


def _spelling(listing: Listing, name: str) -> str:
    classes = listing.classes
    if found := name if name in classes else {plain_class(own): own for own in classes}.get(plain_class(name)):
        return found
    raise UsageError(f"{listing.name} has no class {name!r}; it has {', '.join(classes) or 'no labels'}")
