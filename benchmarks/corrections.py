"""What labels add to a model that keeps its classes: in real rooms, and as new classes.

    python -m benchmarks.corrections DATA_FOLDER

The folder holds `rooms` as for `benchmarks.rooms`, named ROOM_SCAN.ply, and the data sets `kitti`, `airborne` and
`modelnet40`.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pcstudio
from benchmarks.rooms import FURNITURE, true_objects
from benchmarks.scene_scoring import overlap_table
from pcstudio.datasets.layouts import list_dataset
from pcstudio.formats.labels import Marked
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.measures import measure
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.models import kernels
from pcstudio.models.answers import Answers
from pcstudio.models.model import Model
from pcstudio.monitor import Monitor
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.rescan import Checked, Rescan, as_rescan, checked_storeys, labelled_parts
from pcstudio.scenes.scene import Part, Scene
from pcstudio.scenes.split import analyse_scene
from pcstudio.settings.names import NOT_AN_OBJECT
from pcstudio.teaching.correct import correct_examples
from pcstudio.teaching.examples import Example

CHOSEN_ON = ("scene0000", "scene0001", "scene0007")
"""The rooms on which the method's settings were chosen, with the training files of the data sets."""
EXAMPLES = 10


class Objects(NamedTuple):
    """Objects, their true classes, and a base model's answers."""

    examples: list[Example]
    truth: np.ndarray
    before: Answers
    measures: np.ndarray

    @classmethod
    def of(cls, base: Model, clouds: Sequence[PreparedCloud], truth: Sequence[str], up: str | None) -> "Objects":
        examples = [Example(cache(lambda cloud=cloud: cloud), up) for cloud in clouds]
        return cls(examples, np.array(truth), base.answer(clouds, up), np.array(list(map(measure, clouds))))

    def named(self, model: Model) -> np.ndarray:
        answers = model.corrected(self.before, self.measures, model.corrections)
        return np.array(model.classes)[answers.probabilities.argmax(1)]

    def wrong(self, model: Model) -> np.ndarray:
        return self.wrong_as(self.named(model))

    def wrong_as(self, names: np.ndarray) -> np.ndarray:
        """A row that is no true object is wrong if it is listed as furniture."""
        return np.where(self.truth == NOT_AN_OBJECT, np.isin(names, list(FURNITURE)), names != self.truth)

    def correct(self, base: Model, rows: np.ndarray) -> Model:
        return correct_examples(
            base, [self.examples[at] for at in rows], self.truth[rows].tolist(), None, Monitor()
        ).model

    def corrected(self, base: Model) -> Model:
        """Every true object gets its label, and false furniture is discarded."""
        rows = np.flatnonzero(self.wrong(base) | (self.truth != NOT_AN_OBJECT))
        return self.correct(base, rows) if len(rows) else base


class Room:
    """A real scan, and the rows of its split."""

    def __init__(self, base: Model, cloud: Cloud) -> None:
        self.base, self.cloud, self.scene = base, cloud, Scene(cloud)
        self.analysis, self.truth = analyse_scene(self.scene), true_objects(cloud)
        self.parts = self.analysis.parts(Controls())
        self.rows = self.rows_of(self.parts)

    def rows_of(self, parts: Sequence[Part]) -> Objects:
        """A row is the true object that it overlaps by half."""
        instances = np.zeros(len(self.scene.points), int)
        for number, part in enumerate(parts, 1):
            instances[part.indices] = number
        table = overlap_table(self.cloud.fields["instance"], instances)[:, 1:].T
        names = [self.truth.get(row.argmax(), NOT_AN_OBJECT) if row.max() >= 0.5 else NOT_AN_OBJECT for row in table]
        clouds = (self.scene.part(indices, in_lengths=True, place=place) for indices, place in parts)
        return Objects.of(self.base, list(map(self.base.prepare, clouds)), names, "z")

    def checked(self, recut: bool) -> list[Checked]:
        """With its rows labelled or discarded; with `recut`, its furniture is also cut as it truly is."""
        rows = list(zip(self.parts, self.rows.truth.tolist(), self.rows.wrong(self.base), strict=True))
        objects = [Marked(part.indices, name) for part, name, _ in rows if name != NOT_AN_OBJECT]
        false = [part.indices for part, name, wrong in rows if name == NOT_AN_OBJECT and wrong]
        if recut:
            instances = self.cloud.fields["instance"]
            true = (Marked(np.flatnonzero(instances == number), name) for number, name in self.truth.items())
            objects = [one for one in objects if one.label not in FURNITURE]
            objects += [one for one in true if one.label in FURNITURE]
        return checked_storeys("", self.scene, None, objects, false)

    def errors(self, model: Model, rescan: Rescan | None) -> np.ndarray:
        """Misnamed rows, false furniture, and furniture that no row holds."""
        parts = labelled_parts(self.analysis, Controls(), rescan)
        rows, labels = self.rows_of([one.part for one in parts]), np.array([one.label for one in parts])
        wrong, real = rows.wrong_as(np.where(labels != "", labels, rows.named(model))), rows.truth != NOT_AN_OBJECT
        missed = sum(name in FURNITURE for name in self.truth.values()) - np.isin(rows.truth, list(FURNITURE)).sum()
        return np.array([(wrong & real).sum(), (wrong & ~real).sum(), missed])


