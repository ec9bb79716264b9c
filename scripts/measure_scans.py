"""Compares moment models without the test split: python scripts/measure_scans.py MODELNET40 YCB KITTI MODEL...

Prints percent right, in any pose and given the up axis, on the validation objects of resources/recipes/moment.json, on
simulated room scans of those that are furniture, and on the real scans that belong to a ModelNet40 class.
"""

import sys
from pathlib import Path

import numpy as np
import torch

import pcstudio
from pcstudio.datasets.layouts import list_dataset, locate
from pcstudio.datasets.objects import load_objects
from pcstudio.datasets.splits import hold_out
from pcstudio.models import kernels
from pcstudio.models.ops.neighbours import farthest_points
from pcstudio.monitor import Monitor
from pcstudio.settings.paths import RESOURCES
from pcstudio.settings.recipe import Augmentation, Recipe, read_recipe
from pcstudio.training.augment import augment

SCANS_AN_OBJECT = 3
YCB = {"bowl": "bowl", "mug": "cup", "*_cups": "cup", "*_bottle": "bottle", "bleach_cleanser": "bottle"}
KITTI = {"car": "car", "pedestrian": "person"}

Examples = list[tuple[np.ndarray, str]]


def held_out(modelnet: str) -> dict[str, Examples]:
    recipe = Recipe.model_validate(read_recipe(RESOURCES / "recipes" / "moment.json"))
    objects = load_objects(list_dataset(locate(modelnet)), ("train",), Monitor(), farthest_points, recipe.pool)
    held = hold_out(objects, recipe.validation)[1]
    furniture = [index for index in held if objects.items[index].label in recipe.room_classes] * SCANS_AN_OBJECT
    torch.manual_seed(0)
    points, counts = (torch.from_numpy(values[furniture]) for values in (objects.points, objects.counts))
    scans = augment(points, counts, recipe.points, Augmentation(room_scanned=1), True, True)
    return {
        "validation": [(objects.cloud(index)[: recipe.points], objects.items[index].label) for index in held],
        "simulated scans": [
            (scan[:count].numpy(), objects.items[index].label)
            for scan, count, index in zip(scans.points, scans.counts, furniture, strict=True)
        ],
    }


def real(folder: str, patterns: dict[str, str], ending: str) -> Examples:
    files = [(file, label) for pattern, label in patterns.items() for file in Path(folder).glob(pattern + ending)]
    return [(pcstudio.read(file).points, label) for file, label in files]


def main(modelnet: str, ycb: str, kitti: str, *names: str) -> None:
    kernels.require()
    sets = held_out(modelnet) | {"YCB": real(ycb, YCB, ".ply"), "KITTI": real(kitti, KITTI, "/train/*.npy")}
    models = [pcstudio.load_model(name) for name in names]
    for title, examples in sets.items():
        print(f"{title} ({len(examples)})")
        shapes = [models[0].prepare(cloud) for cloud, _ in examples]
        labels = np.array([models[0].classes.index(label) for _, label in examples])
        answers = np.array([[model.answer(shapes, up).probabilities for up in (None, "z")] for model in models])
        for name, answer in (*zip(names, answers, strict=True), *[("their mean", answers.mean(0))] * (len(names) > 1)):
            right = (answer.argmax(-1) == labels).mean(1)
            loss = -np.log(answer[0, np.arange(len(labels)), labels]).mean()
            print(f"  {name:<30}{100 * right[0]:6.1f}{100 * right[1]:6.1f}   log loss {loss:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
