"""The places of the workspace's objects on a map of their embeddings."""

from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np

from pcstudio.inference.replies import Axes
from pcstudio.inference.requests import EmbedRotations, FindAxes, RunTsne
from pcstudio.workspace.collection import Ids
from pcstudio.workspace.layout import MapLayout
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal

Method = Literal["PCA", "t-SNE"]
MOST_ANCHORS = 2500
FEW = 10
"""Fewer objects than this make no map of their own, and are shown among the model's classes."""
_PLACED_AT_ONCE = 2000


class EmbeddingMap:
    """Call `update` a moment after `stale`, for as long as the map is on screen."""

    def __init__(self, session: Session) -> None:
        self.layout: MapLayout | None = None
        self.ids: Ids = []
        self.places = np.empty((0, 2), np.float32)
        self.rows: dict[str, int] = {}
        self.backdrop_names: list[str] = []
        self.backdrop_places = self.places
        self.rotated_copies: np.ndarray | None = None
        """Their embeddings; see `follow_rotations`."""
        self._rotated: tuple[str | None, str] = None, ""
        self.stale: Signal[[]] = Signal()
        self.changed: Signal[[]] = Signal()
        self.laid_out: Signal[[]] = Signal()
        """Every object is in a new place."""
        self.progressed: Signal[[int, int]] = Signal()
        """Of t-SNE; 0 of 0 once it has ended, in whatever way."""
        self._session = session
        self._client = session.client
        self._workspace = workspace = session.workspace
        self._method: Method | None = None
        self._backdrop: bool | None = None
        self._examples = np.empty((0, 0), np.float32)
        self._example_names: list[str] = []
        self._waiting: dict[str, None] = {}
        self._placing = self._fresh = False
        self._outdated = True
        self._settled = 0
        workspace.answered.connect(self._enqueue)
        workspace.removed.connect(self._drop)
        workspace.files_changed.connect(self._drop)
        workspace.answers_reset.connect(self._start_over)
        workspace.model_changed.connect(self._start_over)
        session.idle.connect(self.stale.emit)

    @property
    def busy(self) -> bool:
        """Whether any object has yet to find its place."""
        return bool(self._waiting or self._placing or self._client.awaits(FindAxes, RunTsne))

    @property
    def method(self) -> Method:
        """Two principal axes pile a model's many classes on one another, so the backdrop asks for t-SNE."""
        return self._method or ("t-SNE" if self._example_names else "PCA")

    @property
    def wants_backdrop(self) -> bool:
        """Whether the model's own classes are shown: as the user says, or else when objects are few."""
        return len(self._workspace.entries) < FEW if self._backdrop is None else self._backdrop

    def set_backdrop(self, shown: bool) -> None:
        """Lays the map out again."""
        self._backdrop = shown
        self.lay_out()

    def set_method(self, method: Method) -> None:
        """Going back to PCA is immediate."""
        self._method = method
        self._stop_tsne()
        if self.layout and method == "PCA":
            if self.layout.anchors is not None:
                self._adopt(replace(self.layout, anchors=None, places=None))
            self.changed.emit()
        else:
            self.lay_out()

    def follow_rotations(self, id: str | None) -> None:
        """Embeds rotated copies of this object, or of none."""
        workspace = self._workspace

        def found(embeddings: np.ndarray) -> None:
            self.rotated_copies = embeddings
            self.changed.emit()

        if (id, workspace.answers_key) != self._rotated:
            self._rotated, self.rotated_copies = (id, workspace.answers_key), None
            self._client.cancel(EmbedRotations)
            if id:
                self._client.send(EmbedRotations(workspace.row(id).source, workspace.model), found, latest=True)

    def lay_out(self) -> None:
        """Has the next `update` find new axes."""
        self._outdated = True
        self.stale.emit()

    def update(self) -> None:
        """Starts whatever is due: new axes, or placing the next objects."""
        count = len(self._workspace.entries)
        if not self._session.busy:
            # A folder that dwarfs the map makes a new one; a few files land on the old one.
            self._outdated |= count - self._settled >= max(self._settled, FEW)
            self._settled = count
        if self._outdated:
            self._find_axes()
        if self.layout and self._waiting and not self._placing:
            self._place(self.layout)

    def _find_axes(self) -> None:
        workspace, model = self._workspace, self._workspace.model
        answered = [id for id in workspace.entries if workspace.is_answered(id) and workspace.model_of(id) == model]
        drawn = np.random.default_rng(0).permutation(len(answered))[:MOST_ANCHORS]
        ids, embeddings = workspace.embeddings(answered[at] for at in np.sort(drawn))
        if not ids:
            self._waiting.clear()
            return
        self._outdated = False
        self._settled = sum(map(workspace.is_answered, workspace.entries))
        self._stop_tsne()

        def found(reply: Axes) -> None:
            self._examples, self._example_names = reply.examples, reply.names
            self._adopt(layout := MapLayout(reply.mean, reply.spread, reply.axes))
            if self.method == "t-SNE":
                self._run_tsne(layout, layout.reduce(np.vstack([embeddings, self._examples])))

        self._client.send(FindAxes(workspace.model, embeddings, self.wants_backdrop), found, latest=True)

    def _run_tsne(self, layout: MapLayout, anchors: np.ndarray) -> None:
        def done(places: np.ndarray) -> None:
            self.progressed.emit(0, 0)
            self._adopt(replace(layout, anchors=anchors, places=places))

        def failed(text: str) -> None:
            self.set_method("PCA")
            self._session.complained.emit(text)

        self._client.send(RunTsne(anchors), done, failed, on_progress=self.progressed.emit, latest=True)

    def _stop_tsne(self) -> None:
        self._client.cancel(RunTsne)
        self.progressed.emit(0, 0)

    def _adopt(self, layout: MapLayout) -> None:
        """The old picture stays until the first of the new one is ready."""
        self.layout, self._fresh = layout, True
        self._waiting = dict.fromkeys(self._workspace.entries)
        self.stale.emit()

    def _place(self, layout: MapLayout) -> None:
        for id in (asked := list(islice(self._waiting, _PLACED_AT_ONCE))):
            del self._waiting[id]
        ids, embeddings = self._workspace.embeddings(asked)
        examples, fresh, self._placing = self._examples, self._fresh, True

        def work() -> tuple[np.ndarray, np.ndarray]:
            return layout.place(embeddings), layout.place(examples) if fresh else self.backdrop_places

        def done(found: tuple[np.ndarray, np.ndarray]) -> None:
            self._placing = False
            if layout is self.layout:
                places, self.backdrop_places = found
                self.backdrop_names, self._fresh = self._example_names, False
                self._keep(set(self.ids) if fresh else self.rows.keys() & asked, ids, places)
                if fresh:
                    self.laid_out.emit()
            self.stale.emit()

        self._session.background(work, done)

    def _keep(self, gone: set[str], ids: Ids, places: np.ndarray) -> None:
        if gone:
            kept = [row for row, id in enumerate(self.ids) if id not in gone]
            self.ids, self.places = [self.ids[row] for row in kept], self.places[kept]
            self.rows = {id: row for row, id in enumerate(self.ids)}
        present = [at for at, id in enumerate(ids) if id in self._workspace.entries]
        self.rows.update((ids[at], row) for row, at in enumerate(present, len(self.ids)))
        self.ids, self.places = self.ids + [ids[at] for at in present], np.vstack([self.places, places[present]])
        self.changed.emit()

    def _enqueue(self, ids: Ids) -> None:
        self._waiting.update(dict.fromkeys(ids))
        self.stale.emit()

    def _drop(self, ids: Ids) -> None:
        if not self._workspace.entries:
            self._start_over()
        elif gone := self.rows.keys() & ids:
            self._keep(gone, [], self.places[:0])
            self.stale.emit()

    def _start_over(self) -> None:
        self._client.cancel(FindAxes)
        self._stop_tsne()
        self.layout, self.backdrop_names, self.backdrop_places = None, [], self.places[:0]
        self._waiting.clear()
        self._keep(set(self.ids), [], self.places[:0])
        self.lay_out()
