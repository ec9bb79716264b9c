"""Exports of a split scene: a file an object, and the whole scene with a class for each point."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np

from pcstudio.errors import UsageError
from pcstudio.formats.crs import wkt_of
from pcstudio.formats.output import all_or_nothing, atomic_write, named_write_errors, safe_name
from pcstudio.formats.ply import write_ply
from pcstudio.models.memory import release_freed_memory
from pcstudio.scenes.inventory import Inventory, Measured
from pcstudio.scenes.split_scene import SplitScene, spare

INSTANCES, INVENTORY, COUNTS = "instances.npy", "inventory.csv", "counts.csv"
FOOTPRINTS, REPORT = "inventory.gpkg", "report.html"
TABLES = (INVENTORY, COUNTS, FOOTPRINTS, REPORT)
MOST_OBJECT_FILES = 2000
LAS_SUFFIXES = (".las", ".laz")


def save(
    whole: SplitScene,
    folder: Path,
    labelled: Path | None = None,
    *,
    object_files: bool | None = None,
    reclassify: bool = False,
    colors: Mapping[str, str] | None = None,
) -> Measured:
    """The tables, instances.npy, a file an object and, if it is named, the labelled scene.

    Unless `object_files` decides, there are none past MOST_OBJECT_FILES. Nothing is written if one of the files exists
    already, and nothing is left after a failure.
    """
    objects = (
        whole.objects if object_files or (object_files is None and len(whole.objects) <= MOST_OBJECT_FILES) else []
    )
    names = [one.file_name for one in objects]
    check_folder(folder, names)
    release_freed_memory()
    paths = [*(folder / name for name in (*names, *TABLES, INSTANCES)), labelled or folder]
    with all_or_nothing(paths), ThreadPoolExecutor(1) as pool:
        with named_write_errors(folder / INSTANCES), atomic_write(folder / INSTANCES) as draft:
            np.save(draft, whole.scene.per_record(whole.instances()))
        labelling = pool.submit(write_labelled, whole, labelled, reclassify) if labelled else None
        for one in objects:
            notes = [f"class {one.label}{', unsure' * one.unsure}"] * bool(one.label)
            with named_write_errors(path := folder / one.file_name):
                write_ply(path, whole.scene.part(one.indices, in_lengths=False), comments=notes)
        save_tables(Inventory(measured := Measured.of(whole)), folder, colors)
        if labelling:
            labelling.result()
    return measured


def save_tables(inventory: Inventory, folder: Path, colors: Mapping[str, str] | None = None) -> None:
    """The inventory, its counts per class, the report in these class colours and, outdoors, its footprints."""
    inventory.write(folder / INVENTORY)
    inventory.write_counts(folder / COUNTS)
    inventory.write_report(folder / REPORT, colors)
    if inventory.has_footprints:
        inventory.write_footprints(folder / FOOTPRINTS)


def write_labelled(whole: SplitScene, path: Path, reclassify: bool = False) -> None:
    """Every finite point of the file in its order, with all its fields, `object_id`, `class_id` and `unsure`.

    Outdoors, LAS also gets ASPRS classes where the file had 0 or 1, or with `reclassify` everywhere.
    """
    from pcstudio.formats import scene_las

    check_labelled_suffix(path)
    spare(whole.path, path)
    # Each is dropped as soon as it is spread over the file's points, since a tile's are large.
    spread, count = whole.scene.per_point, len(whole.scene.points)
    codes = whole.asprs_codes(reclassify)
    codes = None if codes is None else spread(codes)
    added = {
        "object_id": spread(whole.instances()),
        "class_id": spread(whole.classes()),
        "unsure": spread(whole.per_object([one.unsure for one in whole.objects], np.zeros(count, np.uint8))),
    }
    legend = [f"class_id {number} {name}" for name, number in whole.class_ids().items()]
    cloud = whole.scene.original
    with named_write_errors(path):
        if path.suffix.lower() not in LAS_SUFFIXES:
            write_ply(path, cloud.with_invalid(), added, legend)
        elif whole.path.suffix.lower() in LAS_SUFFIXES:
            scene_las.write_copy(whole.path, path, added, legend, wkt_of(cloud), codes)
        else:
            scene_las.write_new(cloud, path, added, legend, codes)


def scene_names(paths: Sequence[Path]) -> list[str]:
    """A different folder name for each scene: its file's, after its folder's where that is needed, or numbered."""
    shared = Counter(path.stem.casefold() for path in paths)
    names: list[str] = []
    taken = {INSTANCES, *TABLES}
    for path in paths:
        apart = shared[path.stem.casefold()] > 1 and path.parent.name
        name = wanted = safe_name(f"{path.parent.name}_{path.stem}" if apart else path.stem)
        copies = count(2)
        while name.casefold() in taken:
            name = f"{wanted}_{next(copies)}"
        names.append(name)
        taken.add(name.casefold())
    return names


def check_folder(folder: Path, names: Sequence[str] = ()) -> None:
    """Raises UsageError if saving there would overwrite anything."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; name a folder for the objects")
    for name in (INSTANCES, *TABLES, *names):
        if (folder / name).exists():
            raise UsageError(f"{folder} already holds {name}, which would be overwritten; choose another folder")


def check_labelled_suffix(path: Path) -> None:
    """Raises UsageError for a format that cannot hold a class for each point."""
    if path.suffix.lower() not in (".ply", *LAS_SUFFIXES):
        raise UsageError(f"{path.name} must end in .las, .laz or .ply")
