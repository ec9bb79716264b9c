"""A data set's objects as rows of the table, and as pictures."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pcstudio.inference.replies import Row
from pcstudio.inference.requests import DrawSamples, ListDataset
from pcstudio.settings.events import DataSummary
from pcstudio.settings.job import DataUp
from pcstudio.workspace.collection import Ids
from pcstudio.workspace.session import Session, entry_of


def browse(
    session: Session,
    dataset: str,
    up: DataUp | None,
    title: str,
    *,
    keys: list[str] | None = None,
    label: str | None = None,
    then: Callable[[Ids], object] = lambda ids: None,
) -> None:
    """Shows the objects of these keys, or of this class, or all, until the window closes or they are labelled."""

    def listed(rows: list[Row]) -> None:
        if (gone := len(keys or ()) - len(rows)) > 0:
            session.complained.emit(f"{gone} of these objects are no longer in the data set.")
        session.add_entries((replace(entry_of(row), root=dataset, transient=True) for row in rows), added)

    def added(ids: Ids) -> None:
        session.workspace.set_subset(ids, title)
        session.workspace.select(ids[:1])
        then(ids)

    session.client.send(ListDataset(dataset, up, keys, label), listed, latest=True)


def draw_classes(
    session: Session, dataset: str, summary: DataSummary, done: Callable[[dict[str, np.ndarray]], object]
) -> None:
    """Gives a thumbnail of each class's sample, by the sample's key."""
    session.client.send(DrawSamples(dataset, summary.up, [one.sample for one in summary.classes]), done, latest=True)
