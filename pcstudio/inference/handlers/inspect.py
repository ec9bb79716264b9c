"""Answers about the object on screen."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pcstudio.geometry.align import align, pca_frame, project_views
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import random_rotation, up_vector
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context, as_up
from pcstudio.inference.handlers import view
from pcstudio.inference.handlers.classify import results_of
from pcstudio.models import inspect
from pcstudio.models.card import autoencoder_for, up_predictor_for
from pcstudio.models.model import Model
from pcstudio.models.orientation import OrientedCloud
from pcstudio.tasks.classify import Examined
from pcstudio.tasks.inspect import inspect_prepared

COPIES = 24


def _original(request: requests.Inspect[Any], context: Context) -> OrientedCloud:
    row, model = request.row, context.model(request.model)
    return context.cached(
        row.source, (model, row.up), lambda: model.orient(context.shape(row.source, model), as_up(row.up))
    )


def _perturbed(request: requests.Inspect[Any], context: Context) -> tuple[OrientedCloud, np.ndarray]:
    """What the model reads, and the same points as lengths in the file's frame."""
    change, model, original = request.perturbation, context.model(request.model), _original(request, context)
    shape, up = original.cloud, original.up
    if change.damages:
        damaged = change.damage(shape.points) * shape.scale + shape.centre
        shape = model.prepare(Cloud(damaged, cut_out=True))
        shape = replace(shape, metres_per_file_unit=original.cloud.metres_per_file_unit)
    # A model that relies on up is not told of the turn, which would undo it and hide that reliance.
    if up is not None and model.card.invariant:
        up = change.rotation @ up_vector(up)
    elif up is not None and change.upright:
        up = "z"
    return OrientedCloud(shape.turned(change.rotation), up), shape.points * shape.scale + shape.centre


@requests.ClassifyPerturbed.handler
def _classify(request: requests.ClassifyPerturbed, context: Context) -> replies.PerturbedResult:
    change, model = request.perturbation, context.model(request.model, request.row.without)
    oriented, points = _perturbed(request, context)
    frame, views = pca_frame(oriented.cloud.points), project_views(align(oriented.cloud.points))
    reply = replies.PerturbedResult(change, points, frame.rotation @ change.rotation, frame.stable, views)
    if change.active:
        original = _original(request, context)
        reply.result, embedding = _result(model, oriented)
        reply.before, before = context.cached(request.row.source, (model, original), lambda: _result(model, original))
        reply.shift = float(np.linalg.norm(embedding - before) / (np.linalg.norm(before) or 1.0))
    return reply


@requests.Rebuild.handler
def _rebuild(request: requests.Rebuild, context: Context) -> replies.Rebuilt:
    shape, model = _perturbed(request, context)[0].cloud, context.model(autoencoder_for(request.model))
    context.check()
    looks, radius = inspect_prepared(model, shape), np.linalg.norm(shape.points, axis=1).max() * shape.scale
    points = looks.rebuilt @ looks.rotation @ request.perturbation.rotation * radius + shape.centre
    return replies.Rebuilt(model.card.name, points, looks.generated_views)


@requests.FindNeighbours.handler
def _find_neighbours(request: requests.FindNeighbours, context: Context) -> replies.Neighbours:
    (oriented, points), model = _perturbed(request, context), context.model(autoencoder_for(request.model))
    point = min(request.point, len(points) - 1)
    return replies.Neighbours(points, point, *inspect.feature_neighbours(model, oriented.cloud, point))


@requests.PredictUp.handler
def _predict_up(request: requests.PredictUp, context: Context) -> np.ndarray:
    model = context.model(up_predictor_for(request.model))
    ups = model.answer([context.shape(request.row.source, model)]).ups
    assert ups is not None
    return ups[0].astype(float)


@requests.WeighPoints.handler
def _weigh_points(request: requests.WeighPoints, context: Context) -> np.ndarray:
    from scipy.spatial import KDTree

    oriented, points = _perturbed(request, context)
    weights = inspect.point_importance(context.model(request.model), oriented.cloud, oriented.up).astype(np.float32)
    if request.perturbation.damages:
        return weights
    shown = view.drawn(requests.DrawPoints("", request.row.source, request.budget), context)
    return weights[KDTree(shown.normalised(points)).query(shown.points)[1]]


@requests.FindSupport.handler
def _find_support(request: requests.FindSupport, context: Context) -> np.ndarray:
    shown = view.drawn(requests.DrawPoints("", request.row.source, request.budget), context)
    support = _original(request, context).cloud.support
    return support.holds(shown.points * shown.scale + shown.centre) if support else np.zeros(len(shown.points), bool)


@requests.TryRotations.handler
def _try_rotations(request: requests.TryRotations, context: Context) -> Generator[replies.Poses, None, replies.Poses]:
    for name in request.models:
        model = context.model(name)
        shape = context.shape(request.source, model)
        poses = replies.Poses(name, model.answer([shape]).predictions()[0].label, [])
        for turned in _rotated_copies(shape, request.count, context):
            poses.labels.append(model.answer([turned]).predictions()[0].label)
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


def _result(model: Model, cloud: OrientedCloud) -> tuple[replies.Result, np.ndarray]:
    (output,) = results_of(model, [Examined(cloud, scene=False)])
    return output.result, output.embedding
