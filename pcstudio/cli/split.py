"""pcstudio split"""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from pcstudio.cli.options import Device, Flag, Units, UpAxis, Without, names_in
from pcstudio.cli.per_file import files_in

LARGE_FILE = 64 << 20
"""Bytes. From here on, memory matters more than the time that reusing it saves."""


def split(
    *scenes: Path,
    out: Path,
    up: UpAxis = None,
    units: Units = None,
    model: str | None = None,
    separation: int = 5,
    smallest: int = 5,
    without: Without = "",
    use_labels: Flag = False,
    like: Annotated[tuple[Path, ...], Parameter(negative=(), show_default=False)] = (),
    labelled: Path | None = None,
    reclassify: Flag = False,
    object_files: Annotated[bool | None, Parameter(show_default=False)] = None,
    scheduler: str | None = None,
    device: Device = "auto",
) -> int:
    """Split scanned rooms, tiles, streets or tabletops into classified objects.

    Parameters
    ----------
    scenes
        Scans, or folders to search.
    out
        The folder for a file an object, the inventory, its report and instances.npy; with several scenes, a subfolder
        each and one inventory of them all. Nothing in it is overwritten.
    up
        The axis that points up. Found from the scene if not given.
    model
        A shipped model's name or a model's folder. If not given, the kind of scene picks indoor, outdoor or moment.
    separation
        From 1 to 9: how readily touching things are parted.
    smallest
        From 1 to 9: how large a thing must be to count as an object.
    use_labels
        Take the objects and classes that the file's own fields mark, such as instance and label.
    like
        A labelled scan of a room, such as one written by --labelled. Another scan of that room takes over its objects
        and classes, where they still stand. May be repeated.
    labelled
        Also write the whole scene, with each point's object and class, to this new .las, .laz or .ply file; with
        several scenes, to a file of this name in each subfolder.
    reclassify
        Outdoors, replace the ASPRS classes of the labelled LAS file, rather than fill in those that are 0 or 1.
    object_files
        Whether each object gets a file. Unless you say, it does in a scene of up to 2,000.
    scheduler
        The address of a Dask scheduler, whose workers split the scenes and must see the same files.
    """
    from pcstudio.models.memory import reuse_freed_memory
    from pcstudio.scenes.export import check_folder
    from pcstudio.tasks import split as task

    files = list(scenes) if len(scenes) == 1 and scenes[0].is_file() else files_in(scenes)
    if all(file.is_file() and file.stat().st_size < LARGE_FILE for file in files):
        reuse_freed_memory()
    how: dict[str, Any] = {"up": up, "units": units, "separation": separation, "smallest": smallest, "device": device}
    how |= {"without": names_in(without), "use_labels": use_labels, "like": like}
    saving: dict[str, Any] = {"labelled": labelled, "object_files": object_files, "reclassify": reclassify}
    if len(files) > 1 or scheduler:
        from pcstudio.tasks.split_many import split_many

        saved = split_many(files, out, model, scheduler=scheduler, **how, **saving)
        for each in saved:
            print(each.error or f"{each.folder}  {_counted(each.counts)}", file=sys.stderr if each.error else None)
        return int(any(each.error for each in saved))
    check_folder(out)
    if labelled:
        task.require_new(labelled)
    result = task.split(files[0], model, **how)
    result.save(out, **saving)
    for one in (one for one in result.objects if (out / one.file_name).exists()):
        answer = f"{one.label}  {one.confidence:.0%}" if one.confidence is not None else one.label or "no class"
        print(f"{out / one.file_name}  {answer}{'  unsure' * one.unsure}")
    direction = ", ".join(f"{value + 0:.3g}" for value in result.up.round(3))
    unit = "the unit is unknown (--units states it)" if result.unit == "unknown" else f"sizes are in {result.unit}"
    print(f"{files[0].name}: {_counted(result.counts)}", file=sys.stderr)
    if like:
        follows = f"Follows {' and '.join(result.follows)}" if result.follows else "No labelled scan shows this room"
        print(follows, file=sys.stderr)
    print(f"Named by {result.model}; up is ({direction}); {unit}", file=sys.stderr)
    return 0


def _counted(counts: dict[str, int]) -> str:
    total, classes = sum(counts.values()), ", ".join(f"{n} {name or 'with no class'}" for name, n in counts.items())
    return f"{total} object{'s' * (total != 1)}" + f" ({classes})" * bool(total)
