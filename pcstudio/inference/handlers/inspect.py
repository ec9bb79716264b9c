"""Answers about the object on screen. Points go back as lengths in the file's own frame, with no trial's turn."""

from typing import Any, NamedTuple

import numpy as np

from pcstudio.geometry.align import align, pca_frame, project_views
from pcstudio.geometry.perturbation import Perturbation
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import random_rotation, up_vector
from pcstudio.inference.context import Context
from pcstudio.inference.handlers import view
from pcstudio.inference.handlers.classify import as_up, results_of
from pcstudio.inference.source import Source
from pcstudio.models import inspect
from pcstudio.models.card import read_card


class _Tried(NamedTuple):
    shape: PreparedCloud
    """What the model reads."""
    up: np.ndarray | None
    """It turns with the object."""
    points: np.ndarray


def _tried(context: Context, source: Source, model: str, trial: dict[str, Any], up: Any = None) -> _Tried:
    change, loaded = Perturbation(**trial), context.model(model)
    shape = context.shape(source, loaded)
    if change.damages:
        shape = loaded.prepare(change.damage(shape.points) * shape.scale + shape.centre)
    told = as_up(up)
    return _Tried(
        shape.turned(change.rotation),
        None if told is None else change.rotation @ up_vector(told),
        shape.points * shape.scale + shape.centre,
    )


def answer(context: Context, source: Source, model: str, up: Any, trial: dict[str, Any]) -> dict[str, Any]:
    """The PCA frame and views, and under an active trial the result and how far the embedding moved."""
    tried = _tried(context, source, model, trial, up)
    frame = pca_frame(tried.shape.points)
    reply: dict[str, Any] = {
        "points": tried.points,
        "aligning": frame.rotation @ trial["rotation"],
        "stable": frame.stable,
        "projected": project_views(align(tried.shape.points)),
    }
    if Perturbation(**trial).active:
        loaded = context.model(model)
        ((result, embedding),) = results_of(loaded, [tried.shape], tried.up)
        ((before, original),) = context.cached(
            ("untried", source, context.stamp(source), loaded, repr(up)),
            lambda: results_of(loaded, [context.shape(source, loaded)], as_up(up)),
        )
        shift = np.linalg.norm(embedding - original) / (np.linalg.norm(original) or 1.0)
        reply.update(result=result, before=before, shift=shift)
    return reply


def rebuild(context: Context, source: Source, model: str, trial: dict[str, Any]) -> dict[str, np.ndarray]:
    """riae's rebuilt cloud and generated views."""
    # A trained riae may lack a decoder that an ablation switched off, so the shipped one always draws.
    shape = _tried(context, source, model, trial).shape
    riae = context.model("riae")
    context.report()
    cloud, views = inspect.rebuild(riae, shape)
    unturn = pca_frame(shape.points).rotation @ trial["rotation"]
    radius = np.linalg.norm(shape.points, axis=1).max() * shape.scale
    return {"points": cloud @ unturn * radius + shape.centre, "generated": views}


def predicted_up(context: Context, source: Source, model: str) -> np.ndarray:
    moment = context.model(model if _knows_up(model) else "moment")
    ups = moment.answer([context.shape(source, moment)]).ups
    assert ups is not None
    return ups[0].astype(float)


def _knows_up(model: str) -> bool:
    card = read_card(model)
    return card.architecture.kind == "moment" and card.training.knows_up


def rotations(context: Context, source: Source, models: list[str], count: int) -> None:
    """Reports [model, its label for the object as it lies, its labels so far], with no model told which way is up."""
    rng = np.random.default_rng(0)
    turns = [random_rotation(rng) for _ in range(count)]
    for name in models:
        model = context.model(name)
        shape = context.shape(source, model)
        unturned = results_of(model, [shape], None)[0][0].label
        labels: list[str] = []
        for turn in turns:
            labels.append(results_of(model, [shape.turned(turn)], None)[0][0].label)
            context.report([name, unturned, labels])


def importance(context: Context, source: Source, model: str, up: Any, trial: dict[str, Any], budget: int) -> np.ndarray:
    """How much each drawn point counted: the model's own points under damage, else those of `view.drawn`."""
    from scipy.spatial import KDTree

    tried = _tried(context, source, model, trial, up)
    weights = inspect.point_importance(context.model(model), tried.shape, tried.up).astype(np.float32)
    if Perturbation(**trial).damages:
        return weights
    drawn = view.drawn(context, source, budget)
    return weights[KDTree((tried.points - drawn["centre"]) / drawn["scale"]).query(drawn["points"])[1]]


def neighbours(context: Context, source: Source, model: str, trial: dict[str, Any], point: int) -> dict[str, Any]:
    tried = _tried(context, source, model, trial)
    point = min(point, len(tried.points) - 1)
    riae = context.model(model if read_card(model).architecture.kind == "riae" else "riae")
    in_space, in_features = inspect.riae_neighbours(riae, tried.shape, point)
    return {"points": tried.points, "point": point, "in_space": in_space, "in_features": in_features}
