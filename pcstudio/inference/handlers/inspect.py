"""Answers about the object on screen."""

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

from pcstudio.geometry.align import align, pca_frame, project_views
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import random_rotation, up_vector
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context, as_up
from pcstudio.inference.handlers import view
from pcstudio.inference.handlers.classify import results_of
from pcstudio.models import inspect
from pcstudio.models.card import read_card
from pcstudio.models.model import Model

COPIES = 24


class _Perturbed(NamedTuple):
    shape: PreparedCloud
    """What the model reads."""
    up: np.ndarray | None
    points: np.ndarray
    """The same points as lengths in the file's frame."""


def _perturbed(request: requests.Inspect[Any], context: Context) -> _Perturbed:
    change, model = request.perturbation, context.model(request.model)
    shape = context.shape(request.row.source, model)
    if change.damages:
        shape = model.prepare(change.damage(shape.points) * shape.scale + shape.centre)
    told = as_up(request.row.up)
    up = None if told is None else change.rotation @ up_vector(told)
    return _Perturbed(shape.turned(change.rotation), up, shape.points * shape.scale + shape.centre)


@requests.ClassifyPerturbed.handler
def _classify(request: requests.ClassifyPerturbed, context: Context) -> replies.PerturbedResult:
    row, change, model = request.row, request.perturbation, context.model(request.model)
    shape, up, points = _perturbed(request, context)
    frame, views = pca_frame(shape.points), project_views(align(shape.points))
    reply = replies.PerturbedResult(change, points, frame.rotation @ change.rotation, frame.stable, views)
    if change.active:
        ((reply.result, embedding),) = results_of(model, [shape], up)
        ((reply.before, original),) = context.cached(
            row.source, (model, row.up), lambda: results_of(model, [context.shape(row.source, model)], as_up(row.up))
        )
        reply.shift = float(np.linalg.norm(embedding - original) / (np.linalg.norm(original) or 1.0))
    return reply


def _auto_encoder(request: requests.Inspect[Any], context: Context) -> Model:
    return context.model(request.model if read_card(request.model).architecture.kind == "riae" else "riae")


@requests.Rebuild.handler
def _rebuild(request: requests.Rebuild, context: Context) -> replies.Rebuilt:
    shape, model = _perturbed(request, context).shape, _auto_encoder(request, context)
    context.check()
    cloud, views = inspect.rebuild(model, shape)
    unturn = pca_frame(shape.points).rotation @ request.perturbation.rotation
    radius = np.linalg.norm(shape.points, axis=1).max() * shape.scale
    return replies.Rebuilt(model.card.name, cloud @ unturn * radius + shape.centre, views)


@requests.FindNeighbours.handler
def _find_neighbours(request: requests.FindNeighbours, context: Context) -> replies.Neighbours:
    shape, _, points = _perturbed(request, context)
    point = min(request.point, len(points) - 1)
    return replies.Neighbours(points, point, *inspect.riae_neighbours(_auto_encoder(request, context), shape, point))


@requests.PredictUp.handler
def _predict_up(request: requests.PredictUp, context: Context) -> np.ndarray:
    card = read_card(request.model)
    model = context.model(request.model if card.architecture.kind == "moment" and card.training.knows_up else "moment")
    ups = model.answer([context.shape(request.row.source, model)]).ups
    assert ups is not None
    return ups[0].astype(float)


@requests.WeighPoints.handler
def _weigh_points(request: requests.WeighPoints, context: Context) -> np.ndarray:
    from scipy.spatial import KDTree

    shape, up, points = _perturbed(request, context)
    weights = inspect.point_importance(context.model(request.model), shape, up).astype(np.float32)
    if request.perturbation.damages:
        return weights
    shown = view.drawn(requests.DrawPoints("", request.row.source, request.budget), context)
    return weights[KDTree(shown.normalised(points)).query(shown.points)[1]]


@requests.TryRotations.handler
def _try_rotations(request: requests.TryRotations, context: Context) -> Generator[replies.Poses, None, replies.Poses]:
    for name in request.models:
        model = context.model(name)
        shape = context.shape(request.source, model)
        poses = replies.Poses(name, results_of(model, [shape], None)[0][0].label, [])
        for turned in _rotated_copies(shape, request.count, context):
            poses.labels.append(results_of(model, [turned], None)[0][0].label)
            yield poses
    return poses


@requests.EmbedRotations.handler
def _embed_rotations(request: requests.EmbedRotations, context: Context) -> np.ndarray:
    model = context.model(request.model)
    return np.vstack(
        [model.embed([one]) for one in _rotated_copies(context.shape(request.source, model), COPIES, context)]
    )


def _rotated_copies(shape: PreparedCloud, count: int, context: Context) -> Iterator[PreparedCloud]:
    rng = np.random.default_rng(0)
    for _ in range(count):
        context.check()
        yield shape.turned(random_rotation(rng))
