"""Splitting, mending and exporting scenes for the window."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.errors import PcstudioError, ReadError
from pcstudio.geometry.rotation import Up, stand_upright, up_vector
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context
from pcstudio.inference.source import Source
from pcstudio.scenes import export
from pcstudio.scenes.boxes import upright_box
from pcstudio.scenes.inventory import Inventory
from pcstudio.scenes.mending import cut_out
from pcstudio.scenes.part_record import read_part, save_part
from pcstudio.scenes.split import Analysis, analyse_scene
from pcstudio.scenes.split_scene import SceneObject, SplitScene

_BOX_POINTS = 500
CUTAWAY = 0.6
"""Walls and ceiling above this height can be hidden, in the metres of `standing`."""


@requests.PreviewSplit.handler
def _preview(request: requests.PreviewSplit, context: Context) -> replies.SceneOverlay:
    analysis = _analysis(context, request.source, request.up)
    return _overlay(context, request.source, analysis.instances(request.controls), analysis.up, request.drawn)


@requests.SplitIntoParts.handler
def _split(request: requests.SplitIntoParts, context: Context) -> replies.Parts:
    scene, analysis = context.scene(request.source), _analysis(context, request.source, request.up)
    instances = analysis.instances(request.controls)
    parts, before = analysis.parts(request.controls), {}
    for record in request.old:
        with suppress(ReadError):
            old = read_part(Path(record), scene)
            number = int(np.bincount(instances[old]).argmax())
            shared = np.count_nonzero(instances[old] == number)
            if number and shared > (len(old) + len(parts[number - 1].indices) - shared) / 2:
                before[number] = record
    saved = (str(save_part(Path(request.folder), scene, indices, analysis.up, place)) for indices, place in parts)
    return replies.Parts(tuple(analysis.up.tolist()), {new: before.get(at, "") for at, new in enumerate(saved, 1)})


@requests.OverlayParts.handler
def _overlay_parts(request: requests.OverlayParts, context: Context) -> replies.SceneOverlay:
    points, parts, up = context.scene(request.source).points, _parts(request, context), np.array(request.up)
    instances = np.zeros(len(points), np.int32)
    for number, part in enumerate(parts, 1):
        instances[part] = number
    boxes = np.array([_corners(points[part[:: len(part) // _BOX_POINTS + 1]], up) for part in parts])
    return replace(_overlay(context, request.source, instances, up, request.drawn), boxes=boxes)


@requests.Merge.handler
def _merge(request: requests.Merge, context: Context) -> str:
    return _save(request, context, np.concatenate(_parts(request, context)))


@requests.Cut.handler
def _cut(request: requests.Cut, context: Context) -> replies.CutOut:
    parts, heights = _parts(request, context), _heights(context, request.source, np.array(request.up))
    loose = (heights > 0) & (heights <= (CUTAWAY if request.cutaway else np.inf))
    for part in parts:
        loose[part] = False
    taken, left = cut_out(parts, request.selected, request.region.contains(context.scene(request.source).points), loose)
    rests = {request.records[at]: _save(request, context, rest) if len(rest) else "" for at, rest in left.items()}
    return replies.CutOut(_save(request, context, taken), rests)


@requests.ExportScene.handler
def _export(request: requests.ExportScene, context: Context) -> None:
    named = zip(request.parts, _parts(request, context), strict=True)
    found = [SceneObject(part.number, indices, part.label, part.confidence, part.unsure) for part, indices in named]
    analysis, path = _analysis(context, request.source, np.array(request.up)), Path(request.path)
    whole = SplitScene(Path(request.source.path), context.scene(request.source), analysis, found)
    try:
        if request.what == "inventory":
            Inventory(whole).write(path)
        else:
            (export.save if request.what == "objects" else export.write_labelled)(whole, path)
    except OSError as error:
        raise PcstudioError(f"{Path(request.path).name} could not be written: {error.strerror}") from None


def _corners(points: np.ndarray, up: np.ndarray) -> np.ndarray:
    box = upright_box(points, up)
    cos, sin = np.cos(np.radians(box.heading)), np.sin(np.radians(box.heading))
    axes = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ stand_upright(up)
    return box.centre + np.array(list(product((-0.5, 0.5), repeat=3))) * box.size @ axes


def _parts(request: requests.PartsRequest[Any], context: Context) -> list[np.ndarray]:
    return [read_part(Path(record), context.scene(request.source)) for record in request.records]


def _save(request: requests.PartsRequest[Any], context: Context, indices: np.ndarray) -> str:
    folder, up = Path(request.records[0]).parent, np.array(request.up)
    place = _analysis(context, request.source, up).part(indices).place
    return str(save_part(folder, context.scene(request.source), indices, up, place))


def _analysis(context: Context, source: Source, up: Up | None) -> Analysis:
    def key(up: Up | None) -> tuple:
        return "analysis", up if up is None else tuple(up_vector(up))

    analysis = context.cached(source, key(up), lambda: analyse_scene(context.scene(source), up))
    return context.cached(source, key(analysis.up), lambda: analysis)  # Later requests name the up that was found.


def _heights(context: Context, source: Source, up: np.ndarray) -> np.ndarray:
    """Each point's height above the ground; 0 on it."""
    return _analysis(context, source, up).layout.heights


def _overlay(
    context: Context, source: Source, instances: np.ndarray, up: np.ndarray, drawn: np.ndarray
) -> replies.SceneOverlay:
    if drawn.ndim == 2:
        drawn = context.cached(source, ("drawn", len(drawn)), lambda: context.scene(source).nearest(drawn))
    numbers, heights = instances[drawn], _heights(context, source, up)[drawn]
    return replies.SceneOverlay(instances.max(), numbers, heights == 0, (numbers == 0) & (heights > CUTAWAY), up)
