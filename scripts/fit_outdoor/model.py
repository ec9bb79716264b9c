"""Fits, calibrates and saves the `outdoor` model, on generated objects alone."""

from contextlib import suppress

import numpy as np
import torch

from pcstudio.errors import ShapeError
from pcstudio.evaluation.calibration import calibrate, read_sample
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.filling import filled
from pcstudio.geometry.place import OUTDOOR_CLASSES
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.models import kernels
from pcstudio.models.card import ModelCard, Preparation, Provenance
from pcstudio.models.folder import save_model
from pcstudio.models.model import Model
from pcstudio.models.ops.neighbours import farthest_points
from pcstudio.models.orientation import OrientedCloud
from pcstudio.models.outdoor.architecture import OutdoorSettings
from pcstudio.models.outdoor.network import Outdoor
from pcstudio.models.true_size.features import Boxed
from pcstudio.settings.paths import SHIPPED_FOLDER
from scripts.true_size import fit_true_size
from synthetic.outdoors.cut_outs import cut_out
from synthetic.outdoors.traffic import Meshes

EACH, EPOCHS = 1500, 12
COMMON = {"shrub": 0.5, "truck": 0.5, "cyclist": 0.7, "other": 0.35}
"""How often each class is met, against 1 for the rest."""
CARD = ModelCard(
    name="outdoor",
    description="For lidar objects from the air or the ground, in metres with z up. Free to use at work",
    architecture=OutdoorSettings(),
    classes=OUTDOOR_CLASSES,
    preparation=Preparation(points=512, fill_to=128),
    up="z",
    training=Provenance(
        data="Generated scans of generated objects, and of vehicles, people and garden furniture from Sweet Home 3D",
        terms="Sweet Home 3D's furniture libraries by Scopia, Ola-Kristian Hoff, Kator Legaz, Emmanuel Puybaret, "
        "Reallusion, Blend Swap's artists and others: CC0 or CC BY.",
        objects=EACH * len(OUTDOOR_CLASSES),
        command="python -m scripts.fit_outdoor CATALOGUE_FOLDER TILES_FOLDER",
    ),
)


def objects(
    model: Model, meshes: Meshes, each: int, seed: int, spoil: float = 0
) -> tuple[list[PreparedCloud], list[int]]:
    """`spoil` stretches them, and roughens them, beyond anything that training shows."""
    rng, clouds, labels = np.random.default_rng(seed), [], []
    for label in np.tile(np.arange(len(OUTDOOR_CLASSES)), each).tolist():
        points = cut_out(OUTDOOR_CLASSES[label], rng, meshes) * np.exp(rng.normal(0, spoil, 3))
        with suppress(ShapeError):
            clouds.append(
                model.prepare(Cloud(points + rng.normal(0, spoil / 6, points.shape), axes="lengths", cut_out=True))
            )
            labels.append(label)
    return clouds, labels


def fit_model(meshes: Meshes) -> None:
    torch.manual_seed(0)
    kernels.require()
    model = Model(CARD, network := Outdoor(OutdoorSettings(), len(OUTDOOR_CLASSES)))
    clouds, labels = objects(model, meshes, EACH, seed=0)
    ready = [OrientedCloud(filled(cloud, CARD.preparation.fill_to, farthest_points), "z") for cloud in clouds]
    batches = (network.features_on_device(model.batch(ready[at : at + 32])).boxed for at in range(0, len(ready), 32))
    shapes, lifts = Boxed(*map(torch.cat, zip(*batches, strict=True))), torch.full((len(labels), 1), torch.nan)
    common = [COMMON.get(name, 1) for name in OUTDOOR_CLASSES]
    fit_true_size(network.by_size, shapes, lifts, torch.tensor(labels), common, EPOCHS)
    network.half().float()
    held_out = read_sample(model, *objects(model, meshes, 80, seed=1, spoil=0.15), 800)
    print(f"Held-out accuracy {np.mean(held_out.scores.argmax(1) == held_out.labels):.1%}")
    save_model(calibrate(model, read_sample(model, clouds, labels, 1200), held_out), SHIPPED_FOLDER / "outdoor")
