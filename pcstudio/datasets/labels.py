"""The one rule that turns folders into labels, for data sets, for teaching and for the window."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from pcstudio.datasets.listing import SPLIT_WORDS, Item
from pcstudio.settings.base import legible


def label_by_folder(files: Iterable[Path]) -> tuple[list[Item], list[str]]:
    """An item a file, and a note for each class whose folders are spelled in several ways.

    A file's class is its first folder, train and test aside, below the folder that all the files share: that of
    `bus/day1/a.ply` is bus. A file that lies in no class folder has no label.
    """
    paths = {path: tuple(map(legible, Path(os.path.abspath(path)).parts)) for path in files}  # noqa: PTH100 (links stay)
    shared = os.path.commonprefix([parts[:-1] for parts in paths.values()])  # noqa: RUF071 (of parts)
    # A data set of nothing but test/ still says that its objects are for testing.
    depth = len(shared) - bool(shared and shared[-1].lower() in SPLIT_WORDS)
    paths = {path: parts[depth:] for path, parts in paths.items()}
    split_level = _split_level(paths.values())
    items = [_item(path, parts, split_level) for path, parts in paths.items()]

    # Folders that differ in case alone, such as train/Chair and test/chair, are one class.
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(item.label for item in items).most_common():
        spellings.setdefault(label.casefold(), []).append(label)
    notes = [f"{' and '.join(names)} are taken as one class, {names[0]}" for names in spellings.values() if names[1:]]
    return [item._replace(label=spellings[item.label.casefold()][0]) for item in items], notes


def _split_level(files: Collection[tuple[str, ...]]) -> int | None:
    """Which level of folders names the splits, judged over all files, since a class may be called "train" too."""
    for level in (1, 0):
        folders = [parts[level] for parts in files if len(parts) > level + 1]
        names = {name.lower() for name in folders}
        splits = {SPLIT_WORDS.get(name) for name in names}
        if len(splits - {None}) > 1 or (names and None not in splits):
            return level
    return None


def _item(path: Path, parts: tuple[str, ...], split_level: int | None) -> Item:
    folders, split = list(parts[:-1]), SPLIT_WORDS["train"]
    if split_level is not None and len(folders) > split_level:
        word = folders[split_level].lower()
        if word in SPLIT_WORDS:
            split = SPLIT_WORDS[folders.pop(split_level).lower()]
        elif split_level == 0:
            return Item(split, "/".join(parts), "", path)
    return Item(split, "/".join(parts), folders[0] if folders else "", path)
