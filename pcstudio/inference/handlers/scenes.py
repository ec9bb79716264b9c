"""Splitting, mending and exporting scenes for the window."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.errors import ReadError, UsageError
from pcstudio.geometry.rotation import Up, stand_upright, up_vector
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context
from pcstudio.inference.handlers.rescans import rescan_of
from pcstudio.inference.source import Source
from pcstudio.scenes import export
from pcstudio.scenes.boxes import upright_box
from pcstudio.scenes.class_ids import CLASS_IDS
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.inventory import Inventory
from pcstudio.scenes.marked import marked_in, marked_parts
from pcstudio.scenes.mending import cut_out
from pcstudio.scenes.outdoors.analysis import OutdoorAnalysis
from pcstudio.scenes.part_record import read_part, save_part
from pcstudio.scenes.rescan import Rescan, labelled_parts
from pcstudio.scenes.reshaping import reshape
from pcstudio.scenes.scene import Scene
from pcstudio.scenes.split import SceneAnalysis, analyse_scene
from pcstudio.scenes.split_scene import SceneObject, SplitScene
from pcstudio.tasks.split import model_for

_BOX_POINTS = 500
_MOST_TURNED_BOXES = 300
"""Past this many objects, the smaller ones get boxes along the axes, which are far quicker to find."""
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
CUTAWAY = 0.6
"""Walls and ceiling above this height can be hidden, in the metres of `standing`."""


@requests.PreviewSplit.handler
def _preview(request: requests.PreviewSplit, context: Context) -> replies.SceneOverlay:
    analysis = _analysis(context, request.source, request.up, request.controls)
    if rescan := rescan_of(context, request.source, analysis, request.checked):
        parts = rescan.parts(analysis, request.controls)
        instances = _instances(context.scene(request.source), [one.part.indices for one in parts])
    else:
        instances = analysis.instances(request.controls)
    return replace(_overlay(context, request.source, instances, analysis, request.drawn), follows=_follows(rescan))


@requests.SplitIntoParts.handler
def _split(request: requests.SplitIntoParts, context: Context) -> replies.Parts:
    scene, analysis = context.scene(request.source), _analysis(context, request.source, request.up, request.controls)
    rescan = rescan_of(context, request.source, analysis, request.checked) if request.controls else None
    if request.controls:
        labelled = labelled_parts(analysis, request.controls, rescan)
    else:
        labelled = marked_parts(analysis, marked_in(scene, Path(request.source.path)))
    parts, labels = [one.part for one in labelled], [one.label for one in labelled]
    instances, before = _instances(scene, [part.indices for part in parts]), {}
    for record in request.old:
        with suppress(ReadError):
            old = read_part(Path(record), scene)
            number = int(np.bincount(instances[old]).argmax())
            shared = np.count_nonzero(instances[old] == number)
            if number and shared > (len(old) + len(parts[number - 1].indices) - shared) / 2:
                before[number] = record
    known, records = _records(context, request.source), {}
    for number, (indices, place) in enumerate(context.monitor.track("Saving objects", parts), 1):
        record = str(save_part(Path(request.folder), scene, indices, analysis.up, place))
        known[record], records[record] = np.sort(indices).astype(np.uint32), before.get(number, "")
    return replies.Parts(tuple(analysis.up.tolist()), records, model_for(analysis), labels, _follows(rescan))


@requests.OverlayParts.handler
def _overlay_parts(
    request: requests.OverlayParts, context: Context
) -> Generator[replies.SceneOverlay, None, replies.SceneOverlay]:
    points, parts, up = context.scene(request.source).points, _parts(request, context), np.array(request.up)
    instances = _instances(context.scene(request.source), parts)
    boxes = _boxes(points, parts, stand_upright(up))
    begun = _begun(context, request.source, up)
    if isinstance(begun, OutdoorAnalysis) and not begun.is_read and request.drawn.ndim == 1:
        # The objects are known at once, but a tile's ground can take a minute to find again.
        blank = np.zeros(len(request.drawn), np.uint8)
        yield replies.SceneOverlay(len(parts), instances[request.drawn], blank, ["the rest"], blank > 0, up, boxes)
    overlay = _overlay(context, request.source, instances, _analysis(context, request.source, up), request.drawn)
    return replace(overlay, boxes=boxes)


@requests.Merge.handler
def _merge(request: requests.Merge, context: Context) -> str:
    return _save(request, context, np.concatenate(_parts(request, context)))


@requests.Cut.handler
def _cut(request: requests.Cut, context: Context) -> replies.CutOut:
    parts, heights = _parts(request, context), _analysis(context, request.source, np.array(request.up)).layout.heights
    loose = (heights > 0) & (heights <= (CUTAWAY if request.cutaway else np.inf))
    for part in parts:
        loose[part] = False
    taken, left = cut_out(parts, request.selected, request.region.contains(context.scene(request.source).points), loose)
    rests = {request.records[at]: _save(request, context, rest) if len(rest) else "" for at, rest in left.items()}
    return replies.CutOut(_save(request, context, taken), rests)


@requests.Reshape.handler
def _reshape(request: requests.Reshape, context: Context) -> dict[str, str]:
    points = context.scene(request.source).points
    changed = reshape(points, _parts(request, context), request.target, request.region.contains(points), request.adding)
    return {request.records[at]: _save(request, context, part) if len(part) else "" for at, part in changed.items()}


@requests.ExportScenes.handler
def _export(request: requests.ExportScenes, context: Context) -> None:
    path, inventory, colors = Path(request.path), Inventory(), request.colors
    if request.what == "labelled":
        export.write_labelled(next(_wholes(request, context)), path)
        return
    in_folder = request.what in ("objects", "tables")
    for whole in _wholes(request, context):
        files = request.what == "objects"
        inventory.add(export.save(whole, path / whole.name, object_files=files, colors=colors) if in_folder else whole)
    match request.what:
        case "inventory":
            inventory.write(path)
        case "counts":
            inventory.write_counts(path)
        case "report":
            inventory.write_report(path, colors)
        case "footprints" if inventory.has_footprints:
            inventory.write_footprints(path)
        case "footprints":
            raise UsageError("Only the objects of a scene outdoors, with z up, have footprints.")
        case _ if request.scenes[1:]:
            export.save_tables(inventory, path, colors)


def _wholes(request: requests.ExportScenes, context: Context) -> Iterator[SplitScene]:
    paths = [Path(scene.source.path) for scene in request.scenes]
    names = export.scene_names(paths) if paths[1:] else [""]
    for scene, path, name in zip(context.monitor.track("Exporting", request.scenes), paths, names, strict=True):
        named = zip(scene.parts, _parts(scene, context), strict=True)
        found = [SceneObject(part.number, indices, part.label, part.confidence, part.unsure) for part, indices in named]
        yield SplitScene(
            path, context.scene(scene.source), _analysis(context, scene.source, np.array(scene.up)), found, name
        )


def _follows(rescan: Rescan | None) -> str:
    return " and ".join(rescan.follows) if rescan else ""


def _instances(scene: Scene, parts: list[np.ndarray]) -> np.ndarray:
    instances = np.zeros(len(scene.points), np.int32)
    if parts:
        instances[np.concatenate(parts)] = np.repeat(np.arange(1, len(parts) + 1), list(map(len, parts)))
    return instances


def _boxes(points: np.ndarray, parts: list[np.ndarray], turn: np.ndarray) -> np.ndarray:
    samples = [part[:: len(part) // _BOX_POINTS + 1] for part in parts]
    upright, starts = points[np.concatenate(samples)] @ turn.T, np.cumsum([0, *map(len, samples[:-1])])
    low, high = (extreme.reduceat(upright, starts)[:, None] for extreme in (np.minimum, np.maximum))
    boxes = ((low + high) / 2 + _CORNERS * (high - low)) @ turn
    boxes[:_MOST_TURNED_BOXES] = [_corners(points[sample], turn) for sample in samples[:_MOST_TURNED_BOXES]]
    return boxes


def _corners(points: np.ndarray, turn: np.ndarray) -> np.ndarray:
    box = upright_box(points, turn[2])
    cos, sin = np.cos(np.radians(box.heading)), np.sin(np.radians(box.heading))
    return box.centre + _CORNERS * box.size @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ turn


def _records(context: Context, source: Source) -> dict[str, np.ndarray]:
    """The indices in each record that has been seen. A record's name follows from them, so they never change."""
    return context.of_scene(source, "records", dict)


