"""The object on screen: its drawn points, the perturbation applied to it, and what the models make of that."""

from dataclasses import replace
from typing import Any

import numpy as np

from pcstudio.geometry.perturbation import Perturbation
from pcstudio.geometry.rotation import random_rotation, stand_upright, up_vector
from pcstudio.inference import requests
from pcstudio.inference.messages import Priority
from pcstudio.inference.replies import Neighbours, PerturbedResult, Rebuilt, Row, Shown
from pcstudio.settings.names import Turn
from pcstudio.workspace.collection import Ids
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal


class Inspection:
    """Follows the current row. Nothing that it does changes a row or a file."""

    def __init__(self, session: Session, budget: int) -> None:
        self.budget = budget
        """The most points to draw."""
        self.shown: Shown | None = None
        self.perturbation = Perturbation()
        self.seed = 0
        """Of the perturbation's rotation; 0 where it is not a random one."""
        self.outcome: PerturbedResult | None = None
        self.shown_changed: Signal[[]] = Signal()
        self.started_over: Signal[[]] = Signal()
        """The object or the model is another one."""
        self.perturbation_changed: Signal[[]] = Signal()
        self.outcome_changed: Signal[[]] = Signal()
        self.details_changed: Signal[[]] = Signal()
        """One of the slower findings has arrived, or all have been dropped."""
        self._workspace = workspace = session.workspace
        self._client = session.client
        self._pinned: str | None = None
        self._drawing: str | None = None
        self._subject: str | None = None
        self._asked: dict[type, int] = {}
        self._details: dict[type, Any] = {}
        self._fields: dict[str, np.ndarray | None] = {}
        self._answering = False
        workspace.current_changed.connect(self._follow)
        workspace.removed.connect(lambda ids: self._follow())
        workspace.files_changed.connect(self._reload)
        # A change of model ends any override, so this covers both.
        workspace.overridden.connect(self._start_over)

    @property
    def subject(self) -> str | None:
        """The current object, once it is known to be one that a model can read."""
        return self._subject

    @property
    def shows_subject(self) -> bool:
        """False while a scene is pinned, or the subject's points are on their way."""
        return self.shown is not None and self.shown.id == self._subject

    @property
    def loading(self) -> bool:
        """Whether the viewport still waits for the object that it should show."""
        return bool(self._client.awaits(requests.DrawPoints))

    @property
    def model(self) -> str:
        """The one whose answer the subject's row shows."""
        workspace = self._workspace
        model = workspace.model_of(self._subject) if self._subject in workspace.entries else workspace.model
        return workspace.override_models.get(model, model)

    def pin(self, id: str | None) -> None:
        """Keeps showing this object, whichever row is current; None ends that."""
        self._pinned = id
        self._follow()

    def rotate(self, turn: Turn, seed: int) -> None:
        """A turn "about z" goes about the object's up axis, where that is known."""
        if self._subject is None:
            return
        rotation = random_rotation(np.random.default_rng(seed), turn)
        if turn == "z" and (up := self.up_of(self._subject)) is not None:
            rotation = stand_upright(up).T @ rotation @ stand_upright(up)
        self._try(replace(self.perturbation, rotation=rotation, upright=False), seed)

    def stand_upright(self) -> None:
        """Turns the predicted up direction onto z."""

        def stand(up: np.ndarray) -> None:
            self._try(replace(self.perturbation, rotation=stand_upright(up), upright=True))

        if self._subject is not None:
            self._client.send(requests.PredictUp(*self.question()), stand, priority=Priority.URGENT, latest=True)

    def damage(self, thin: float, jitter: float, cut: float) -> None:
        """Keeps the rotation; see `Perturbation`."""
        self._try(replace(self.perturbation, thin=thin, jitter=jitter, cut=cut), self.seed)

    def reset(self) -> None:
        """Back to the file as it is."""
        self._try(Perturbation())

    def up_of(self, id: str) -> np.ndarray | None:
        """As it was given, stated by the file, predicted for the model, or shown by the floor under the object."""
        told, predicted = self._workspace.told_up(id)
        facts = self._workspace.entries[id].facts
        up = told if predicted else self._workspace.up_of(id) or (facts.support if facts else None)
        return None if up is None else up_vector(np.array(up, float) if isinstance(up, tuple) else up)

    def question(self) -> tuple[Row, str, Perturbation]:
        """The fields that every `Inspect` request begins with. There must be a subject."""
        return self._workspace.row(self._subject or ""), self.model, self.perturbation

    def rebuilt(self, ask: bool = True) -> Rebuilt | None:
        """Like the other slow findings, it is worked out once asked for, and None until `details_changed`."""
        return self._detail(requests.Rebuild(*self.question()), ask) if self._subject else None

    def importance(self) -> np.ndarray | None:
        """How much each drawn point counted."""
        return self._detail(requests.WeighPoints(*self.question(), self.budget)) if self._subject else None

    def support(self) -> np.ndarray | None:
        """A mask of the drawn points that were left out as floor. Unlike the others, it outlasts a perturbation."""
        facts = self._workspace.entries[self._subject or ""].facts if self.shows_subject else None
        return self._detail(requests.FindSupport(*self.question(), self.budget)) if facts and facts.support else None

    def neighbours(self, point: int) -> Neighbours | None:
        """Those of the last point asked for, until this one's arrive."""
        return self._detail(requests.FindNeighbours(*self.question(), point), point=point) if self._subject else None

    @property
    def field_names(self) -> tuple[str, ...]:
        """Those of the shown object. Samples of a mesh's surface have none."""
        entry = self._workspace.entries.get(self.shown.id) if self.shown and self.shown.indices is not None else None
        return entry.facts.fields if entry and entry.facts else ()

    def field(self, name: str) -> np.ndarray | None:
        """One of `field_names`, for each drawn point."""
        shown, fields = self.shown, self._fields

        def found(values: np.ndarray) -> None:
            fields[name] = values
            self.details_changed.emit()

        if shown and shown.indices is not None and name not in fields:
            fields[name], source = None, self._workspace.row(shown.id).source
            self._client.send(requests.ReadField(source, name, shown.indices), found, priority=Priority.PROMPT)
        return fields.get(name)

    def _detail[R](self, request: requests.Inspect[R], ask: bool = True, point: int = 0) -> R | None:
        def found(value: R) -> None:
            self._details[type(request)] = value
            self.details_changed.emit()

        if ask and self._asked.get(type(request)) != point:
            self._asked[type(request)] = point
            self._client.send(request, found, priority=Priority.PROMPT, latest=True)
        return self._details.get(type(request))

    def _follow(self) -> None:
        workspace = self._workspace
        if self._pinned not in workspace.entries:
            self._pinned = None
        wanted = self._pinned or workspace.current
        self._draw(wanted if wanted in workspace.entries and not workspace.entries[wanted].missing else None)
        current = workspace.entries.get(workspace.current or "")
        readable = current and current.facts and current.stamp and not (current.error or current.missing)
        subject = current.id if current and readable and not workspace.is_scene(current.id) else None
        if subject != self._subject:
            self._subject = subject
            self.perturbation, self.seed = Perturbation(), 0
            self._start_over()

    def _reload(self, ids: Ids) -> None:
        if self._drawing in ids:
            self._draw(None)
            self._follow()

    def _draw(self, id: str | None) -> None:
        def show(shown: Shown | None) -> None:
            self.shown, self._fields = shown, {}
            self.shown_changed.emit()

        if id == self._drawing:
            return
        self._drawing = id
        if id is None:
            self._client.cancel(requests.DrawPoints)
            show(None)
            return
        request = requests.DrawPoints(id, self._workspace.row(id).source, self.budget)
        # The row says why a file cannot be read.
        self._client.send(request, show, lambda _: show(None), priority=Priority.URGENT, latest=True)

    def _start_over(self) -> None:
        self._client.cancel(requests.ClassifyPerturbed, requests.PredictUp)
        self._answering, self.outcome = False, None
        self._forget_details(requests.FindSupport)
        self.started_over.emit()
        self.outcome_changed.emit()
        self._try(self.perturbation, self.seed)

    def _try(self, perturbation: Perturbation, seed: int = 0) -> None:
        self.perturbation, self.seed = perturbation, seed
        self._forget_details(*self._asked.keys() - {requests.FindSupport})
        self.perturbation_changed.emit()
        self._answer()

    def _forget_details(self, *kinds: type) -> None:
        self._client.cancel(*kinds)
        for kind in kinds:
            self._asked.pop(kind, None)
            self._details.pop(kind, None)
        self.details_changed.emit()

    def _answer(self) -> None:
        """One request at a time: superseding each would leave a dragged slider with no answer at all."""
        if self._subject is None or self._answering:
            return
        perturbation = self.perturbation

        def answered(reply: PerturbedResult) -> None:
            self._answering = False
            self.outcome = replace(reply, perturbation=perturbation)
            self.outcome_changed.emit()
            if perturbation is not self.perturbation:
                self._answer()

        def failed(text: str) -> None:
            self._answering = False
            if perturbation.active:
                self._client.on_error(text)

        self._answering = True
        request = requests.ClassifyPerturbed(*self.question())
        self._client.send(request, answered, failed, priority=Priority.URGENT, latest=True)
