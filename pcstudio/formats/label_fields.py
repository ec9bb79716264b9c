"""Which of a file's fields hold instances and classes, told by their names alone."""

import re
from collections.abc import Iterable
from typing import NamedTuple

ASPRS_FIELD = "classification"
_INSTANCES = ("objectid", "instance", "instanceid", "instances", "instancelabel", "object", "treeid")
_CLASSES = ("classid", "label", "labels", "class", "classname", "semantic", "semanticlabel", "semclass", "category")


class LabelFields(NamedTuple):
    """Each is a field's name, or empty."""

    instance: str
    label: str
    unsure: str = ""
    """Only pcstudio's own exports have it."""

    @property
    def names(self) -> str:
        """For messages."""
        return " and ".join(filter(None, (self.instance, self.label)))


def label_fields(fields: Iterable[str]) -> LabelFields | None:
    """LAS classification alone marks no objects. Of several exports in one file, the latest counts."""
    names = list(fields)
    for ending in reversed([name.removeprefix("object_id") for name in names if name.startswith("object_id")]):
        if {f"class_id{ending}", f"unsure{ending}"} <= set(names):
            return LabelFields(f"object_id{ending}", f"class_id{ending}", f"unsure{ending}")
    # CloudCompare puts "scalar_" before every name.
    plain = {re.sub(r"^scalar|[\W_]", "", name.lower()): name for name in reversed(names)}
    instance, label = (next((plain[one] for one in known if one in plain), "") for known in (_INSTANCES, _CLASSES))
    if instance and not label and ASPRS_FIELD in names:
        label = ASPRS_FIELD
    return LabelFields(instance, label) if instance or label else None
