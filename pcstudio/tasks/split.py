"""A scene's objects, each with its class."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pcstudio.errors import ShapeError, UsageError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.place import OUTDOOR_CLASSES
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.models.card import read_card
from pcstudio.monitor import Monitor
from pcstudio.scenes import export
from pcstudio.scenes.controls import USUAL, Controls
from pcstudio.scenes.inventory import Inventory
from pcstudio.scenes.marked import marked_in, marked_parts
from pcstudio.scenes.outdoors.analysis import OutdoorAnalysis
from pcstudio.scenes.rescan import Checked, as_rescan, checked_storeys, labelled_parts
from pcstudio.scenes.scene import Part, Scene
from pcstudio.scenes.split import SceneAnalysis, analyse_scene
from pcstudio.scenes.split_scene import SceneObject, SplitScene
from pcstudio.settings.names import DEFAULT_MODEL, OUTDOOR_MODEL, ROOM_MODEL, SHIPPED_MODELS, Unit
from pcstudio.tasks.inputs import CloudInput, ModelInput, as_model, find_inputs, load_cloud
from pcstudio.tasks.progress import ShowProgress, monitoring

if TYPE_CHECKING:
    from pcstudio.models.model import Model


class Split:
    """A scene that has been split."""

    def __init__(self, whole: SplitScene, model: str, follows: Sequence[str] = ()) -> None:
        self.whole = whole
        self.objects = list(whole.objects)
        """The largest first, each with its `number`, `label`, `confidence`, `unsure` and `indices`."""
        self.up = whole.up
        """A unit vector, as given or as found."""
        self.unit = whole.unit
        """Of the objects' sizes: "m" if the scene states a unit, else the one that a room shows, else "unknown"."""
        self.model = model
        """The name of the model that named the objects."""
        self.follows = list(follows)
        """The names of the scans in `like` that show the same room, and whose objects it has taken over."""
        self.counts = whole.counts()
        """The number of objects of each class, the commonest first."""
        self.storeys = [whole.storey_of(one) for one in self.objects]
        """Each object's storey, from 1."""
        self.class_ids = whole.class_ids()
        """The number that stands for each class in `classes`, and in every export."""

    def __repr__(self) -> str:
        return f"<Split: {len(self.objects)} objects>"

    @property
    def instances(self) -> np.ndarray:
        """For each point of the file, in its order, its object's number, or 0 for none."""
        return self.whole.scene.per_record(self.whole.instances())

    @property
    def classes(self) -> np.ndarray:
        """Each point's class id: its object's, or that of the ground, floor, wall or ceiling; else 0."""
        return self.whole.scene.per_record(self.whole.classes())

    def save(
        self,
        folder: str | Path,
        labelled: str | Path | None = None,
        *,
        object_files: bool | None = None,
        reclassify: bool = False,
    ) -> None:
        """The inventory, its counts and its report, instances.npy and a file an object. Nothing is overwritten.

        `labelled` is a .las, .laz or .ply file for the whole scene, with each point's object and class. Past 2,000
        objects, their files need `object_files`. `reclassify` replaces the ASPRS classes that a LAS file has already.
        """
        if labelled:
            require_new(Path(labelled))
        export.save(
            self.whole,
            Path(folder),
            Path(labelled) if labelled else None,
            object_files=object_files,
            reclassify=reclassify,
        )

    def save_report(self, path: str | Path) -> None:
        """Only the report: one HTML page with a plan view and the counts."""
        Inventory(self.whole).write_report(Path(path))


def split(
    scene: CloudInput,
    model: ModelInput | None = None,
    *,
    up: Up | None = None,
    units: Unit | None = None,
    separation: int = USUAL,
    smallest: int = USUAL,
    without: Iterable[str] = (),
    use_labels: bool = False,
    like: CloudInput | Iterable[CloudInput] = (),
    device: str = "auto",
    progress: ShowProgress = True,
) -> Split:
    """Finds and classifies the objects of a room, a building, a tile, a street or a tabletop.

    Without `model`, `indoor` names those of rooms, `outdoor` those outdoors and `moment` all others. From 1 to 9,
    `separation` is how readily touching things are parted, and `smallest` how large an object must be. The classes in
    `without` are never answered. `use_labels` takes the objects and classes that the file's own fields mark.
    `like` holds labelled scans of rooms: another scan of one takes over those of its objects that still stand there.
    """
    with monitoring(progress) as monitor:
        controls, checked = Controls(separation, smallest), find_inputs(like, monitor)
        return Splitter(model, up, units, controls, device, without, use_labels, checked).split(scene, monitor)


def model_for(analysis: SceneAnalysis) -> str:
    """The shipped model that names this kind of scene's objects."""
    if isinstance(analysis, OutdoorAnalysis):
        return OUTDOOR_MODEL
    return ROOM_MODEL if analysis.is_room else DEFAULT_MODEL


