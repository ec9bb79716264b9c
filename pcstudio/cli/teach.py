import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from pcstudio.cli.options import Device, Flag
from pcstudio.errors import PcstudioError, ReadError, UsageError
from pcstudio.settings.names import DEFAULT_MODEL, Axis

if TYPE_CHECKING:
    from pcstudio.datasets.listing import Item, Listing
    from pcstudio.geometry.prepare import PreparedCloud
    from pcstudio.models.model import Model
    from pcstudio.teaching.fit import TeachResult


def teach(
    folder: Path,
    *,
    out: Path,
    up: Axis | None = None,
    model: str = DEFAULT_MODEL,
    size: Annotated[bool | None, Parameter(show_default=False)] = None,
    force_up: Flag = False,
    device: Device = "auto",
) -> int:
    """Make a model for your own classes from a few examples.

    Parameters
    ----------
    folder
        The examples, in a subfolder a class.
    out
        A new folder for the model.
    up
        The axis that points up in the examples. It is used if they show that it helps.
    model
        The model to build on.
    size
        Whether real size counts. Unless you say, it does if the examples show that it helps.
    force_up
        Use the up axis whatever the examples show.
    """
    from pcstudio.datasets.layouts import list_dataset
    from pcstudio.models.card import require_unused

    if force_up and not up:
        raise UsageError("--force-up needs --up x, y or z")
    if not folder.exists():
        raise UsageError(f"{folder} does not exist: give a folder with a subfolder for each class")
    require_unused(out)
    listing = list_dataset(folder)
    items = [item for item in listing.items if item.split != "test" and item.label]
    if len({item.label for item in items}) < 2:
        raise UsageError(f"{folder} needs a subfolder of examples for each class, and at least two classes")

    from pcstudio.models.folder import load_model
    from pcstudio.teaching.fit import choose_examples, save_taught, teach_shapes

    for note in listing.ignored:
        _note(f"Left out: {note}")
    if tests := sum(item.split == "test" for item in listing.items):
        _note(f"Left out: {tests:,} test objects, which `pcstudio evaluate` can score")
    chosen = [items[index] for index in choose_examples([item.label for item in items])]
    if len(chosen) < len(items):
        _note(f"Using {len(chosen):,} of {len(items):,} examples; `pcstudio train --fine-tune` learns from them all")
    base = load_model(model, device)
    up = up or base.card.up
    shapes = _read(listing, chosen, base)
    if lost := sorted({item.label for item in chosen} - {item.label for item in shapes}):
        raise ReadError(f"no model was made, since no example of {', '.join(lost)} could be read")

    labels = [item.label for item in shapes]
    lesson = teach_shapes(base, list(shapes.values()), labels, up, size=size, up=force_up or None)
    save_taught(lesson.model, out, shlex.join(["pcstudio", "teach", listing.name, *(["--up", up] if up else [])]))
    _report(lesson, list(shapes), up)
    print(f"Saved {out}")
    return int(len(shapes) < len(chosen))


def _read(listing: "Listing", items: "list[Item]", model: "Model") -> "dict[Item, PreparedCloud]":
    from pcstudio.cli.display import show_events
    from pcstudio.models import kernels
    from pcstudio.monitor import Monitor

    kernels.expect(len(items))
    shapes, failures = {}, []
    with show_events(quiet=False) as show:
        for item in Monitor(show).track("Reading examples", items):
            try:
                shapes[item] = model.prepare(listing.read(item))
            except PcstudioError as error:
                failures.append(f"Left out of {item.label}: {error}")
    for failure in failures:
        _note(failure)
    return shapes


def _report(lesson: "TeachResult", items: "list[Item]", up: Axis | None) -> None:
    counts, cues, accuracies = Counter(item.label for item in items), lesson.cues, lesson.accuracies
    print(f"Taught {len(counts)} classes: " + ", ".join(f"{name} ({counts[name]:,})" for name in lesson.model.classes))
    if accuracies[cues] is None:
        print("No cross-validated score: that needs two examples of a class.")
    else:
        print(f"Cross-validated accuracy: {accuracies[cues]:.0%} (class mean, each example left out in turn)")

    def verdict(cue: str) -> str:
        used, unused = (accuracies[cues._replace(**{cue: choice})] for choice in (True, False))
        evidence = "" if used is None else f" ({used:.0%} with it, {unused:.0%} without)"
        return f"{'used' if getattr(cues, cue) else 'not used'}{evidence}"

    print(f"Real size: {verdict('size')}" + (". Files must be in the examples' units." if cues.size else ""))
    if up:
        print(f"Up axis: {verdict('up')}" + (f". The model takes {up} as up unless told otherwise." if cues.up else ""))
    for index, likelier in lesson.doubts.items():
        print(f"Check {items[index].name}: it looks more like {likelier}")


def _note(text: str) -> None:
    print(text, file=sys.stderr)
