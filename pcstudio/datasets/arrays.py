"""Many objects in one HDF5 or NPZ file: ModelNet40, ScanObjectNN, or any arrays of clouds and labels."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.datasets.folders import read_lines
from pcstudio.datasets.listing import MODELNET_TERMS, SPLIT_WORDS, Item, Listing, SplitName, finite_cloud
from pcstudio.errors import ReadError
from pcstudio.geometry.cloud import Cloud
from pcstudio.settings.names import AXES, Axis

SUFFIXES = (".h5", ".hdf5", ".npz")
MOST_OBJECTS = 500_000
MOST_POINTS = 200_000
BLOCK = 128
CLOUD_KEYS = ("data", "points", "clouds", "pos", "xyz", "x")
NORMAL_KEYS = ("normal", "normals")
LABEL_KEYS = ("label", "labels", "y")
CLASS_KEYS = ("classes", "class_names", "label_names")
SCANOBJECTNN_CLASSES = (
    *("bag", "bin", "box", "cabinet", "chair", "desk", "display", "door"),
    *("shelf", "table", "bed", "pillow", "sink", "sofa", "toilet"),
)
MODELNET_NAMES = {"monitor": "display", "bookshelf": "shelf", "dresser": "cabinet", "wardrobe": "cabinet"}


def list_modelnet(root: Path) -> Listing | None:
    """A folder of ModelNet's ply_data_*.h5 files."""
    files = sorted(root.glob("ply_data_t*.h5"))
    if not files:
        return None
    # The lists name the files by a path that rarely holds; they only show whether one has gone missing.
    for names in (path for split in ("train", "test") if (path := root / f"{split}_files.txt").is_file()):
        for name in (Path(line).name for line in read_lines(names)):
            if not (root / name).is_file():
                raise ReadError(f"{names} names {name}, which is not in {root}")
    return _listing(root, root.name, "ModelNet, HDF5", files, up="y", terms=MODELNET_TERMS, spread=True)


def list_scanobjectnn(path: Path) -> Listing | None:
    """Either file of a variant picks that variant; a folder gives OBJ_BG, or else the first variant in it."""
    if path.is_dir():
        variants = [file for folder in (path, path / "main_split") for file in folder.glob("t*_objectdataset*.h5")]
        path = min(variants, key=lambda file: len(file.name.partition("_")[2]), default=path)
    if not (match := re.fullmatch(r"(?:training|test)(_objectdataset(.*)\.h5)", path.name)):
        return None
    files = [file for split in ("training", "test") if (file := path.with_name(split + match[1])).is_file()]
    plain = "OBJ_ONLY" if "nobg" in path.parent.name else "OBJ_BG"
    variant = {"": plain, "_augmentedrot_scale75": "PB_T50_RS"}.get(match[2], match[2].lstrip("_"))
    terms = "ScanObjectNN, Uy et al. 2019."
    listing = _listing(path, f"ScanObjectNN {variant}", "ScanObjectNN, HDF5", files, SCANOBJECTNN_CLASSES, "y", terms)
    return replace(listing, synonyms=MODELNET_NAMES)


def list_arrays(path: Path) -> Listing | None:
    """One file, or a folder of files that are named for their splits."""
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if file.suffix.lower() in SUFFIXES and file.name[0] != "."]
        if not files or not all(_split_of(file.stem) and _cloud_keys(file) for file in files):
            return None
    elif path.suffix.lower() in SUFFIXES:
        files = [path]
    else:
        return None
    up: Axis = "y" if path.name.startswith("ply_data_") else "z"
    return _listing(path, path.stem, "Arrays of clouds and labels", files, up=up)


def _listing(
    path: Path,
    name: str,
    layout: str,
    files: list[Path],
    classes: tuple[str, ...] = (),
    up: Axis = "z",
    terms: str = "",
    spread: bool = False,
) -> Listing:
    if not classes and (names := files[0].with_name("shape_names.txt")).is_file():
        classes = tuple(read_lines(names))
    items: list[Item] = []
    keys: dict[tuple[Path, SplitName], str] = {}
    for file in files:
        if not (found := _cloud_keys(file)):
            raise ReadError(f"{file} holds no array of clouds, (objects, points, 3), named {', '.join(CLOUD_KEYS)}")
        with _opened(file) as (arrays, attributes):
            if (own := str(_texts(attributes.get("up", up)).flat[0]).lower()) not in AXES:
                raise ReadError(f"{file} gives its up axis as {own!r}; it must be x, y or z")
            up = AXES[AXES.index(own)]
            own_classes = next((where[key] for where in (arrays, attributes) for key in CLASS_KEYS if key in where), ())
            classes = tuple(_texts(own_classes).ravel().tolist()) or classes
            for key in found:
                labels = _labels(file, arrays, key, classes)
                splits = _splits(file, arrays, key, len(labels))
                keys |= {(file, split): key for split in set(splits)}
                items += [
                    Item(split, f"{file.stem} #{row}", label, file, row)
                    for row, (split, label) in enumerate(zip(splits, labels, strict=True))
                ]

    @lru_cache(maxsize=2)
    def clouds(file: Path, key: str, first: int, count: int) -> np.ndarray:
        with _opened(file) as (arrays, _):
            alike = (
                own for own in arrays if _split_of(own) == _split_of(key) and arrays[own].shape == arrays[key].shape
            )
            normals = [own for own in alike if _role(own) in NORMAL_KEYS and min(arrays[key].shape[1:]) == 3]
            parts = [np.asarray(arrays[own][first : first + count]) for own in (key, *normals[:1])]
        parts = [part.transpose(0, 2, 1) if part.shape[1] < part.shape[2] else part for part in parts]
        return np.concatenate(parts, 2) if normals else parts[0]

    def read(item: Item) -> Cloud:
        # An NPZ file can only be read whole.
        count = MOST_OBJECTS if item.path.suffix.lower() == ".npz" else BLOCK
        block, row = divmod(item.row or 0, count)
        return finite_cloud(clouds(item.path, keys[item.path, item.split], block * count, count)[row], item.name)

    return Listing(path, name, layout, items, read, up, terms=terms, spread=spread)


