"""A file an object: `class/`, `class/train|test/`, `train|test/class/`, or a folder without labels."""

from functools import cache
from pathlib import Path

from pcstudio import formats
from pcstudio.datasets.labels import label_by_folder
from pcstudio.datasets.listing import MODELNET_TERMS, Item, Listing, SplitName
from pcstudio.errors import ReadError
from pcstudio.geometry.cloud import Cloud
from pcstudio.settings.job import JOB_FILE


def list_folder(root: Path, labelled: bool = False) -> Listing:
    """Where most files lie outside class folders it has no labels, unless it is known to be `labelled`."""

    @cache
    def in_job(folder: Path) -> bool:
        return folder != root and ((folder / JOB_FILE).is_file() or in_job(folder.parent))

    items, notes = label_by_folder(path for path in formats.find_files([root]).files if not in_job(path.parent))
    if not items:
        raise ReadError(f"{root} holds no point cloud or mesh files")
    loose = [item for item in items if not item.label]
    if len(loose) == len(items) or (2 * len(loose) > len(items) and not labelled):
        return Listing(root, root.name, "Files without labels", [item._replace(label="") for item in items], _read)
    return Listing(
        root,
        root.name,
        "A folder a class",
        [item for item in items if item.label],
        _read,
        up_is_guessed=True,
        terms=MODELNET_TERMS if root.name.lower().startswith("modelnet") else "",
        ignored=tuple(f"{item.name} lies outside the class folders" for item in loose),
        notes=tuple(notes),
    )


def list_resampled(root: Path) -> Listing | None:
    """modelnet40_normal_resampled: text files by class, and a list of names for each split."""
    for prefix in ("modelnet40", "modelnet10"):
        lists: dict[SplitName, Path] = {"train": root / f"{prefix}_train.txt", "test": root / f"{prefix}_test.txt"}
        if all(path.is_file() for path in lists.values()):
            items = [
                Item(split, name, label := name.rpartition("_")[0], root / label / f"{name}.txt")
                for split, path in lists.items()
                for name in read_lines(path)
            ]
            return Listing(root, root.name, "ModelNet, resampled text files", items, _read, "y", terms=MODELNET_TERMS)
    return None


def read_lines(path: Path) -> list[str]:
    """Those that are not blank."""
    try:
        return [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeDecodeError) as error:
        raise ReadError(f"{path} cannot be read: {error}") from error


def _read(item: Item) -> Cloud:
    return formats.read(item.path)
