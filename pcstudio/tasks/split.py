"""A scene's objects, each with its class."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pcstudio.errors import PcstudioError, ShapeError, UsageError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.models.card import read_card
from pcstudio.monitor import Monitor
from pcstudio.scenes import export
from pcstudio.scenes.controls import USUAL, Controls
from pcstudio.scenes.inventory import Inventory
from pcstudio.scenes.scene import Scene
from pcstudio.scenes.split import Analysis, Part, analyse_scene
from pcstudio.scenes.split_scene import SceneObject, SplitScene
from pcstudio.settings.names import DEFAULT_MODEL, ROOM_MODEL, Unit
from pcstudio.tasks.inputs import CloudInput, ModelInput, as_model, find_inputs, load_cloud
from pcstudio.tasks.progress import ShowProgress, monitoring

if TYPE_CHECKING:
    from pcstudio.models.model import Model


class Split:
    """A scene that has been split."""

    def __init__(self, whole: SplitScene, model: str) -> None:
        self._whole = whole
        self.objects = list(whole.objects)
        """The largest first, each with its `number`, `label`, `confidence`, `unsure` and `indices`."""
        self.up = whole.up
        """A unit vector, as given or as found."""
        self.unit = whole.unit
        """Of the objects' sizes: "m" if the scene states a unit, else the one that a room shows, else "unknown"."""
        self.model = model
        """The name of the model that named the objects."""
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
        return self._whole.scene.per_record(self._whole.instances())

    @property
    def classes(self) -> np.ndarray:
        """For each point of the file, the id of its object's class or, in a room, of floor, wall or ceiling; else 0."""
        return self._whole.scene.per_record(self._whole.classes())

    def save(self, folder: str | Path, labelled: str | Path | None = None) -> None:
        """A file an object, inventory.csv, counts.csv and instances.npy. Nothing is overwritten.

        `labelled` is a .las, .laz or .ply file for the whole scene, with each point's object and class.
        """
        if labelled:
            require_new(Path(labelled))
        export.save(self._whole, Path(folder), Path(labelled) if labelled else None)


@dataclass(frozen=True)
class SavedSplit:
    """What became of one of several scenes."""

    scene: str
    """Its name in the inventory."""
    folder: Path
    counts: dict[str, int] = field(default_factory=dict)
    """The number of objects of each class."""
    error: str | None = None


def split(
    scene: CloudInput,
    model: "ModelInput | None" = None,
    *,
    up: Up | None = None,
    units: Unit | None = None,
    separation: int = USUAL,
    smallest: int = USUAL,
    device: str = "auto",
) -> Split:
    """Finds and classifies the objects of a room, a building, a street or a tabletop.

    Without `model`, `indoor` names those of rooms and `moment` all others. From 1 to 9, `separation` is how readily
    touching things are parted, and `smallest` how large an object must be.
    """
    return _splitter(model, up, units, Controls(separation, smallest), device)(scene)


def split_many(
    scenes: CloudInput | Iterable[CloudInput],
    out: str | Path,
    model: "ModelInput | None" = None,
    *,
    up: Up | None = None,
    units: Unit | None = None,
    separation: int = USUAL,
    smallest: int = USUAL,
    labelled: str | Path | None = None,
    device: str = "auto",
    progress: ShowProgress = True,
) -> list[SavedSplit]:
    """Saves each scene's `split` in a subfolder of `out`, and in `out` itself one inventory of them all.

    Folders are searched. A scene that fails has an `error`, and stops no other. `labelled` names a file to write in
    each subfolder.
    """
    splitter = _splitter(model, up, units, Controls(separation, smallest), device)
    export.check_folder(out := Path(out))
    if labelled:
        export.check_labelled_suffix(Path(labelled))
    with monitoring(progress) as monitor:
        return list(
            _save_each(find_inputs(scenes, monitor), splitter, out, Path(labelled).name if labelled else None, monitor)
        )


def model_for(analysis: Analysis) -> str:
    """The shipped model that names this kind of scene's objects."""
    return ROOM_MODEL if analysis.is_room else DEFAULT_MODEL


def require_new(path: Path) -> None:
    """A labelled scene overwrites nothing."""
    export.check_labelled_suffix(path)
    if path.exists():
        raise UsageError(f"{path} exists, and would be overwritten; choose another name")


def _splitter(
    model: "ModelInput | None", up: Up | None, units: Unit | None, controls: Controls, device: str
) -> Callable[[CloudInput], Split]:
    """Checks the call at once, and loads each model once."""
    if isinstance(model, str | os.PathLike):
        read_card(model if isinstance(model, str) else Path(model))
    if up is not None:
        up_vector(up)
    loaded: Callable[..., Model] = cache(lambda chosen: as_model(chosen, device))

    def split_one(source: CloudInput) -> Split:
        scene = Scene(load_cloud(source, units))
        with ThreadPoolExecutor(1) as pool:  # torch loads while the scene is split
            analysing = pool.submit(analyse_scene, scene, up)
            import_module("pcstudio.models.folder")
        analysis = analysing.result()
        classifier = loaded(model or model_for(analysis))
        objects = _classified(classifier, scene, analysis.parts(controls), analysis.up)
        path = Path(source) if isinstance(source, str | os.PathLike) else Path()
        return Split(SplitScene(path, scene, analysis, objects), classifier.card.name)

    return split_one


def _classified(model: "Model", scene: Scene, parts: list[Part], up: np.ndarray) -> list[SceneObject]:
    prepared = {}
    for number, (indices, place) in enumerate(parts, 1):
        with suppress(ShapeError):  # A wire or a thin pole is an object still, though it has no class.
            prepared[number] = model.prepare(scene.part(indices, in_lengths=True, place=place))
    predictions = zip(prepared, model.predict(list(prepared.values()), up), strict=True)
    answers = {number: (one.label, one.confidence, one.unsure) for number, one in predictions}
    return [SceneObject(n, indices, *answers.get(n, ("", None, True))) for n, (indices, _) in enumerate(parts, 1)]


def _save_each(
    sources: Sequence[Path | Cloud | np.ndarray],
    splitter: Callable[[CloudInput], Split],
    out: Path,
    labelled: str | None,
    monitor: Monitor,
) -> Iterator[SavedSplit]:
    names = export.scene_names([source if isinstance(source, Path) else Path("scene") for source in sources])
    folders, inventory = [out / name for name in names], Inventory()
    for folder in folders:
        export.check_folder(folder, [labelled] if labelled else [])
    saved = False
    for source, name, folder in zip(monitor.track("Splitting", sources), names, folders, strict=True):
        try:
            whole = replace(splitter(source)._whole, name=name)
            export.save(whole, folder, folder / labelled if labelled else None)
        except PcstudioError as error:
            yield SavedSplit(name, folder, error=str(error))
        else:
            inventory.add(whole)
            saved = True
            yield SavedSplit(name, folder, whole.counts())
    if saved:
        export.save_tables(inventory, out)