@contextmanager
def _opened(file: Path) -> Iterator[tuple[Mapping[str, Any], Mapping[str, Any]]]:
    """A file's arrays and attributes, by lower-case name, read only when asked for."""
    try:
        if file.suffix.lower() == ".npz":
            with np.load(file, allow_pickle=False) as archive:
                arrays = {key.lower(): archive[key] for key in archive}
            yield arrays, arrays
        else:
            import h5py

            with h5py.File(file, "r") as store:
                names: list[str] = []
                store.visit(names.append)
                arrays = {name.lower(): store[name] for name in names if isinstance(store[name], h5py.Dataset)}
                yield arrays, dict(store.attrs)
    except ReadError:
        raise
    except (OSError, ValueError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise ReadError(f"{file} cannot be read: {error}") from error


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", name.lower())


def _split_of(name: str) -> SplitName | None:
    return next((SPLIT_WORDS[word] for word in _words(name) if word in SPLIT_WORDS), None)


def _role(key: str) -> str:
    """ "x_train" and "train/x" are both "x"."""
    return "_".join(word for word in _words(key) if word not in SPLIT_WORDS)


def _cloud_keys(file: Path) -> list[str]:
    """The array of clouds for each split that the file holds."""
    with _opened(file) as (arrays, _):
        keys = [key for role in reversed(CLOUD_KEYS) for key in arrays if _role(key) == role]
        usable = [key for key in keys if len(shape := arrays[key].shape) == 3 and min(shape[1:]) >= 3]
        return list({_split_of(key): key for key in usable if arrays[key].dtype.kind in "fiu"}.values())


def _labels(file: Path, arrays: Mapping[str, Any], cloud_key: str, classes: tuple[str, ...]) -> list[str]:
    count, *each = arrays[cloud_key].shape
    if count > MOST_OBJECTS or max(each) > MOST_POINTS or min(each) > 32:
        limit = f"{MOST_OBJECTS:,} clouds of {MOST_POINTS:,} points and 32 columns"
        raise ReadError(f"{file} holds an array of shape {(count, *each)}; the limit is {limit}")
    key = next((key for key in arrays if _role(key) in LABEL_KEYS and _split_of(key) == _split_of(cloud_key)), None)
    if key is None:
        return [""] * count
    labels = np.asarray(arrays[key])
    if labels.ndim == 2 and labels.shape[1] > 1 and np.isin(labels, (0, 1)).all() and (labels.sum(1) == 1).all():
        labels = labels.argmax(1)
    if labels.size != count:
        raise ReadError(f"{file} has {count} clouds but labels of shape {labels.shape}: it needs one label a cloud")
    if labels.dtype.kind in "OSU":
        return _texts(labels).ravel().tolist()
    if (labels != np.round(labels)).any():
        raise ReadError(f"{file} has labels that are not whole numbers")
    numbers = labels.ravel().astype(int).tolist()
    if not classes:
        return [str(number) for number in numbers]
    if outside := [number for number in numbers if not 0 <= number < len(classes)]:
        raise ReadError(f"{file} has the label {outside[0]}, but its {len(classes)} class names count from 0")
    return [classes[number] for number in numbers]


def _splits(file: Path, arrays: Mapping[str, Any], cloud_key: str, count: int) -> list[SplitName]:
    if _split_of(cloud_key) or "split" not in arrays:
        return [_split_of(cloud_key) or _split_of(file.stem) or "train"] * count
    words = [word.lower() for word in _texts(arrays["split"]).ravel().tolist()]
    if len(words) != count or not SPLIT_WORDS.keys() >= set(words):
        raise ReadError(f"{file} has a split array that does not say train, val or test for each cloud")
    return [SPLIT_WORDS[word] for word in words]


def _texts(values: Any) -> np.ndarray:
    array = np.asarray(values)
    return np.array([value.decode() if isinstance(value, bytes) else str(value) for value in array.flat], str)
