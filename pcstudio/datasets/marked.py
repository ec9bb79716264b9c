"""One cloud whose points carry instances and classes, as a data set of its objects."""

from pathlib import Path

from pcstudio import formats
from pcstudio.datasets.listing import Item, Listing
from pcstudio.formats.label_fields import label_fields
from pcstudio.formats.labels import marked_objects

LAYOUT = "A cloud with labelled points"


def list_marked(path: Path) -> Listing | None:
    """None for a file that is no such cloud."""
    if path.suffix.lower() not in formats.EXTENSIONS or not label_fields((cloud := formats.read(path)).fields):
        return None
    objects = marked_objects(cloud, path)
    items = [Item("train", f"{path.stem} #{row + 1}", one.label, path, row) for row, one in enumerate(objects)]
    labelled = [item for item in items if item.label] or items
    return Listing(
        path,
        path.name,
        LAYOUT,
        labelled,
        lambda item: cloud.take(objects[item.row or 0].indices),
        up_is_guessed=True,
        notes=(f"Left out: {len(items) - len(labelled):,} objects with no class",) * (len(items) > len(labelled)),
    )
