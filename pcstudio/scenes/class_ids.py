"""The number that stands for a class in every export, whichever scene and model it came from."""

import zlib
from collections.abc import Iterable

from pcstudio.geometry.place import INDOOR_CLASSES

STRUCTURE = ("floor", "wall", "ceiling")
_MODELNET40 = (
    "airplane", "bench", "bookshelf", "bottle", "bowl", "car", "cone", "cup", "dresser", "flower_pot", "glass_box",
    "guitar", "keyboard", "laptop", "mantel", "person", "piano", "radio", "range_hood", "stairs", "stool", "tent",
    "tv_stand", "vase", "wardrobe", "xbox",
)  # fmt: skip
_OUTDOORS = ("ground", "building", "tree", "shrub", "truck", "cyclist", "pole", "fence")
CLASS_IDS = {name: number for number, name in enumerate((*STRUCTURE, *INDOOR_CLASSES, *_MODELNET40, *_OUTDOORS), 1)}
"""The classes of the shipped models. Users' files hold these numbers, so new classes go at the end."""
OWN_IDS = range(1000, 2**16)


def class_ids(names: Iterable[str]) -> dict[str, int]:
    """Any other class's number comes from its name; of two that would share one, the later name takes the next."""
    ids: dict[str, int] = {}
    taken = set()
    for name in sorted(set(names) - {""}):
        number = CLASS_IDS.get(name) or OWN_IDS[zlib.crc32(name.encode(errors="replace")) % len(OWN_IDS)]
        while number in taken:
            number = number + 1 if number + 1 in OWN_IDS else OWN_IDS[0]
        taken.add(ids.setdefault(name, number))
    return dict(sorted(ids.items(), key=lambda item: item[1]))
