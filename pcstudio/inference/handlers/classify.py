"""Reads and classifies the table's objects."""

import io
from collections.abc import Generator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from pcstudio.errors import PcstudioError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import Up, stand_upright
from pcstudio.geometry.thumbnail import thumbnail
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context, as_up, explain
from pcstudio.inference.replies import Classified, Facts, Output, Result, Row, RowReading
from pcstudio.inference.source import Source, Stamp, digest, stamp_of
from pcstudio.models import kernels
from pcstudio.models.batching import GPU_BATCH, clouds_at_once
from pcstudio.models.device import device_name, gpus, why_no_gpu
from pcstudio.models.model import Model
from pcstudio.models.orientation import OrientedCloud
from pcstudio.models.parallel import parallel_map
from pcstudio.scenes import looks_like_scene
from pcstudio.tasks.classify import Examined, Loaded, classify_examined, examine

# A more urgent request waits for one round, so a round is a few objects a core and never much to read.
_MOST_A_CORE = 16
_ROUND_BYTES = 2 << 20
_EXTENT_POINTS = 200_000


@requests.Preload.handler
def _preload(request: requests.Preload, context: Context) -> None:
    """Nothing is left to do: importing this module has loaded torch."""


@requests.WarmUp.handler
def _warm_up(request: requests.WarmUp, context: Context) -> replies.Readiness:
    loaded = context.model(request.model)
    context.check()
    cloud = Cloud(np.random.default_rng(0).normal(size=(10_000, 3)))
    looks_like_scene(cloud)
    context.check()
    compiled = kernels.expect()
    context.check()
    examined = examine(loaded, [Loaded(loaded.prepare(cloud), None, False)])
    _thumbnail(examined[0].oriented, None)
    classify_examined(loaded, examined)
    trouble = why_no_gpu() if context.device == "auto" else ""
    return replies.Readiness(device_name(loaded.device), compiled, tuple(map(str, gpus())), trouble)


def results_of(model: Model, objects: list[Examined]) -> list[Output]:
    """Whether a scene has a class is for the user to say, so here it has."""
    found = classify_examined(model, [one._replace(scene=False) for one in objects]) if objects else []
    results = []
    for (oriented, _), one in zip(objects, found, strict=True):
        up = (
            oriented.up
            if oriented.up is None or isinstance(oriented.up, str)
            else tuple(np.array(oriented.up).tolist())
        )
        answer = one.label or "", one.confidence or 0.0, one.unsure, tuple(one.top)
        result = Result(*answer, up, oriented.predicted, one.suggestion)
        results.append(Output(result, np.asarray(one.embedding), np.asarray(one.probabilities)))
    return results


@requests.Classify.handler
def _classify(request: requests.Classify, context: Context) -> Generator[list[RowReading], None, list[RowReading]]:
    stamps = {row.id: stamp_of(row.source.path) for row in request.rows}
    readings: list[RowReading] = []
    for (name, without), alike in groupby(request.rows, lambda row: (row.model, row.without)):
        model = context.model(name, without)
        most = min(clouds_at_once(model.network), max(_MOST_A_CORE * torch.get_num_threads(), GPU_BATCH))
        for rows in _rounds(list(alike), stamps, most):
            if readings:
                yield readings
            outcomes = zip(rows, _outcomes(rows, model, context), strict=True)
            readings = [RowReading(row.id, stamps[row.id], outcome) for row, outcome in outcomes]
    return readings


def _outcomes(rows: list[Row], model: Model, context: Context) -> list[Classified | list[Row] | str]:
    def read(row: Row) -> tuple[Loaded, Facts] | list[Row] | str:
        try:
            one = _load(row, model, context, cloud := context.cloud(row.source))
            return one, _facts(row.source, context.original(row.source), cloud, one)
        except Exception as error:
            return _data_set_in(row.source, context) or explain(error)

    # Only the file readers are known to be safe on several threads.
    found = parallel_map(read, rows) if all(row.source.kind == "file" for row in rows) else list(map(read, rows))
    loaded = [one[0] for one in found if isinstance(one, tuple)]
    examined = examine(model, loaded)
    shown = [(one.oriented, given.up) for one, given in zip(examined, loaded, strict=True)]
    thumbnails, outputs = iter(parallel_map(lambda pair: _thumbnail(*pair), shown)), iter(results_of(model, examined))
    return [Classified(one[1], next(outputs), next(thumbnails)) if isinstance(one, tuple) else one for one in found]


def _load(row: Row, model: Model, context: Context, cloud: Cloud) -> Loaded:
    return Loaded(
        context.shape(row.source, model), as_up(row.up), row.source.kind == "file" and looks_like_scene(cloud)
    )


def _data_set_in(source: Source, context: Context) -> list[Row] | None:
    from pcstudio.datasets.arrays import SUFFIXES
    from pcstudio.inference.handlers.datasets import rows_of

    if source.kind == "file" and source.path.lower().endswith(SUFFIXES):
        with suppress(PcstudioError):
            rows = rows_of(requests.ListDataset(source.path, None, None, None), context)
            # The other file of a pair gets its own turn, if the user opened that too.
            own = [row for row in rows if Path(row.source.path).samefile(source.path)]
            return own if own[1:] else None
    return None


def _rounds(rows: list[Row], stamps: dict[str, Stamp | None], most: int) -> list[list[Row]]:
    rounds: list[list[Row]] = []
    room = 0
    for row in rows:
        size = stamp[0] if (stamp := stamps[row.id]) and row.source.kind == "file" else 0
        if not rounds or size > room or len(rounds[-1]) == most:
            rounds.append([])
            room = _ROUND_BYTES
        rounds[-1].append(row)
        room -= size
    return rounds


def _facts(source: Source, original: Cloud, cloud: Cloud, loaded: Loaded) -> Facts:
    points = cloud.points[:: len(cloud.points) // _EXTENT_POINTS + 1]
    support = loaded.cloud.support
    x, y, z = (float(np.ptp(points[:, axis])) for axis in range(3))
    return Facts(
        points=len(cloud.points),
        is_mesh=cloud.faces is not None and len(cloud.faces) > 0,
        size=(x, y, z),
        radius=loaded.cloud.scale,
        scene=loaded.scene,
        has_colors=cloud.colors is not None,
        has_intensity=cloud.intensity is not None,
        dropped=cloud.dropped,
        digest=digest(source.path),
        invalid=original.invalid,
        unit=original.unit,
        crs=original.crs,
        up=cloud.up,
        fields=() if source.kind == "scenes" else tuple(original.fields),
        support=tuple(support.normal.tolist()) if support else None,
    )


def _thumbnail(oriented: OrientedCloud, given: Up | None) -> bytes:
    shape = oriented.cloud
    up = oriented.up if oriented.predicted else shape.up if given is None else given
    if up is None and shape.support:
        up = shape.support.normal
    upright = shape if up is None else shape.turned(stand_upright(up))
    png = io.BytesIO()
    Image.fromarray(thumbnail(upright.points)).save(png, "png", compress_level=1)
    return png.getvalue()
