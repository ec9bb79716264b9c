"""The objects that `indoor` learns from, as its network's features."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pcstudio.errors import ShapeError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.filling import filled
from pcstudio.geometry.place import INDOOR_CLASSES
from pcstudio.models.indoor.network import SHAPE_CLASSES
from pcstudio.models.model import Model
from pcstudio.models.ops.neighbours import farthest_points
from pcstudio.models.orientation import OrientedCloud
from pcstudio.models.true_size.features import Boxed, boxed
from scripts.fit_indoor.stock import FIRST_SEED, ROOMS, Stock, label_of
from synthetic.rooms.cut_outs import FEWEST_POINTS, cut_out, lone_objects

COPIES = dict.fromkeys(("bathtub", "bed", "desk", "night_stand", "refrigerator", "shelf", "sink", "sofa", "toilet"), 2)
COPIES |= {"other": 0.35, "box": 0.5, "bin": 0.6, "chair": 0.8, "window": 0.5, "pillow": 0.6}
"""How many cuts of each object are taken on average, where not one."""
ROOMS_A_FILE, LONE_FILES, LONE_A_FILE = 50, 8, 500
SHAPE_SHARE = 0.3
"""The head on shape is linear, and needs only this share of the objects."""


class Objects(NamedTuple):
    """The fields of `Boxed`, and then three more."""

    points: Tensor
    normals: Tensor
    texture: Tensor
    area: Tensor
    lift: Tensor
    """NaN for an object from no room."""
    answers: Tensor
    """moment's; NaN where they were not computed."""
    labels: Tensor

    def boxed(self, rows: Tensor) -> Boxed:
        return Boxed(*(values[rows].float() for values in self[:4]))


def room_objects(stock: Stock, numbers: Sequence[int], strength: float = 1) -> list[tuple[int, np.ndarray]]:
    """Labels and points, with the floor at z = 0."""
    found = []
    for number in numbers:
        scene, rng = stock.room(number)[0], np.random.default_rng(number)
        sizes = np.bincount(scene.instances, minlength=len(scene.kinds) + 1)
        for index, label in enumerate(map(label_of, scene.kinds), 1):
            copies = int(COPIES.get(INDOOR_CLASSES[label], 1) + rng.random()) * (sizes[index] >= FEWEST_POINTS)
            found += [(label, cut_out(scene, index, rng, strength)) for _ in range(copies)]
    return found


@torch.no_grad()
def measured(model: Model, found: list[tuple[int, np.ndarray]], on_floor: bool, share: float) -> list[np.ndarray]:
    """The fields of `Objects`."""
    network, rows, columns = model.network, [], []
    for label, points in found:
        with suppress(ShapeError):
            cloud = filled(model.prepare(Cloud(points, axes="lengths", cut_out=True)), 128, farthest_points)
            rows.append((OrientedCloud(cloud, "z"), points[:, 2].min() if on_floor else np.nan, label))
    rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
    for start in range(0, len(rows), 16):
        clouds, lifts, labels = zip(*rows[start : start + 16], strict=True)
        batch, answers = model.batch(clouds), torch.full((len(clouds), SHAPE_CLASSES), np.nan)
        shape = boxed((batch.points * batch.radii[:, None, None]).float(), batch.counts)
        if start < share * len(rows):
            answers = network.shape_features(network.moment.features_on_device(batch))[0]
        columns.append([*(part.half() for part in shape), np.float32(lifts)[:, None], answers, np.array(labels)])
    return [np.concatenate(column) for column in zip(*columns, strict=True)]


def training_objects(stock: Stock, model: Model) -> Objects:
    """Cut out of the rooms, and scanned on their own."""

    def from_rooms(first: int) -> list[np.ndarray]:
        found = room_objects(stock, range(first, min(first + ROOMS_A_FILE, ROOMS.stop)))
        return measured(model, found, True, SHAPE_SHARE)

    def lone(seed: int) -> list[np.ndarray]:
        made = lone_objects(FIRST_SEED + seed, LONE_A_FILE, stock.models, stock.catalogue)
        return measured(model, [(label_of(kind), points) for kind, points in made], False, SHAPE_SHARE)

    files = [stock.kept(f"objects/{first}", lambda at=first: from_rooms(at)) for first in ROOMS[::ROOMS_A_FILE]]
    files += [stock.kept(f"objects/lone-{seed}", lambda at=seed: lone(at)) for seed in range(LONE_FILES)]
    return Objects(*(torch.from_numpy(np.concatenate(column)) for column in zip(*files, strict=True)))
