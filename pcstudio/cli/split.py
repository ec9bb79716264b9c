"""pcstudio split"""

import sys
from pathlib import Path

from pcstudio.cli.options import Units, UpAxis
from pcstudio.settings.names import DEFAULT_MODEL


def split(
    scene: Path,
    /,
    *,
    out: Path,
    up: UpAxis = None,
    units: Units = None,
    model: str = DEFAULT_MODEL,
    separation: int = 5,
    smallest: int = 5,
    labelled: Path | None = None,
) -> int:
    """Split a scanned room, street or tabletop into classified objects.

    Parameters
    ----------
    scene
        The scan.
    out
        The folder for a file an object, inventory.csv and instances.npy. Nothing in it is overwritten.
    up
        The axis that points up. Found from the scene if not given.
    model
        moment, riae, dagcn, or a model's folder.
    separation
        From 1 to 9: how readily touching things are parted.
    smallest
        From 1 to 9: how large a thing must be to count as an object.
    labelled
        Also write the whole scene, with each point's object and class, to this new .las, .laz or .ply file.
    """
    from pcstudio.scenes.export import check_folder
    from pcstudio.tasks import split as task

    check_folder(out)
    if labelled:
        task.require_new(labelled)
    result = task.split(scene, model, up=up, units=units, separation=separation, smallest=smallest)
    result.save(out, labelled)
    objects = result.objects
    for one in objects:
        answer = f"{one.label}  {one.confidence:.0%}" if one.label else "no class"
        print(f"{out / one.file_name}  {answer}{'  unsure' * one.unsure}")
    direction = ", ".join(f"{value + 0:.3g}" for value in result.up.round(3))
    print(f"{len(objects)} object{'s' * (len(objects) != 1)} in {scene.name}; up is ({direction})", file=sys.stderr)
    return 0
