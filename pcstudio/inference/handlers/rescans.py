"""What the project's checked rooms say of a scene that is being split."""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from pcstudio.errors import PcstudioError
from pcstudio.formats.labels import Marked
from pcstudio.inference.context import Context
from pcstudio.inference.requests import CheckedScene
from pcstudio.inference.source import Source
from pcstudio.scenes.part_record import read_part, read_placed_part
from pcstudio.scenes.rescan import Checked, Rescan, as_rescan, checked_storeys
from pcstudio.scenes.scene import Scene
from pcstudio.scenes.split import SceneAnalysis


def rescan_of(context: Context, source: Source, analysis: SceneAnalysis, rooms: list[CheckedScene]) -> Rescan | None:
    """None unless one of them is the same room. One whose file is lost or has changed is passed over."""

    def find() -> Rescan | None:
        storeys = []
        for room in context.monitor.track("Comparing with checked rooms", rooms):
            with suppress(PcstudioError):
                storeys += context.of_checked_room(room.source, _key(room), partial(_storeys, context, room))
        return as_rescan(analysis, storeys)

    if not (rooms and analysis.is_room):
        return None
    return context.cached(source, ("rescan", *analysis.up, *map(_key, rooms)), find)


def _key(room: CheckedScene) -> Hashable:
    return room.source, room.up, tuple(room.labels.items()), tuple(room.discarded)


def _storeys(context: Context, room: CheckedScene) -> list[Checked]:
    """Only the objects that the user has labelled or made count: the others are no better than a new split's."""
    scene, objects = Scene(context.original(room.source)), []
    for record, label in room.labels.items():
        indices, place = read_placed_part(Path(record), scene)
        if label or (place and place.vouched_for):
            objects.append(Marked(indices, label))
    discarded = [read_part(Path(record), scene) for record in room.discarded]
    return checked_storeys(Path(room.source.path).name, scene, np.array(room.up), objects, discarded)
