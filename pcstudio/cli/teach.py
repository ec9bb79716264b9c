from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from pcstudio.cli.options import Device, Flag, Units, UpAxis
from pcstudio.cli.per_file import print_line
from pcstudio.settings.names import DEFAULT_MODEL

if TYPE_CHECKING:
    from pcstudio.tasks.teach import Labelled
    from pcstudio.teaching.fit import TeachResult


def teach(
    folder: Path,
    *,
    out: Path,
    up: UpAxis = None,
    units: Units = None,
    model: str = DEFAULT_MODEL,
    size: Annotated[bool | None, Parameter(show_default=False)] = None,
    force_up: Flag = False,
    keep_classes: Flag = False,
    device: Device = "auto",
) -> int:
    """Make a model for your own classes from a few examples.

    Parameters
    ----------
    folder
        The examples, in a subfolder a class; or one cloud with labelled points.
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
    keep_classes
        Add to the model's classes, and correct them, rather than replace them.
    """
    from pcstudio.models.folder import load_model
    from pcstudio.monitor import Monitor
    from pcstudio.tasks.progress import ProgressBars
    from pcstudio.tasks.teach import teach_with_report

    with closing(ProgressBars()) as bars:
        monitor = Monitor(bars)
        base = load_model(model, device)
        _report(*teach_with_report(folder, out, base, up, units, size, force_up, keep_classes, monitor))
    print(f"Saved {out}")
    return int(monitor.failed > 0)


def _report(result: "TeachResult", examples: "list[Labelled]") -> None:
    counts, cues, accuracies = Counter(one.label for one in examples), result.cues, result.accuracies
    sizes = ", ".join(f"{name} ({counts[name]:,})" for name in result.model.classes if name in counts)
    print_line(f"Taught {len(counts)} class{'es' * (len(counts) > 1)}: {sizes}")
    if corrections := result.model.card.corrections:
        print_line(f"With those of {corrections[-1].base}, it has {len(result.model.classes)} classes")
    if accuracies[cues] is None:
        print("No cross-validated score: that needs more examples of a class.")
    else:
        print(f"Cross-validated accuracy: {accuracies[cues]:.0%} (class mean, each example left out in turn)")

    def verdict(cue: str) -> str:
        used, unused = (accuracies[cues._replace(**{cue: choice})] for choice in (True, False))
        evidence = "" if used is None else f" ({used:.0%} with it, {unused:.0%} without)"
        return f"{'used' if getattr(cues, cue) else 'not used'}{evidence}"

    if cues._replace(size=True) in accuracies:
        print(f"Real size: {verdict('size')}" + ". Files that state no unit need the examples'." * cues.size)
    if cues._replace(up=True) in accuracies:
        axis = result.model.card.up
        print(f"Up axis: {verdict('up')}" + f". The model takes {axis} as up unless told otherwise." * cues.up)
    for index, likelier in result.doubts.items():
        print_line(f"Check {examples[index].name}: it looks more like {likelier}")
