"""Calibrates a shipped model in place: python scripts/calibrate_shipped.py DATASET NAME

For weights that saw every training object, so that deformed ones must stand in for unseen ones. The deformation grows
or shrinks until one in ten is misread, which makes them about as hard whatever the weights have memorised.
"""

import sys

import numpy as np
import torch

from pcstudio.datasets.layouts import list_dataset, locate
from pcstudio.datasets.objects import load_objects
from pcstudio.evaluation.calibration import Sample, balanced_draw, calibrate, read_sample
from pcstudio.models import kernels
from pcstudio.models.card import model_folder
from pcstudio.models.folder import load_model, save_model
from pcstudio.models.model import Model
from pcstudio.settings.recipe import Augmentation
from pcstudio.training.augment import augment

MISREAD = 0.1
ROUND = 40
OBJECTS = 1800


def unseen_sample(model: Model, clouds: np.ndarray, labels: np.ndarray) -> Sample:
    torch.manual_seed(0)
    strength, rounds, width = 0.4, [], clouds.shape[1]
    for chosen in np.array_split(np.arange(len(clouds)), len(clouds) // ROUND):
        settings, counts = Augmentation(stretch=strength, warp=0.3 * strength), torch.full((len(chosen),), width)
        deformed = augment(torch.from_numpy(clouds[chosen]), counts, width, settings, False, True).points.numpy()
        sample = read_sample(model, list(deformed), labels[chosen], len(chosen))
        strength = np.clip(strength + MISREAD - np.mean(sample.scores.argmax(1) != sample.labels), 0, 1)
        rounds.append(sample)
    print(f"The deformation settled at {strength:.2f}")
    return Sample(*map(np.concatenate, zip(*rounds, strict=True)))


def main(dataset: str, name: str) -> None:
    kernels.require()
    model = load_model(name)
    objects = load_objects(list_dataset(locate(dataset)), ("train", "validation"))
    labels = objects.labels(model.classes)
    drawn = balanced_draw(labels, OBJECTS)
    np.random.default_rng(0).shuffle(drawn)
    known, held = np.array_split(drawn, 2)
    model = calibrate(
        model,
        read_sample(model, [objects.cloud(index) for index in known], labels[known], len(known)),
        unseen_sample(model, objects.points[held], labels[held]),
    )
    save_model(model, model_folder(name))
    print(f"{name}: temperature {model.novelty.temperature[0]:.3f}, threshold {model.novelty.threshold[0]:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
