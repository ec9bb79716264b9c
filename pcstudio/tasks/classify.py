"""Each object's class."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcstudio.errors import PcstudioError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.place import INDOOR_CLASSES
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.models import kernels
from pcstudio.models.answers import Prediction
from pcstudio.models.architecture import Architecture
from pcstudio.models.batching import in_rounds
from pcstudio.models.card import read_card
from pcstudio.models.model import Model
from pcstudio.models.orientation import OrientedCloud
from pcstudio.models.parallel import parallel_map
from pcstudio.models.true_size.inputs import radius_in_metres
from pcstudio.monitor import Monitor
from pcstudio.scenes import looks_like_scene
from pcstudio.settings.names import DEFAULT_MODEL, ROOM_MODEL, Unit
from pcstudio.tasks.inputs import CloudInput, ModelInput, as_model, find_inputs, load_cloud
from pcstudio.tasks.progress import ShowProgress, monitoring
from pcstudio.tasks.results import Classification, Classifications

WORTH_A_GPU = 16
LARGE_FILE = 4 << 20
FURNITURE_RADII = (0.15, 1.3)
"""RMS, in metres."""
FURNITURE = {*INDOOR_CLASSES, "bench", "bookshelf", "dresser", "stool", "tv_stand", "wardrobe"}


class Loaded(NamedTuple):
    """An object after all that is done to it on its own."""

    cloud: PreparedCloud
    up: Up | None
    """As given."""
    scene: bool


class Examined(NamedTuple):
    """An object that is ready for the model."""

    oriented: OrientedCloud
    scene: bool


def classify(
    inputs: CloudInput | Iterable[CloudInput],
    model: ModelInput = DEFAULT_MODEL,
    *,
    up: Up | None = None,
    units: Unit | None = None,
    without: Iterable[str] = (),
    device: str = "auto",
    progress: ShowProgress = True,
) -> Classifications:
    """A result for each file, cloud or array; folders are searched. One that fails has an `error`, and stops no other.

    `up` is an axis such as "z" or "-y", or a vector, and `units` the unit of inputs that state none. The classes
    in `without` are never answered.
    """
    with monitoring(progress) as monitor:
        sources = find_inputs(inputs, monitor)
        loaded = as_model(model, device_for(len(sources), device))
        results = classify_each(sources, loaded.without(without), up, units, monitor)
        return Classifications(results, loaded.source or loaded.card.name)


def device_for(objects: int, device: str) -> str:
    """The CPU names a few objects before a GPU has started."""
    return "cpu" if device == "auto" and objects < WORTH_A_GPU else device


def classify_each(
    sources: Sequence[Path | Cloud | np.ndarray], model: Model, up: Up | None, units: Unit | None, monitor: Monitor
) -> Iterator[Classification]:
    """The results in order, as they are found."""

    def load(source: Path | Cloud | np.ndarray) -> Loaded | str:
        try:
            cloud = load_cloud(source, units)
            return Loaded(model.prepare(cloud), up, looks_like_scene(cloud))
        except PcstudioError as error:
            return str(error)

    def classify_some(some: Sequence[Path | Cloud | np.ndarray]) -> list[Classification]:
        loaded = parallel_map(load, some)
        ready = [one for one in loaded if isinstance(one, Loaded)]
        results = iter(classify_examined(model, examine(model, ready)) if ready else ())
        return [Classification(error=one) if isinstance(one, str) else next(results) for one in loaded]

    model.require_classes()
    if up is not None:
        up_vector(up)  # A wrong call, rather than a fault of each file.
    if len(sources) >= kernels.WORTH_LOADING:
        kernels.expect(len(sources))
    results = chain.from_iterable(in_rounds(model.network, sources, classify_some, _are_large(sources)))
    for source, result in zip(monitor.track("Classifying", sources), results, strict=True):
        result.file, result.source = str(source) if isinstance(source, Path) else None, source
        yield result


def _are_large(sources: Sequence[Path | Cloud | np.ndarray]) -> bool:
    """On average, by a sample."""
    sample, size = sources[:: len(sources) // 64 + 1], 0
    for source in sample:
        with suppress(OSError, ValueError):  # Reading it names the fault.
            size += source.stat().st_size if isinstance(source, Path) else 0
    return size > LARGE_FILE * len(sample)


def examine(model: Model, objects: Sequence[Loaded]) -> list[Examined]:
    """Settles which way is up in each, which may take a network."""
    oriented = model.orient_each([one.cloud for one in objects], [one.up for one in objects])
    return [Examined(cloud, one.scene) for cloud, one in zip(oriented, objects, strict=True)]


def classify_examined(model: Model, objects: Sequence[Examined]) -> list[Classification]:
    """In one pass. A scene keeps its best class, but is never sure."""
    answers = model.answer([one.oriented for one in objects])
    return [
        Classification(
            label=prediction.label,
            confidence=prediction.confidence,
            unsure=prediction.unsure or scene,
            top=prediction.top,
            scene=scene,
            predicted_up=up_vector(oriented.up).round(4).tolist()
            if oriented.predicted and oriented.up is not None
            else None,
            support=oriented.cloud.support is not None and not scene,
            suggestion=ROOM_MODEL
            if prediction.unsure and not scene and _like_furniture(model, oriented, prediction)
            else None,
            embedding=embedding,
            probabilities=probabilities,
        )
        for (oriented, scene), prediction, embedding, probabilities in zip(
            objects, answers.predictions(), answers.embeddings, answers.probabilities, strict=True
        )
    ]


@cache
def _room_architecture() -> Architecture:
    return read_card(ROOM_MODEL).architecture


def _like_furniture(model: Model, oriented: OrientedCloud, prediction: Prediction) -> bool:
    """Whether it is as large as furniture, and a model that ignores size has some among its best guesses."""
    if model.card.traits.true_size or model.card.taught:
        return False
    sized = FURNITURE_RADII[0] < radius_in_metres(oriented.cloud, _room_architecture()) < FURNITURE_RADII[1]
    return sized and any(name in FURNITURE for name, _ in prediction.top[:3])
