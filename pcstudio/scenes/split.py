"""Splitting a scene: the slow part once, and then any setting of the controls at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcstudio.errors import ShapeError
from pcstudio.geometry.place import Place
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.monitor import Monitor
from pcstudio.scenes.class_ids import CLASS_IDS
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.grouping import Verdicts, room_objects, scene_objects
from pcstudio.scenes.joining import Stage, join, judge_by
from pcstudio.scenes.layout import LEAST_POINTS, Layout, find_layout
from pcstudio.scenes.mlp import shipped
from pcstudio.scenes.outdoors.analysis import OutdoorAnalysis
from pcstudio.scenes.outdoors.detect import outdoor_up
from pcstudio.scenes.patches import cut_patches
from pcstudio.scenes.pieces import Pieces
from pcstudio.scenes.room_graph import room_graph
from pcstudio.scenes.scene import Part, Scene, members
from pcstudio.scenes.standing import Standing
from pcstudio.scenes.surfaces import NEIGHBOURS
from pcstudio.scenes.voxels import group_means


@dataclass(frozen=True)
class Storey:
    """The patches of one storey, and every stage of joining them."""

    patches: np.ndarray
    """The patch of each point of the scene; -1 on the ground and on other storeys."""
    cells: np.ndarray
    """How many thinned points each patch holds, which repeated points do not inflate."""
    pieces: Pieces
    stages: list[Stage]
    classes: np.ndarray | None = None
    """In a room, each patch's probabilities of INDOOR_CLASSES, and then of being structure."""
    verdicts: Sequence[Verdicts] = ()
    """In a room, those on the pieces of each stage."""

    def objects(self, controls: Controls) -> tuple[np.ndarray, list[tuple[float, np.ndarray] | None]]:
        """Each patch's object, from 1, or 0; and in a room, how likely each object is to be whole, and its classes."""
        if self.verdicts:
            numbers, verdicts = room_objects(self.stages, self.verdicts, self.cells, controls)
            return numbers, list(zip(*verdicts, strict=True))
        numbers = scene_objects(self.stages, self.cells, controls)
        return numbers, [None] * numbers.max()

    def structure(self) -> np.ndarray:
        """In a room, the class id that each patch has unless it is part of an object."""
        assert self.classes is not None
        height, level = (self.pieces.shape[:, [3, -1]] / self.pieces.area[:, None]).T
        kinds = {
            "other": self.classes[:, -1] < 0.2,
            "floor": (level > 0.5) & (height < 0.3),
            "ceiling": (level > 0.5) & (height > max(1.9, np.quantile(height, 0.98) - 0.7)),
        }
        return np.select(list(kinds.values()), [CLASS_IDS[name] for name in kinds], CLASS_IDS["wall"])