def _parts(request: requests.PartsRequest[Any] | requests.NamedScene, context: Context) -> list[np.ndarray]:
    scene, known = context.scene(request.source), _records(context, request.source)
    known |= {record: read_part(Path(record), scene) for record in request.records if record not in known}
    return [known[record] for record in request.records]


def _save(request: requests.PartsRequest[Any], context: Context, indices: np.ndarray) -> str:
    folder, up = Path(request.records[0]).parent, np.array(request.up)
    place = _analysis(context, request.source, up).part(indices).place
    return str(save_part(folder, context.scene(request.source), indices, up, place))


def _analysis(context: Context, source: Source, up: Up | None, controls: Controls | None = None) -> SceneAnalysis:
    if isinstance(analysis := _begun(context, source, up), OutdoorAnalysis):
        analysis.read(controls, context.monitor)
    return analysis


def _begun(context: Context, source: Source, up: Up | None) -> SceneAnalysis:
    def key(up: Up | None) -> tuple:
        return "analysis", up if up is None else tuple(up_vector(up))

    analysis = context.of_scene(
        source, key(up), lambda: analyse_scene(context.scene(source), up, device=context.device)
    )
    return context.of_scene(source, key(analysis.up), lambda: analysis)  # Later requests name the up that was found.


def _overlay(
    context: Context, source: Source, instances: np.ndarray, analysis: SceneAnalysis, drawn: np.ndarray
) -> replies.SceneOverlay:
    if drawn.ndim == 2:
        drawn = context.of_scene(source, ("drawn", len(drawn)), lambda: context.scene(source).nearest(drawn))
    numbers, heights = instances[drawn], analysis.layout.heights[drawn]
    ids = context.of_scene(source, ("structure", *analysis.up), analysis.structure)[drawn]
    # Where the analysis names nothing, there is still the ground and the rest.
    names = {-1: "ground", 0: "the rest"} | {number: name for name, number in CLASS_IDS.items()}
    present, structure = np.unique(np.where((ids == 0) & (heights == 0), -1, ids.astype(np.int32)), return_inverse=True)
    overhead = (numbers == 0) & (heights > CUTAWAY) & (analysis.is_room | (ids == 0))
    kinds = [names[number] for number in present.tolist()]
    return replies.SceneOverlay(instances.max(), numbers, structure.astype(np.uint8), kinds, overhead, analysis.up)