def require_new(path: Path) -> None:
    """A labelled scene overwrites nothing."""
    export.check_labelled_suffix(path)
    if path.exists():
        raise UsageError(f"{path} exists, and would be overwritten; choose another name")


class Splitter:
    """Splits any number of scenes alike. It checks the call at once, and loads each model once."""

    def __init__(
        self,
        model: ModelInput | None,
        up: Up | None,
        units: Unit | None,
        controls: Controls,
        device: str,
        without: Iterable[str] = (),
        use_labels: bool = False,
        like: Sequence[CloudInput] = (),
    ) -> None:
        if up is not None:
            up_vector(up)
        off = {without} if isinstance(without, str) else set(without)
        self._model, self._up, self._units, self._controls = model, up, units, controls
        self._loaded: Callable[..., Model] = cache(lambda chosen: _without(as_model(chosen, device), off))
        self._device, self._use_labels, self._outdoors = device, use_labels, None
        if model is not None:
            model = Path(model) if isinstance(model, os.PathLike) else model
            card = read_card(model) if isinstance(model, str | Path) else model.card
            # A model that is made for one kind of scene settles which kind this is.
            if classes := card.architecture.place_classes:
                self._outdoors = classes == OUTDOOR_CLASSES
        if off:
            cards = map(read_card, SHIPPED_MODELS) if model is None else [card]
            if unknown := off.difference(*(one.classes for one in cards)):
                raise UsageError(f"{min(unknown)!r} cannot be switched off, since it is no class of the model")
        if like and use_labels:
            raise UsageError("a scene takes either its own labels or another scan's, so give only one of those options")
        self._checked = [storey for source in like for storey in _checked(source, up, units)]

    def split(self, source: CloudInput, monitor: Monitor, border: Cloud | None = None) -> Split:
        """`border` holds the nearest points of the tiles that adjoin this one."""
        scene, path = Scene(load_cloud(source, self._units), None if self._use_labels else border), _path_of(source)
        marked = marked_in(scene, path) if self._use_labels else []
        outdoors = True if border and self._outdoors is None else self._outdoors
        with ThreadPoolExecutor(1) as pool:  # torch loads while the scene is split
            pool.submit(import_module, "pcstudio.models.folder")
            analysis = analyse_scene(scene, self._up, outdoors, monitor, self._device)
        classifier = self._loaded(self._model or model_for(analysis))
        rescan = as_rescan(analysis, self._checked)
        parts = marked_parts(analysis, marked) or labelled_parts(analysis, self._controls, rescan)
        objects = _classified(classifier, scene, [one.part for one in parts], analysis.up, monitor)
        for at, one in enumerate(parts):
            if one.label:
                objects[at] = replace(objects[at], label=one.label, confidence=None, unsure=False)
        return Split(SplitScene(path, scene, analysis, objects), classifier.card.name, rescan.follows if rescan else ())


def _path_of(source: CloudInput) -> Path:
    return Path(source) if isinstance(source, str | os.PathLike) else Path()


def _checked(source: CloudInput, up: Up | None, units: Unit | None) -> list[Checked]:
    """What the file puts in no object is none. Beside objects with a class, one with none says nothing."""
    scene = Scene(load_cloud(source, units))
    marked, name = marked_in(scene, _path_of(source)), scene.original.name or "the labelled cloud"
    outside = np.ones(len(scene.points), bool)
    outside[np.concatenate([one.indices for one in marked])] = False
    if storeys := checked_storeys(name, scene, up, [one for one in marked if one.label] or marked, [], outside):
        return storeys
    raise UsageError(f"{name} does not look like a room, and only a room's objects carry over to another scan")


def _without(model: "Model", classes: set[str]) -> "Model":
    """The others belong to the model of another kind of scene."""
    return model.without(classes.intersection(model.classes))


def _classified(model: "Model", scene: Scene, parts: list[Part], up: np.ndarray, monitor: Monitor) -> list[SceneObject]:
    from pcstudio.models import kernels
    from pcstudio.models.answers import Prediction
    from pcstudio.models.batching import in_rounds
    from pcstudio.models.parallel import parallel_map

    def prepared(part: Part) -> PreparedCloud | None:
        with suppress(ShapeError):  # A wire or a thin pole is an object still, though it has no class.
            return model.prepare(scene.part(part.indices, in_lengths=True, place=part.place))
        return None

    def named(some: Sequence[Part]) -> list[Prediction | None]:
        clouds = parallel_map(prepared, some)
        predictions = iter(model.predict(ready, up) if (ready := [cloud for cloud in clouds if cloud]) else ())
        return [next(predictions) if cloud else None for cloud in clouds]

    kernels.expect(len(parts))
    answers = chain.from_iterable(in_rounds(model.network, parts, named))
    return [
        SceneObject(number, part.indices, *((one.label, one.confidence, one.unsure) if one else ("", None, True)))
        for number, (part, one) in enumerate(zip(monitor.track("Naming objects", parts), answers, strict=True), 1)
    ]
