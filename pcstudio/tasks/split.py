"""A scene's objects, each with its class."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pcstudio.errors import ShapeError, UsageError
from pcstudio.geometry.rotation import Up
from pcstudio.models.card import read_card
from pcstudio.scenes.controls import USUAL, Controls
from pcstudio.scenes.export import SceneObject, SplitScene, check_labelled_suffix
from pcstudio.scenes.scene import Scene, members
from pcstudio.scenes.split import analyse
from pcstudio.settings.names import DEFAULT_MODEL, Unit
from pcstudio.tasks.inputs import CloudInput, ModelInput, as_model, load_cloud

if TYPE_CHECKING:
    from pcstudio.models.model import Model


class Split:
    """A scene that has been split."""

    def __init__(self, whole: SplitScene) -> None:
        self._whole = whole
        self.objects = list(whole.objects)
        """The largest first, each with its `number`, `label`, `confidence`, `unsure` and `indices`."""
        self.up = whole.up
        """A unit vector, as given or as found."""

    def __repr__(self) -> str:
        return f"<Split: {len(self.objects)} objects>"

    @property
    def instances(self) -> np.ndarray:
        """For each point of the file, in its order, its object's number, or 0 for none."""
        return self._whole.scene.per_record(self._whole.instances())

    def save(self, folder: str | Path, labelled: str | Path | None = None) -> None:
        """A file an object, inventory.csv and instances.npy. Nothing is overwritten.

        `labelled` is a .las, .laz or .ply file for the whole scene, with each point's object and class.
        """
        if labelled:
            require_new(Path(labelled))
        self._whole.save(Path(folder), Path(labelled) if labelled else None)


def split(
    scene: CloudInput,
    model: ModelInput = DEFAULT_MODEL,
    *,
    up: Up | None = None,
    units: Unit | None = None,
    separation: int = USUAL,
    smallest: int = USUAL,
    device: str = "auto",
) -> Split:
    """Finds and classifies the objects of a room, a street or a tabletop.

    From 1 to 9, `separation` is how readily touching things are parted, and `smallest` how large an object must be.
    """
    controls = Controls(separation, smallest)
    if isinstance(model, str | os.PathLike):
        read_card(model if isinstance(model, str) else Path(model))
    scanned = Scene(load_cloud(scene, units))
    with ThreadPoolExecutor(1) as pool:  # torch loads while the scene is split
        analysing = pool.submit(lambda: analyse(scanned.points, scanned.original.up if up is None else up))
        classifier = as_model(model, device)
        try:
            analysis = analysing.result()
        except ShapeError as error:
            raise ShapeError(f"{scanned.original.name or 'The scene'}: {error}") from None
    objects = _classified(classifier, scanned, members(analysis.instances(controls)), analysis.up)
    path = Path(scene) if isinstance(scene, str | os.PathLike) else Path()
    return Split(SplitScene(path, scanned, analysis.up, objects))


def require_new(path: Path) -> None:
    """A labelled scene overwrites nothing."""
    check_labelled_suffix(path)
    if path.exists():
        raise UsageError(f"{path} exists, and would be overwritten; choose another name")


def _classified(model: "Model", scene: Scene, parts: list[np.ndarray], up: np.ndarray) -> list[SceneObject]:
    prepared = {}
    for number, indices in enumerate(parts, 1):
        with suppress(ShapeError):  # A wire or a thin pole is an object still, though it has no class.
            prepared[number] = model.prepare(scene.part(indices, in_lengths=True))
    predictions = zip(prepared, model.predict(list(prepared.values()), up), strict=True)
    answers = {number: (one.label, one.confidence, one.unsure) for number, one in predictions}
    return [SceneObject(n, indices, *answers.get(n, ("", None, True))) for n, indices in enumerate(parts, 1)]