def rescanned(base: Model, rooms: dict[str, Room]) -> Iterator[str]:
    """Each scan is checked in turn, and every other is split like it."""
    errors: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, 3), int))
    strangers = []
    for name, room in rooms.items():
        labelled, recut, model = room.checked(False), room.checked(True), room.rows.corrected(base)
        for other in rooms.keys() - {name}:
            later, place = rooms[other], other.partition("_")[0]
            rescan = as_rescan(later.analysis, labelled)
            if not name.startswith(place):
                strangers.append(rescan is not None)
                continue
            for how, (namer, follows) in {
                "before": (base, None),
                "labels and discards": (base, rescan),
                "the same, with the taught model": (model, rescan),
                "and the furniture cut right": (model, as_rescan(later.analysis, recut)),
            }.items():
                errors[how][int(place in CHOSEN_ON)] += later.errors(namer, follows)
    for how, (held, chosen) in errors.items():
        yield f"misnamed, false and missed; {how}: {held} (in the rooms that chose the settings, {chosen})"
    yield f"taken for the same room: {sum(strangers)} of {len(strangers)} pairs of different rooms"


def cut_outs(base: Model, room: Cloud) -> Objects:
    truth = true_objects(room)
    clouds = [base.prepare(room.points[room.fields["instance"] == number]) for number in truth]
    return Objects.of(base, clouds, list(truth.values()), "z")


def carried_over(base: Model, scans: dict[str, Objects]) -> Iterator[str]:
    """Each scan is corrected in turn, and the taught model names the objects of every other."""
    errors: Counter[tuple[str, str, bool, bool]] = Counter()
    for name, scan in scans.items():
        model = scan.corrected(base)
        for other in scans.keys() - {name}:
            room, real = other.partition("_")[0], scans[other].truth != NOT_AN_OBJECT
            where = "its other scan" if name.startswith(room) else "the other rooms"
            for after, wrong in enumerate((scans[other].wrong(base), scans[other].wrong(model))):
                errors[where, "misnamed", room in CHOSEN_ON, bool(after)] += (wrong & real).sum()
                errors[where, "false furniture", room in CHOSEN_ON, bool(after)] += (wrong & ~real).sum()
    for where, what in sorted({key[:2] for key, count in errors.items() if count}):
        held, chosen = (" -> ".join(str(errors[where, what, seen, after]) for after in (0, 1)) for seen in (0, 1))
        yield f"{what} in {where}: {held} (in the rooms that chose the settings, {chosen})"


def read_objects(base: Model, folder: Path, split: str | None) -> Objects:
    listing = list_dataset(folder)
    items = [item for item in listing.items if split in (None, item.split)]
    return Objects.of(base, [base.prepare(listing.read(item)) for item in items], [item.label for item in items], None)


def new_classes(base: Model, train: Objects, test: Objects, old: Objects, together: int) -> str:
    """Ten examples of each class, drawn three times for every choice of so many classes; for two, only new ones."""
    names = sorted(set(train.truth) - set(base.classes if together == 2 else ()))
    scores = []
    for classes in combinations(names, together):
        for seed in range(3):
            order = np.random.default_rng(seed).permutation(len(train.truth))
            rows = np.concatenate([order[train.truth[order] == name][:EXAMPLES] for name in classes])
            model, unseen = train.correct(base, rows), ~np.isin(np.arange(len(test.truth)), rows) | (test is not train)
            right = test.named(model) == test.truth
            mean = np.mean([right[unseen & (test.truth == name)].mean() for name in classes])
            scores.append((mean, old.wrong(model).mean() - old.wrong(base).mean()))
    (mean, cost), worst = np.mean(scores, 0), np.max(scores, 0)[1]
    return f"{mean:.1%} right, class mean; the old classes lose {100 * cost:.1f} points, at worst {100 * worst:.1f}"


def main(data: Path) -> None:
    kernels.require()
    indoor, moment = pcstudio.load_model("indoor"), pcstudio.load_model("moment")
    rooms = {path.stem: Room(indoor, pcstudio.read(path)) for path in sorted((data / "rooms").glob("*.ply"))}
    for title, lines in {
        "Split like the room's other scan": rescanned(indoor, rooms),
        "Rows of a split, by the taught model alone": carried_over(
            indoor, {name: room.rows for name, room in rooms.items()}
        ),
        "Objects cut out by their true instances": carried_over(
            indoor, {name: cut_outs(indoor, room.cloud) for name, room in rooms.items()}
        ),
    }.items():
        print(title, *lines, sep="\n  ", flush=True)
    old, airborne = read_objects(moment, data / "modelnet40", "test"), read_objects(moment, data / "airborne", None)
    kitti = [read_objects(moment, data / "kitti", split) for split in ("train", "test")]
    print(f"Two new KITTI classes: {new_classes(moment, *kitti, old, 2)}")
    print(f"All five KITTI classes: {new_classes(moment, *kitti, old, 5)}")
    print(f"Two new airborne classes: {new_classes(moment, airborne, airborne, old, 2)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
