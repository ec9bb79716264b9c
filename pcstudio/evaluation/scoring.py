"""Putting objects to a model under a protocol, and what its answers come to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np

from pcstudio.datasets.objects import Objects
from pcstudio.errors import ShapeError
from pcstudio.evaluation.results import ProtocolScores
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.prepare import FEWEST_POINTS, PreparedCloud
from pcstudio.geometry.rotation import random_rotation, stand_upright
from pcstudio.models.model import Answers, Model
from pcstudio.monitor import Monitor
from pcstudio.settings.names import Axis, Turn

CHUNK = 32
NO_ANSWER = -1


@dataclass(frozen=True)
class TestTransform:
    """What is done to each object before the model's own preparation."""

    turn: Turn
    seed: int = 0
    use_up: bool = False
    points: int | None = None
    noise: float = 0
    """Percent of the RMS radius."""
    occlusion: float = 0
    """Percent of the points, cut away by a plane."""
    file_normals: bool = True
    """Otherwise even a model that reads them has to estimate them."""

    def shape(self, model: Model, objects: Objects, index: int) -> PreparedCloud:
        """The same `index` and seed give the same change, whatever the model."""
        rng = np.random.default_rng([self.seed % 2**32, index])
        rotation, direction = random_rotation(rng, self.turn), rng.normal(size=3)
        cloud = objects.cloud(index)
        rows = np.arange(len(cloud))
        if self.occlusion:
            kept = max(round(len(cloud) * (1 - self.occlusion / 100)), FEWEST_POINTS)
            rows = np.sort(np.argsort(cloud @ direction)[:kept])
        if self.points:
            rows = rows[rng.permutation(len(rows))[: self.points]]
        cloud, normals = cloud[rows], None
        if self.noise:
            cloud = cloud + rng.normal(size=cloud.shape) * np.sqrt(cloud.var(0).sum()) * self.noise / 100
        elif self.file_normals and objects.normals is not None:  # Exact normals would undo the noise.
            normals = objects.normals[index, rows] @ rotation.T
        shape = model.prepare(Cloud(cloud @ rotation.T, normals=normals))
        return shape.turned(stand_upright(rotation[:, 2])) if self.use_up else shape


def shapes_of(
    model: Model, objects: Objects, indices: np.ndarray, transform: TestTransform
) -> dict[int, PreparedCloud]:
    """By index, without any that the transform has left too degenerate to prepare."""
    shapes = {}
    for index in indices.tolist():
        try:
            shapes[index] = transform.shape(model, objects, index)
        except ShapeError:
            continue
    return shapes


def answer_objects(
    model: Model, objects: Objects, indices: np.ndarray, transform: TestTransform, monitor: Monitor, stage: str
) -> Iterator[tuple[list[int], Answers]]:
    """A few objects at a time, each time with their indices."""
    for chunk in batched(monitor.track(stage, indices.tolist()), CHUNK):
        if shapes := shapes_of(model, objects, np.array(chunk), transform):
            # A model that assumes its own up axis is given objects that have been stood along z.
            up: Axis | None = "z" if transform.use_up or model.card.up else None
            yield list(shapes), model.answer(list(shapes.values()), up)


def classify_objects(
    model: Model, objects: Objects, indices: np.ndarray, transform: TestTransform, monitor: Monitor, stage: str
) -> tuple[np.ndarray, np.ndarray]:
    """Each object's class among the model's, or NO_ANSWER, and the confidence in it."""
    predictions, confidences = np.full(len(objects), NO_ANSWER), np.zeros(len(objects))
    for answered, answers in answer_objects(model, objects, indices, transform, monitor, stage):
        predictions[answered], confidences[answered] = answers.probabilities.argmax(1), answers.probabilities.max(1)
    return predictions[indices], confidences[indices]


def outcome_of(labels: np.ndarray, predictions: np.ndarray, confidences: np.ndarray) -> ProtocolScores:
    """Accuracy and class mean, with their intervals."""
    right = predictions == labels
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    class_mean = float((np.bincount(classes, right) / sizes).mean())
    return ProtocolScores(
        accuracy=float(right.mean()),
        accuracy_interval=wilson_interval(float(right.mean()), len(labels)),
        mean_class_accuracy=class_mean,
        # Small classes weigh as much as large ones, so the mean is as uncertain as one over fewer objects.
        mean_class_interval=wilson_interval(class_mean, len(sizes) ** 2 / float((1 / sizes).sum())),
        count=len(labels),
        predictions=tuple(predictions.tolist()),
        confidences=tuple(confidences.round(4).tolist()),
    )


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """At 95%."""
    pull = 1.96**2 / count
    centre, half = share + pull / 2, math.sqrt(pull * (share * (1 - share) + pull / 4))
    return max((centre - half) / (1 + pull), 0), min((centre + half) / (1 + pull), 1)
