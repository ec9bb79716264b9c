"""Fits, calibrates and saves the `indoor` model."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

from pcstudio.evaluation.calibration import calibrate, read_sample
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.place import INDOOR_CLASSES
from pcstudio.models import kernels
from pcstudio.models.card import ModelCard, Preparation, Provenance
from pcstudio.models.folder import load_model, save_model
from pcstudio.models.indoor.architecture import IndoorSettings
from pcstudio.models.indoor.network import Indoor
from pcstudio.models.model import Model
from pcstudio.models.true_size.features import Boxed, described, in_box, turned
from pcstudio.settings.paths import SHIPPED_FOLDER
from scripts.fit_indoor.objects import Objects, room_objects, training_objects
from scripts.fit_indoor.stock import ROOMS, Stock
from scripts.true_size import BATCH, fit_true_size, varied

EPOCHS = 16
COMMON = {"chair": 6, "cabinet": 3, "table": 3, "door": 3, "shelf": 1.5, "desk": 1.2, "sofa": 1.2, "other": 0.7}
COMMON |= dict.fromkeys(("bathtub", "box", "counter", "curtain", "pillow", "plant", "refrigerator", "window"), 0.5)
"""How often each class is met, against 1 for the rest."""
UPRIGHT_ODDS = 6
"""That an object is given the right way up."""
HELD_OUT_ROOMS = range(ROOMS.stop, ROOMS.stop + 30)
HELD_OUT_DAMAGE = 2.5
"""Real scans are harder than generated ones, so the confidence is fitted on cuts that are spoiled this much more."""

LEAST_SURE, CONFIDENCE_WEIGHT = 0.65, 12
"""An object of usual strangeness is sure from this confidence on, and a stranger one needs a little more."""

CARD = ModelCard(
    name="indoor",
    description="For scanned furniture, in metres with z up: it reads true size, and an object's place in its room",
    architecture=IndoorSettings(),
    classes=INDOOR_CLASSES,
    preparation=Preparation(points=512, fill_to=128),
    up="z",
    training=Provenance(
        data="Generated rooms, furnished from Sweet Home 3D's furniture libraries and ModelNet40's training split",
        terms="Sweet Home 3D's furniture libraries by Scopia, Ola-Kristian Hoff, Kator Legaz, Emmanuel Puybaret, "
        "Reallusion, Blend Swap's artists and others: CC0 or CC BY. ModelNet, Wu et al. 2015; headings by Sedaghat "
        "et al. 2017. For academic research.",
        command="python -m scripts.fit_indoor MODELNET40_FOLDER CATALOGUE_FOLDER WORK_FOLDER",
    ),
)


def untrained() -> Model:
    """With the shipped `moment` inside."""
    torch.manual_seed(0)
    kernels.require()
    network = Indoor(IndoorSettings(), len(INDOOR_CLASSES))
    weights = load_model("moment", "cpu").network.state_dict()
    network.moment.load_state_dict({name: weights[name] for name in network.moment.state_dict()})
    return Model(CARD, network.eval())


def fit_upright(head: torch.nn.Sequential, objects: Objects, epochs: int = 25) -> None:
    """Tells objects as they stand from the same ones on their sides, as a file with another axis up shows them."""
    measures = []
    for rows in torch.arange(len(objects.labels)).split(512):
        shape, heading = varied(objects.boxed(rows)), torch.rand(len(rows), 1) * 6.3
        heading = torch.where(torch.rand_like(heading) < 0.6, heading // (np.pi / 2) * np.pi / 2, heading)
        tipped = in_box(*(turned(part, heading).roll(-1, -1) for part in shape[:2]), *shape[2:])
        measures.append(torch.stack([described(one, heading * np.nan)[1] for one in (shape, tipped)], 1))
    pairs, steps = torch.cat(measures), len(objects.labels) // BATCH
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=epochs * steps)
    head.train()
    for rows in torch.randint(len(pairs), (epochs * steps, BATCH)):
        standard = head[0](pairs[rows].flatten(0, 1))
        odds = head[1:](standard + 0.35 * torch.randn_like(standard)).view(-1, 2)
        optimiser.zero_grad()
        F.softplus(odds * torch.tensor([-1, 1])).mean().backward()
        optimiser.step()
        schedule.step()
    head.eval()[-1].bias.data += np.log(UPRIGHT_ODDS)


def fit_shape(head: torch.nn.Linear, objects: Objects) -> None:
    """A logistic regression on moment's answers, with every class as likely."""
    rows = objects.answers[:, 0].isfinite()
    answers, spread = objects.answers[rows], objects.answers[rows].std(0) + 0.1
    fitted = LogisticRegression(alpha=20, class_weight="balanced", max_iter=300)
    fitted.fit((answers - answers.mean(0)) / spread, objects.labels[rows])
    head.weight.data = torch.tensor(fitted.coef_).float() / spread
    head.bias.data = torch.tensor(fitted.intercept_).float() - head.weight.data @ answers.mean(0)


def calibrated(model: Model, stock: Stock) -> Model:
    samples = []
    for numbers, strength in ((ROOMS[:80], 1), (HELD_OUT_ROOMS, HELD_OUT_DAMAGE)):
        labels, clouds = zip(*room_objects(stock, numbers, strength), strict=True)
        shapes = [Cloud(points, axes="lengths", cut_out=True) for points in clouds]
        samples.append(read_sample(model, shapes, labels, 900))
    print(f"Held-out accuracy {np.mean(samples[1].scores.argmax(1) == samples[1].labels):.1%}")
    model = calibrate(model, *samples)
    novelty = model.novelty
    # The network applies it, before a room's answer is mixed in.
    model.network.temperature[:] = torch.from_numpy(novelty.temperature)
    scores = novelty.outlier_scores(samples[1].embeddings, np.full(len(samples[1].labels), LEAST_SURE))
    weights = novelty.weights * (1, 1, CONFIDENCE_WEIGHT, 1)
    threshold = np.median(scores @ weights, keepdims=True)
    changed = {"temperature": np.ones(1), "weights": weights, "threshold": threshold}
    return replace(model, novelty=replace(novelty, **{name: np.float32(value) for name, value in changed.items()}))


def save(model: Model, stock: Stock, count: int) -> None:
    model.network.half().float()
    card = CARD.model_copy(update={"training": CARD.training.model_copy(update={"objects": count})})
    save_model(calibrated(replace(model, card=card), stock), SHIPPED_FOLDER / "indoor")


def fit_model(stock: Stock) -> None:
    model = untrained()
    objects = training_objects(stock, model)
    common = [COMMON.get(name, 1) for name in INDOOR_CLASSES]
    fit_true_size(model.network.by_size, Boxed(*objects[:4]), objects.lift, objects.labels, common, EPOCHS)
    fit_shape(model.network.by_shape, objects)
    fit_upright(model.network.upright, objects)
    save(model, stock, len(objects.labels))
