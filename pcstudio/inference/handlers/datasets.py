"""A data set's objects for the window."""

import json

import numpy as np

from pcstudio.datasets.layouts import list_dataset
from pcstudio.datasets.listing import Item
from pcstudio.errors import PcstudioError
from pcstudio.geometry.rotation import stand_upright
from pcstudio.geometry.sampling import surface_points
from pcstudio.geometry.thumbnail import thumbnail
from pcstudio.inference import requests
from pcstudio.inference.context import Context
from pcstudio.inference.replies import Row
from pcstudio.inference.source import Source


def rows_of(request: requests.ListDataset, context: Context) -> list[Row]:
    """They have no ids yet."""
    listing = list_dataset(request.dataset, request.up)
    items = {item.key: item for item in listing.items if request.label in (None, item.label)}
    wanted = items.values() if request.keys is None else (items[key] for key in request.keys if key in items)
    return [Row("", _source(request.dataset, item), listing.up, _name(item), item.label) for item in wanted]


requests.ListDataset.handler(rows_of)


@requests.DrawSamples.handler
def _draw_samples(request: requests.DrawSamples, context: Context) -> dict[str, np.ndarray]:
    listing, wanted, pictures = list_dataset(request.dataset), set(request.keys), {}
    for item in (item for item in listing.items if item.key in wanted):
        context.check()
        try:
            points = surface_points(listing.read(item).in_lengths(), 3000)[0]
        except PcstudioError:
            continue
        pictures[item.key] = thumbnail(points @ stand_upright(request.up or "z").T)
    return pictures


def _source(dataset: str, item: Item) -> Source:
    if item.row is None:
        return Source(str(item.path))
    return Source(str(item.path), "datasets", json.dumps([dataset, item.key]))


def _name(item: Item) -> str:
    return item.path.name if item.row is None else item.name
