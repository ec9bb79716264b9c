"""Splitting, mending and exporting scenes for the window. An object is the path of its record (`scene_part`)."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.errors import PcstudioError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.region import Region
from pcstudio.inference.context import Context
from pcstudio.inference.source import Source
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.export import SceneObject, SplitScene
from pcstudio.scenes.mending import cut_out
from pcstudio.scenes.part_record import read_part, save_part
from pcstudio.scenes.scene import Scene, members
from pcstudio.scenes.split import Analysis, analyse
from pcstudio.scenes.standing import find_standing
from pcstudio.settings.names import Axis

CUTAWAY = 0.6
"""Walls and ceiling above this height can be hidden, in the metres of `standing`."""

_scene_of = lru_cache(maxsize=1)(Scene)


def load(context: Context, source: Source) -> Cloud:
    scene = _scene(context, source)
    return scene.part(read_part(Path(source.item), scene), in_lengths=True)


def preview(
    context: Context, source: Source, up: Axis | None, controls: list[int], drawn: np.ndarray
) -> dict[str, Any]:
    analysis = _analysis(context, source, up)
    instances = analysis.instances(Controls(*controls))
    return {"count": int(instances.max()), **_picture(context, source, instances, analysis.up, drawn)}


def split(context: Context, source: Source, up: Axis | None, controls: list[int], folder: str) -> dict[str, Any]:
    scene, analysis = _scene(context, source), _analysis(context, source, up)
    parts = members(analysis.instances(Controls(*controls)))
    return {"up": analysis.up, "items": [str(save_part(Path(folder), scene, part, analysis.up)) for part in parts]}


def picture(context: Context, source: Source, items: list[str], up: list[float], drawn: np.ndarray) -> dict[str, Any]:
    scene = _scene(context, source)
    instances = np.zeros(len(scene.points), np.int32)
    for number, item in enumerate(items, 1):
        instances[read_part(Path(item), scene)] = number
    return _picture(context, source, instances, np.array(up), drawn)


def merge(context: Context, source: Source, items: list[str], up: list[float], folder: str) -> str:
    scene = _scene(context, source)
    indices = np.concatenate([read_part(Path(item), scene) for item in items])
    return str(save_part(Path(folder), scene, indices, np.array(up)))


def cut(
    context: Context,
    source: Source,
    items: list[str],
    up: list[float],
    folder: str,
    selected: list[int],
    region: dict[str, np.ndarray],
    cutaway: bool,
) -> dict[str, Any]:
    """The new object, and for each object that gave points its place in `items` and its remainder ("" for none)."""
    scene, upward = _scene(context, source), np.array(up)
    parts, heights = [read_part(Path(item), scene) for item in items], _heights(context, source, upward)
    loose = (heights > 0) & (heights <= (CUTAWAY if cutaway else np.inf))
    for part in parts:
        loose[part] = False
    taken, left = cut_out(parts, selected, Region(**region).contains(scene.points), loose)

    def saved(indices: np.ndarray) -> str:
        return str(save_part(Path(folder), scene, indices, upward)) if len(indices) else ""

    return {"item": saved(taken), "left": [[index, saved(rest)] for index, rest in left.items()]}


def export(context: Context, source: Source, what: str, path: str, up: list[float], objects: list[list]) -> None:
    """`objects` holds [number, item, label, confidence, unsure]."""
    scene = _scene(context, source)
    found = [SceneObject(number, read_part(Path(item), scene), *answer) for number, item, *answer in objects]
    whole = SplitScene(Path(source.path), scene, np.array(up), found)
    write = {"objects": whole.write_objects, "labelled": whole.write_labelled, "inventory": whole.write_inventory}[what]
    try:
        write(Path(path))
    except OSError as error:
        raise PcstudioError(f"{Path(path).name} could not be written: {error.strerror}") from None


def _scene(context: Context, source: Source) -> Scene:
    return _scene_of(context.original(Source(source.path)))


def _analysis(context: Context, source: Source, up: Axis | None) -> Analysis:
    key = ("scene analysis", source, context.stamp(source), up)
    return context.cached(key, lambda: analyse(_scene(context, source).points, up))


def _heights(context: Context, source: Source, up: np.ndarray) -> np.ndarray:
    """Each point's height above the ground; 0 on it."""

    def measure() -> np.ndarray:
        standing = find_standing(_scene(context, source).points, up)
        return np.append(standing.points[:, 2], 0).astype(np.float16)[standing.cells]

    return context.cached(("scene heights", source, context.stamp(source), tuple(up)), measure)


def _picture(context: Context, source: Source, instances: np.ndarray, up: np.ndarray, drawn: np.ndarray) -> dict:
    """`drawn` holds the indices of the points on screen or, for a mesh, their places."""
    if drawn.ndim == 2:
        key = ("scene drawn", source, context.stamp(source), len(drawn))
        drawn = context.cached(key, lambda: _scene(context, source).nearest(drawn))
    numbers, heights = instances[drawn], _heights(context, source, up)[drawn]
    return {"numbers": numbers, "ground": heights == 0, "overhead": (numbers == 0) & (heights > CUTAWAY), "up": up}
