"""The objects that a run may learn from, and the part of them that it holds out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pcstudio.datasets.duplicates import alike_groups, find_copies
from pcstudio.datasets.listing import Listing
from pcstudio.datasets.objects import POINTS, Objects, load_objects
from pcstudio.geometry.prepare import Sampler
from pcstudio.monitor import Monitor
from pcstudio.settings.events import ClassCount, DataSummary

TRAINING_SPLITS = ("train", "validation")


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What a run may learn from."""

    listing: Listing
    objects: Objects
    """The training split, less any copy of a test object."""
    summary: DataSummary

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted({item.label for item in self.objects.items} - {""}))


def load_training_data(
    listing: Listing, monitor: Monitor, sampler: Sampler, width: int = POINTS, normals: bool = False
) -> TrainingData:
    """Reads the training split, and leaves out its copies of test objects."""
    for note in listing.notes:
        monitor.note(note)
    objects = load_objects(listing, TRAINING_SPLITS, monitor, sampler, width, normals)
    test = load_objects(listing, ("test",), monitor, sampler)
    originals = find_copies(objects.signatures, test.signatures)
    # A class of nothing but copies stays; evaluation then leaves out the test objects that were learned.
    distinct = {item.label for item, original in zip(objects.items, originals, strict=True) if original < 0}
    originals[[item.label not in distinct for item in objects.items]] = -1
    duplicates = tuple((objects.items[i].name, test.items[originals[i]].name) for i in np.flatnonzero(originals >= 0))
    if duplicates:
        objects = objects.take(np.flatnonzero(originals < 0))

    train_counts, test_counts = (Counter(item.label for item in part.items) for part in (objects, test))
    samples = {item.label: item.key for item in reversed(objects.items + test.items)}
    summary = DataSummary(
        name=listing.name,
        layout=listing.layout,
        up=listing.up,
        train=len(objects),
        test=len(test),
        classes=tuple(
            ClassCount(name=name, train=train_counts[name], test=test_counts[name], sample=sample)
            for name, sample in sorted(samples.items())
        ),
        unreadable=listing.ignored + objects.unreadable + test.unreadable,
        duplicates=duplicates,
        failed=len(objects.unreadable + test.unreadable),
    )
    return TrainingData(listing, objects, summary)


def hold_out(objects: Objects, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Indices to train on and to validate on, the same for every seed so that runs can be compared.

    Each class gives its share, or the data set's own validation split is used. Look-alikes stay on one side.
    """
    if not share or not objects.items[0].label:
        return np.arange(len(objects)), np.arange(0)
    sizes = Counter(item.label for item in objects.items)
    groups = alike_groups(objects.signatures, objects.labels(list(sizes)))
    held = np.array([item.split == "validation" for item in objects.items])
    if held.any() and not held.all():
        return np.flatnonzero(~held), np.flatnonzero(held & ~np.isin(groups, groups[~held]))

    members: dict[int, Counter[str]] = {}
    for group, item in zip(groups.tolist(), objects.items, strict=True):
        members.setdefault(group, Counter())[item.label] += 1
    room = Counter({label: max(round(share * size), 1) for label, size in sizes.items() if size >= 4})
    chosen = []
    for group in np.random.default_rng(0).permutation(len(members)).tolist():
        if all(room[label] >= count for label, count in members[group].items()):
            room.subtract(members[group])
            chosen.append(group)
    held = np.isin(groups, chosen)
    return np.flatnonzero(~held), np.flatnonzero(held)
