"""A data set's objects for the window."""

import json
from typing import Any

import numpy as np

from pcstudio.datasets.layouts import list_dataset
from pcstudio.datasets.listing import Item, Listing
from pcstudio.errors import PcstudioError, ReadError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import stand_upright
from pcstudio.geometry.sampling import surface_points
from pcstudio.geometry.thumbnail import thumbnail
from pcstudio.inference.context import Context
from pcstudio.inference.source import Source
from pcstudio.settings.job import DataUp
from pcstudio.settings.names import Axis


def objects(context: Context, dataset: str, up: DataUp | None, keys: list[str] | None, label: str | None) -> Any:
    """The up axis, and [source, name, label] for the objects of these keys, or of this class, or for all."""
    listing = list_dataset(dataset, up)
    items = {item.key: item for item in listing.items if label in (None, item.label)}
    wanted = items.values() if keys is None else (items[key] for key in keys if key in items)
    return listing.up, [[_source(dataset, item), _name(item), item.label] for item in wanted]


def thumbnails(context: Context, dataset: str, up: Axis | None, keys: list[str]) -> dict[str, np.ndarray]:
    listing, wanted, pictures = list_dataset(dataset), set(keys), {}
    for item in (item for item in listing.items if item.key in wanted):
        context.report()
        try:
            points = surface_points(listing.read(item).in_lengths(), 3000)[0]
        except PcstudioError:
            continue
        pictures[item.key] = thumbnail(points @ stand_upright(up or "z").T)
    return pictures


def load(context: Context, source: Source) -> Cloud:
    dataset, key = json.loads(source.item)

    def index() -> tuple[Listing, dict[str, Item]]:
        listing = list_dataset(dataset)
        return listing, {item.key: item for item in listing.items}

    listing, items = context.cached(("dataset", dataset, source.path, context.stamp(source)), index)
    if key not in items:
        raise ReadError(f"{listing.name} no longer holds {key}")
    return listing.read(items[key])


def _source(dataset: str, item: Item) -> Source:
    if item.row is None:
        return Source(str(item.path))
    return Source(str(item.path), "datasets", json.dumps([dataset, item.key]))


def _name(item: Item) -> str:
    return item.path.name if item.row is None else item.name
