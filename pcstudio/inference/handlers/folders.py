"""Writes the table's objects out by class."""

from functools import partial
from pathlib import Path

import numpy as np

from pcstudio.errors import PcstudioError
from pcstudio.formats.output import atomic_write
from pcstudio.geometry.prepare import prepare
from pcstudio.geometry.rotation import stand_upright
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context, as_up
from pcstudio.inference.replies import Row
from pcstudio.tasks.sort import Sortable, class_folder, sort_into_folders

_EXAMPLE_POINTS = 2048


@requests.SortIntoFolders.handler
def _sort(request: requests.SortIntoFolders, context: Context) -> replies.Copied:
    def sortable(row: Row) -> Sortable:
        source = Path(row.source.path) if row.source.kind == "file" else partial(context.original, row.source)
        return Sortable(source, row.name, class_folder(row.label, unsure=False))

    return replies.Copied(*sort_into_folders(list(map(sortable, request.rows)), Path(request.folder), context.monitor))


@requests.WriteExamples.handler
def _write_examples(request: requests.WriteExamples, context: Context) -> replies.Copied:
    # A reader drops the points that are left as NaN.
    points = np.full((len(request.rows), _EXAMPLE_POINTS, 3), np.nan, np.float32)
    labels: list[str] = []
    failures = []
    for row in context.monitor.track("Gathering", request.rows):
        try:
            shape = prepare(context.cloud(row.source), _EXAMPLE_POINTS)
        except PcstudioError as error:
            failures.append(str(error))
            continue
        up = (shape.up or request.axis) if (given := as_up(row.up)) is None else given
        standing = shape.turned(stand_upright(request.axis).T @ stand_upright(up)).points * shape.scale
        points[len(labels), : len(standing)] = standing
        labels.append(row.label)
    with atomic_write(Path(request.path)) as draft:
        np.savez(draft, points=points[: len(labels)], labels=labels)
    return replies.Copied(len(labels), failures)
