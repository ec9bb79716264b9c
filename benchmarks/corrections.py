"""What labels add to a model that keeps its classes: in real rooms, and as new classes.

    python -m benchmarks.corrections DATA_FOLDER

The folder holds `rooms` as for `benchmarks.rooms`, named ROOM_SCAN.ply, and the data sets `kitti`, `airborne` and
`modelnet40`.
"""

import sys
from collections import Counter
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
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.measures import measure
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.models import kernels
from pcstudio.models.answers import Answers
from pcstudio.models.model import Model
from pcstudio.monitor import Monitor
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.scene import Scene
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
        """A row that is no true object is wrong if it is listed as furniture."""
        names = self.named(model)
        return np.where(self.truth == NOT_AN_OBJECT, np.isin(names, list(FURNITURE)), names != self.truth)

    def correct(self, base: Model, rows: np.ndarray) -> Model:
        return correct_examples(
            base, [self.examples[at] for at in rows], self.truth[rows].tolist(), None, Monitor()
        ).model


def split_rows(base: Model, room: Cloud) -> Objects:
    """A row is the true object that it overlaps by half."""
    analysis, truth = analyse_scene(scene := Scene(room)), true_objects(room)
    table = overlap_table(room.fields["instance"], analysis.instances(Controls()))[:, 1:]
    names = [truth.get(column.argmax(), NOT_AN_OBJECT) if column.max() >= 0.5 else NOT_AN_OBJECT for column in table.T]
    parts = (scene.part(indices, in_lengths=True, place=place) for indices, place in analysis.parts(Controls()))
    return Objects.of(base, list(map(base.prepare, parts)), names, "z")


def cut_outs(base: Model, room: Cloud) -> Objects:
    truth = true_objects(room)
    clouds = [base.prepare(room.points[room.fields["instance"] == number]) for number in truth]
    return Objects.of(base, clouds, list(truth.values()), "z")


def carried_over(base: Model, scans: dict[str, Objects]) -> Iterator[str]:
    """Each scan is corrected in turn: every true object gets its label, and false furniture is discarded."""
    errors: Counter[tuple[str, str, bool, bool]] = Counter()
    for name, scan in scans.items():
        model = scan.correct(base, np.flatnonzero(scan.wrong(base) | (scan.truth != NOT_AN_OBJECT)))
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
    rooms = {path.stem: pcstudio.read(path) for path in sorted((data / "rooms").glob("*.ply"))}
    for title, objects_of in (("Rows of a split", split_rows), ("Objects cut out by their true instances", cut_outs)):
        lines = carried_over(indoor, {name: objects_of(indoor, room) for name, room in rooms.items()})
        print(title, *lines, sep="\n  ", flush=True)
    old, airborne = read_objects(moment, data / "modelnet40", "test"), read_objects(moment, data / "airborne", None)
    kitti = [read_objects(moment, data / "kitti", split) for split in ("train", "test")]
    print(f"Two new KITTI classes: {new_classes(moment, *kitti, old, 2)}")
    print(f"All five KITTI classes: {new_classes(moment, *kitti, old, 5)}")
    print(f"Two new airborne classes: {new_classes(moment, airborne, airborne, old, 2)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
