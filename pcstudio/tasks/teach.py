"""A model for the user's own classes, from a few examples."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pcstudio.datasets import marked
from pcstudio.datasets.layouts import list_dataset
from pcstudio.datasets.listing import Item, Listing
from pcstudio.datasets.objects import POINTS, load_objects
from pcstudio.errors import PcstudioError, ReadError, UsageError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import nearest_axis, up_vector
from pcstudio.models import kernels
from pcstudio.models.card import require_unused
from pcstudio.models.folder import load_model
from pcstudio.models.model import Model
from pcstudio.models.seen import merge_seen
from pcstudio.monitor import Monitor
from pcstudio.scenes.marked import marked_in
from pcstudio.scenes.scene import Scene
from pcstudio.scenes.split import analyse_scene
from pcstudio.settings.base import legible
from pcstudio.settings.names import DEFAULT_MODEL, SignedAxis, Unit
from pcstudio.system import shell_command
from pcstudio.tasks.inputs import CloudInput, ModelInput, PathLike, as_model, find_inputs, load_cloud
from pcstudio.tasks.progress import ShowProgress, monitoring
from pcstudio.teaching.correct import correct_examples
from pcstudio.teaching.examples import Example
from pcstudio.teaching.fit import TeachResult, choose_examples, save_taught, teach_examples

Examples = PathLike | Mapping[str, CloudInput | Iterable[CloudInput]]


class Labelled(NamedTuple):
    """An example before it is read."""

    label: str
    name: str
    read: Callable[[], Cloud]


def teach(
    examples: Examples,
    out: PathLike | None = None,
    *,
    model: ModelInput = DEFAULT_MODEL,
    up: SignedAxis | None = None,
    units: Unit | None = None,
    size: bool | None = None,
    force_up: bool = False,
    keep_classes: bool = False,
    device: str = "auto",
    progress: ShowProgress = True,
) -> Model:
    """Fits a head on `model`'s embeddings, and saves the result in `out`, a new folder, if that is given.

    `examples` is a folder with a subfolder a class or a cloud with labelled points, or maps each class to its files,
    folders, clouds or arrays.
    Real size and the up axis count if the examples show that they help, unless `size` or `force_up` decide.
    With `keep_classes` the examples refine and extend the model's own classes, rather than replace them.
    """
    with monitoring(progress) as monitor:
        base = as_model(model, device)
        result, _ = teach_with_report(examples, out, base, up, units, size, force_up, keep_classes, monitor)
    return result.model if out is None else load_model(Path(out), result.model.device)


def teach_with_report(
    examples: Examples,
    out: PathLike | None,
    base: Model,
    up: SignedAxis | None,
    units: Unit | None,
    size: bool | None,
    force_up: bool,
    keep_classes: bool,
    monitor: Monitor,
) -> tuple[TeachResult, list[Labelled]]:
    """`teach`, with what cross-validation found and the examples that its doubts refer to."""
    if out is not None:
        require_unused(Path(out))
    if up:
        up_vector(up)
    if keep_classes and force_up:
        raise UsageError("--force-up cannot go with --keep-classes, which reads the up axis as the base model does")
    listing = None if isinstance(examples, Mapping) else _list_folder(Path(examples), units, monitor)
    if listing and listing.layout == marked.LAYOUT and base.card.traits.true_size:
        listing = _in_place(listing, up, units, monitor)
    offered = _offered(examples if isinstance(examples, Mapping) else {}, listing, units, monitor)
    if len({one.label for one in offered}) < (1 if keep_classes else 2):
        wanted = "a class, in a subfolder" if keep_classes else "two classes, a subfolder each"
        raise UsageError(f"{'Teaching' if listing is None else examples} needs examples of {wanted}")
    chosen = [offered[index] for index in choose_examples([one.label for one in offered])]
    if len(chosen) < len(offered):
        monitor.note(f"Using {len(chosen):,} of {len(offered):,} examples; `train --fine-tune` learns from them all")

    read = _read(chosen, base, up, monitor)
    if lost := sorted({one.label for one in chosen} - {one.label for one in read}):
        raise ReadError(f"no model was made, since no example of {', '.join(lost)} could be read")
    if force_up and any(example.up is None for example in read.values()):
        raise UsageError("--force-up needs --up, since not every example says which axis is up")
    labels = [one.label for one in read]
    if keep_classes:
        told = [example.under(base.orient(example.load(), up).up) for example in read.values()]
        result = correct_examples(base, told, labels, size, monitor)
    else:
        result = teach_examples(base, list(read.values()), labels, size, force_up or None, monitor)
    if listing and (listing.spread or base.card.preparation.points < POINTS):
        # Evaluation will read other points of these objects than the model did.
        names = {one.name for one in read}
        taught = replace(listing, items=[item for item in listing.items if item.name in names])
        result.model.seen = merge_seen(result.model.seen, load_objects(taught, ("train", "validation")).signatures)
    if out is not None:
        options = [*(["--up", up] if up else []), *["--keep-classes"] * keep_classes]
        command = shell_command(["pcstudio", "teach", listing.name, *options]) if listing else ""
        save_taught(result.model, Path(out), command)
    return result, list(read)


def _list_folder(folder: Path, units: Unit | None, monitor: Monitor) -> Listing:
    if not folder.exists():
        raise UsageError(f"{folder} does not exist: give a folder with a subfolder for each class")
    listing = list_dataset(folder, units=units, labelled=True)
    for note in (*listing.notes, *(f"Left out: {why}" for why in listing.ignored)):
        monitor.note(note)
    if tests := sum(item.split == "test" for item in listing.items):
        monitor.note(f"Left out: {tests:,} test objects, which `evaluate` can score")
    return listing


def _in_place(listing: Listing, up: SignedAxis | None, units: Unit | None, monitor: Monitor) -> Listing:
    """A labelled scene's objects as a split gives them to the model: upright, and each with its place."""
    scene = Scene(load_cloud(listing.path, units))
    analysis, objects = analyse_scene(scene, up, None, monitor), marked_in(scene, listing.path)

    def read(item: Item) -> Cloud:
        indices, place = analysis.part(objects[item.row or 0].indices)
        return replace(scene.part(indices, in_lengths=True, place=place), up=nearest_axis(analysis.up))

    items = (
        Item("train", f"{listing.path.stem} #{n + 1}", one.label, listing.path, n) for n, one in enumerate(objects)
    )
    return replace(listing, items=[item for item in items if item.label], read=read)


def _offered(
    classes: Mapping[str, CloudInput | Iterable[CloudInput]],
    listing: Listing | None,
    units: Unit | None,
    monitor: Monitor,
) -> list[Labelled]:
    if listing:
        items = (item for item in listing.items if item.split != "test" and item.label)
        return [Labelled(item.label, item.name, partial(listing.read, item)) for item in items]
    offered = []
    for label, inputs in classes.items():
        if not (sources := find_inputs(inputs, monitor)) or not str(label).strip():
            raise UsageError(f"the class {label!r} needs a name and at least one example")
        for number, source in enumerate(sources):
            name = str(source) if isinstance(source, Path) else f"{label} #{number}"
            offered.append(Labelled(legible(str(label)), name, partial(load_cloud, source, units)))
    return offered


def _read(chosen: list[Labelled], base: Model, up: SignedAxis | None, monitor: Monitor) -> dict[Labelled, Example]:
    kernels.expect(len(chosen))
    read = {}
    for one in monitor.track("Reading examples", chosen):
        try:
            read[one] = Example.of(base.prepare(one.read()), up, base)
        except PcstudioError as error:
            monitor.note(f"Left out of {one.label}: {error}", failed=1)
    return read
