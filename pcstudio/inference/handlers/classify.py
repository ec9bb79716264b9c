"""Reads and classifies the table's objects."""

import io
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import Up, stand_upright
from pcstudio.geometry.thumbnail import thumbnail
from pcstudio.inference.context import Context
from pcstudio.inference.replies import Facts, Result
from pcstudio.inference.server import explain
from pcstudio.inference.source import Source, Stamp, digest
from pcstudio.models import kernels
from pcstudio.models.device import device_name
from pcstudio.models.model import Model
from pcstudio.models.parallel import parallel_map
from pcstudio.scenes import looks_like_scene

# A more urgent request waits for one round, so a round is a few objects a core and never much to read.
_MOST_A_CORE = 16
_ROUND_BYTES = 2 << 20
_EXTENT_POINTS = 200_000

Reply = dict[str, Any]


def load(context: Context) -> None:
    """Nothing is left to do: importing this module has loaded torch."""


def warm_up(context: Context, model: str) -> dict[str, Any]:
    """Loads all that a drop needs and runs it once, so that the first drop does not wait."""
    loaded = context.model(model)
    context.report()
    cloud = Cloud(np.random.default_rng(0).normal(size=(10_000, 3)))
    looks_like_scene(cloud)
    context.report()
    compiled = kernels.expect()
    context.report()
    _thumbnail(shape := loaded.prepare(cloud), None)
    loaded.answer([shape])
    return {"device": device_name(loaded.device), "compiled": compiled}


def as_up(up: str | list[float] | np.ndarray | None) -> Up | None:
    return up if up is None or isinstance(up, str) else np.asarray(up, float)  # type: ignore[return-value]


def results_of(model: Model, shapes: list[PreparedCloud], up: Up | None) -> list[tuple[Result, np.ndarray]]:
    """Each shape's result and embedding. A model with no classes gives blank results."""
    answers = model.answer(shapes, up)
    if not model.classes:
        return [(Result("", 0.0, True, ()), embedding) for embedding in answers.embeddings]
    results = [Result(one.label, one.confidence, one.unsure, tuple(one.top)) for one in model.predictions(answers)]
    return list(zip(results, answers.embeddings, strict=True))


class _Task(NamedTuple):
    id: str
    source: Source
    up: Any
    may_be_scene: bool
    stamp: Stamp | None


def classify(context: Context, model: str, objects: list[list]) -> list[Reply]:
    """`objects` holds [id, source, up, may be a scene]. Replies go out as progress, and the last as the result."""
    loaded = context.model(model)

    def read(task: _Task) -> tuple[Reply, PreparedCloud | None]:
        reply = {"id": task.id, "stamp": task.stamp}
        try:
            shape = context.shape(task.source, loaded)
            facts = _facts(task.source, context.cloud(task.source), shape, task.may_be_scene)
            return reply | {"facts": facts, "thumbnail": _thumbnail(shape, as_up(task.up))}, shape
        except Exception as error:
            return reply | {"error": explain(error)}, None

    tasks = [_Task(id, source, up, scene, context.stamp(source)) for id, source, up, scene in objects]
    replies: list[Reply] = []
    for round in _rounds(tasks, min(loaded.network.clouds_at_once, _MOST_A_CORE) * torch.get_num_threads()):
        if replies:
            context.report(replies)
        # Only the file readers are known to be safe on several threads.
        found = (
            parallel_map(read, round) if all(task.source.kind == "file" for task in round) else list(map(read, round))
        )
        if shapes := [shape for _, shape in found if shape]:
            answerable = (reply for reply, shape in found if shape)
            for reply, (result, embedding) in zip(
                answerable, results_of(loaded, shapes, as_up(round[0].up)), strict=True
            ):
                reply.update(result=result, embedding=embedding.astype(np.float32))
        replies = [reply for reply, _ in found]
    return replies


def _rounds(tasks: list[_Task], most: int) -> list[list[_Task]]:
    rounds: list[list[_Task]] = []
    room = 0
    for task in tasks:
        size = task.stamp[0] if task.stamp and task.source.kind == "file" else 0
        if not rounds or size > room or len(rounds[-1]) == most or task.up != rounds[-1][0].up:
            rounds.append([])
            room = _ROUND_BYTES
        rounds[-1].append(task)
        room -= size
    return rounds


def _facts(source: Source, cloud: Cloud, shape: PreparedCloud, may_be_scene: bool) -> Facts:
    points = cloud.points[:: len(cloud.points) // _EXTENT_POINTS + 1]
    x, y, z = (float(np.ptp(points[:, axis])) for axis in range(3))
    return Facts(
        points=len(cloud.points),
        is_mesh=cloud.faces is not None and len(cloud.faces) > 0,
        size=(x, y, z),
        radius=shape.scale,
        scene=may_be_scene and source.kind == "file" and looks_like_scene(cloud),
        has_colors=cloud.colors is not None,
        has_intensity=cloud.intensity is not None,
        dropped=cloud.dropped,
        digest=digest(source.path),
    )


def _thumbnail(shape: PreparedCloud, up: Up | None) -> bytes:
    upright = shape if up is None else shape.turned(stand_upright(up))
    png = io.BytesIO()
    Image.fromarray(thumbnail(upright.points)).save(png, "png", compress_level=1)
    return png.getvalue()