@dataclass(frozen=True)
class Analysis:
    """A scene's layout and patches, from which any setting of the controls is read off."""

    layout: Layout
    storeys: list[Storey]
    """Those on which something stands."""

    @property
    def up(self) -> np.ndarray:
        """A unit vector in the cloud's own frame."""
        return self.layout.up

    @property
    def is_room(self) -> bool:
        """One room or several, on any number of storeys."""
        return self.layout.metres is not None

    def instances(self, controls: Controls) -> np.ndarray:
        """Each point's object, numbered from 1 with the largest first; 0 for ground, walls, ceiling and scraps."""
        return self._objects(controls)[0]

    def parts(self, controls: Controls) -> list[Part]:
        """The same objects, in order."""
        instances, verdicts = self._objects(controls)
        return [
            Part(one, verdict and self._place(one, *verdict))
            for one, verdict in zip(members(instances), verdicts, strict=True)
        ]

    def _objects(self, controls: Controls) -> tuple[np.ndarray, list[tuple[float, np.ndarray] | None]]:
        numbers = np.zeros(len(self.layout.storey), np.int32)
        verdicts: list[tuple[float, np.ndarray] | None] = []
        for storey in self.storeys:
            objects, own = storey.objects(controls)
            numbers += np.append(objects + len(verdicts) * (objects > 0), 0).astype(np.int32)[storey.patches]
            verdicts += own
        order = np.argsort(-np.bincount(numbers)[1:], kind="stable")
        ranks = np.zeros(len(order) + 1, np.int32)
        ranks[1 + order] = np.arange(1, len(ranks))
        return ranks[numbers], [verdicts[index] for index in order]

    def structure(self) -> np.ndarray:
        """The class id that each point has unless it is part of an object: 0 except in a room."""
        ids = np.zeros(len(self.layout.storey), np.uint16)
        if self.is_room:
            ids[:] = np.where(self.layout.storey > 0, CLASS_IDS["floor"], CLASS_IDS["other"])
            for storey in self.storeys:
                ids[storey.patches >= 0] = storey.structure()[storey.patches[storey.patches >= 0]]
        return ids

    def storey_of(self, indices: np.ndarray) -> int:
        """The storey, from 1, that holds most of these points."""
        return max(int(np.bincount(self.layout.storey[indices]).argmax()), 1)

    def part(self, indices: np.ndarray) -> Part:
        """An object that a user has made of these points, and so vouches for."""
        for storey in self.storeys:
            patches = storey.patches[indices]
            if storey.classes is not None and (patches >= 0).mean() > 0.5:
                return Part(indices, self._place(indices, 1, storey.classes[patches[patches >= 0]].mean(0)))
        return Part(indices, None)

    def _place(self, indices: np.ndarray, whole: float, classes: np.ndarray) -> Place:
        assert self.layout.metres
        votes = classes[:-1] / (classes[:-1].sum() + 1e-9) + 1e-3
        lift = float(np.quantile(self.layout.heights[indices].astype(float), 0.005))
        return Place(self.layout.metres, lift, float(whole), tuple(np.log(votes).tolist()))


def layout_of(points: np.ndarray, up: Up | None, metres: float | None) -> Layout:
    """The first step of `analyse`."""
    if len(points) < LEAST_POINTS:
        raise ShapeError(f"{len(points)} points are too few for a scene; splitting needs at least {LEAST_POINTS}")
    return find_layout(points, None if up is None else up_vector(up), metres)


def analyse(
    points: np.ndarray,
    up: Up | None = None,
    metres: float | None = None,
    colors: np.ndarray | None = None,
    device: str = "auto",
) -> Analysis:
    """`points` are finite and in one unit of length, of `metres` metres. That and `up` are found if not given."""
    layout = layout_of(points, up, metres)
    occupied = [standing for standing in layout.storeys if len(standing.points) > NEIGHBOURS]
    return Analysis(
        layout, [_analyse_storey(standing, layout.metres is not None, colors, device) for standing in occupied]
    )


SceneAnalysis = Analysis | OutdoorAnalysis


def analyse_scene(
    scene: Scene,
    up: Up | None = None,
    outdoors: bool | None = None,
    monitor: Monitor | None = None,
    device: str = "auto",
) -> SceneAnalysis:
    """With all that its file says: its up axis unless one is given, its unit, its colours, returns and classes.

    Whether it is `outdoors` is found unless that is given.
    """
    cloud = scene.measured
    stated = up_vector((cloud.up or "z") if up is None else up)
    found = outdoor_up(cloud, up) if outdoors is None else stated if outdoors else None
    if found is not None:
        return OutdoorAnalysis(scene, found, monitor or Monitor(), device)
    try:
        return analyse(cloud.points, cloud.up if up is None else up, 1.0 if cloud.unit else None, cloud.colors, device)
    except ShapeError as error:
        raise ShapeError(f"{cloud.name or 'The scene'}: {error}") from None


def _analyse_storey(standing: Standing, is_room: bool, colors: np.ndarray | None, device: str) -> Storey:
    patches, pieces, contacts = cut_patches(standing)
    own = np.append(patches, -1).astype(np.int32)[standing.cells], np.bincount(patches), pieces
    if not is_room:
        return Storey(*own, list(join(pieces, contacts, judge_by(shipped("joining")))))
    above = standing.cells >= 0
    thinned = None if colors is None else group_means(colors[above].astype(float), standing.cells[above])
    graph = room_graph(pieces, contacts, patches, thinned)
    from pcstudio.scenes.room import read_room  # Last, as torch may still be loading.

    reading = read_room(graph, pieces, contacts, device=device)
    stages = list(reading.stages())
    return Storey(*own, stages, reading.classes, [reading.judged(stage) for stage in stages])
