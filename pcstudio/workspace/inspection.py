"""The object on screen: its drawn points, the trial applied to it, and what the models make of that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcstudio.geometry.perturbation import Perturbation
from pcstudio.geometry.rotation import random_rotation, stand_upright, up_vector
from pcstudio.inference.client import Priority, Service
from pcstudio.inference.replies import Result
from pcstudio.settings.names import Turn
from pcstudio.workspace.collection import Ids
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.state import Workspace

_DETAILS = ("rebuild", "importance", "neighbours")


@dataclass(frozen=True, eq=False)
class Shown:
    id: str
    points: np.ndarray
    """(n, 3) float32 in about the unit ball; every prefix is a fair sample."""
    centre: np.ndarray
    scale: float
    total: int
    indices: np.ndarray | None = None
    """Of those points in the source's cloud; None for samples of a mesh's surface."""
    colors: np.ndarray | None = None
    intensity: np.ndarray | None = None
    vertices: np.ndarray | None = None
    """With `faces`, a mesh that is small enough to draw whole."""
    faces: np.ndarray | None = None
    vertex_colors: np.ndarray | None = None

    def normalised(self, lengths: np.ndarray) -> np.ndarray:
        return ((lengths - self.centre) / self.scale).astype(np.float32)


@dataclass(frozen=True, eq=False)
class PerturbedResult:
    """What became of the current object under a trial."""

    trial: Perturbation
    points: np.ndarray
    """Those that the model read, as lengths in the file's frame."""
    aligning: np.ndarray
    """From the file's frame to the PCA frame."""
    stable: bool
    projected: np.ndarray
    result: Result | None = None
    """None where the trial changes nothing."""
    before: Result | None = None
    shift: float = 0.0
    """How far the embedding moved, as a share of its length."""


class Inspection:
    def __init__(self, workspace: Workspace, service: Service, budget: int) -> None:
        self.budget = budget
        """The most points to draw."""
        self.shown: Shown | None = None
        self.trial = Perturbation()
        self.seed = 0
        """Of the trial's rotation; 0 where it is not a random one."""
        self.upright = False
        self.outcome: PerturbedResult | None = None
        self.details: dict[str, Any] = {}
        """Slower findings about the trial, by the handler that gave them; see `ask`."""
        self.shown_changed: Signal[[]] = Signal()
        self.started_over: Signal[[]] = Signal()
        """The object or the model is another one."""
        self.trial_changed: Signal[[]] = Signal()
        self.outcome_changed: Signal[[]] = Signal()
        self.details_changed: Signal[[]] = Signal()
        self._workspace = workspace
        self._service = service
        self._pinned: str | None = None
        self._drawing: str | None = None
        self._subject: str | None = None
        self._asked: dict[str, dict[str, Any]] = {}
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
        return self.shown is not None and self.shown.id == self._subject

    @property
    def loading(self) -> bool:
        """Whether the viewport still waits for the object that it should show."""
        return self._service.has("view.drawn")

    @property
    def model(self) -> str:
        return self._workspace.override_model or self._workspace.model

    def pin(self, id: str | None) -> None:
        self._pinned = id
        self._follow()

    def rotate(self, turn: Turn, seed: int) -> None:
        """A turn "about z" goes about the object's up axis, where that is known."""
        if self._subject is None:
            return
        rotation = random_rotation(np.random.default_rng(seed), turn)
        if turn == "z" and (up := self.up_of(self._subject)) is not None:
            rotation = stand_upright(up).T @ rotation @ stand_upright(up)
        self._try(replace(self.trial, rotation=rotation), seed)

    def stand_upright(self) -> None:
        def stand(up: np.ndarray) -> None:
            self._try(replace(self.trial, rotation=stand_upright(up)), upright=True)

        if self._subject is not None:
            self._request("predicted_up", {}, stand, Priority.URGENT)

    def damage(self, thin: float, jitter: float, cut: float) -> None:
        self._try(replace(self.trial, thin=thin, jitter=jitter, cut=cut), self.seed, self.upright)

    def reset(self) -> None:
        self._try(Perturbation())

    def up_of(self, id: str) -> np.ndarray | None:
        up = self._workspace.up_of(id)
        return None if up is None else up_vector(np.array(up, float) if isinstance(up, tuple) else up)

    def ask(self, detail: str, **arguments: Any) -> None:
        """Has `pcstudio.inference.handlers.inspect` work out one of the details, unless it already has."""
        if self._subject is None or self._asked.get(detail) == arguments:
            return
        self._asked[detail] = dict(arguments)
        if detail == "importance":
            arguments |= {"up": self.up_of(self._subject), "budget": self.budget}

        def found(value: Any) -> None:
            self.details[detail] = value
            self.details_changed.emit()

        self._request(detail, {"trial": self.trial.to_wire(), **arguments}, found, Priority.PROMPT)

    def _request(
        self,
        function: str,
        arguments: dict[str, Any],
        done: Callable[[Any], object],
        priority: Priority,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        assert self._subject is not None
        arguments = {"source": self._workspace.entries[self._subject].source, "model": self.model, **arguments}
        name = f"inspect.{function}"
        self._service.request(name, arguments, done, failed, key=name, priority=priority)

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
            self.trial, self.seed, self.upright = Perturbation(), 0, False
            self._start_over()

    def _reload(self, ids: Ids) -> None:
        if self._drawing in ids:
            self._draw(None)
            self._follow()

    def _draw(self, id: str | None) -> None:
        def show(drawn: dict[str, Any] | None) -> None:
            self.shown = Shown(id, **drawn) if id and drawn else None
            self.shown_changed.emit()

        if id == self._drawing:
            return
        self._drawing = id
        if id is None:
            self._service.cancel("view.drawn")
            show(None)
            return
        arguments = {"source": self._workspace.entries[id].source, "budget": self.budget}
        # The row says why a file cannot be read.
        self._service.request(
            "view.drawn", arguments, show, lambda _: show(None), key="view.drawn", priority=Priority.URGENT
        )

    def _start_over(self) -> None:
        for function in ("answer", "predicted_up"):
            self._service.cancel(f"inspect.{function}")
        self._answering, self.outcome = False, None
        self.started_over.emit()
        self.outcome_changed.emit()
        self._try(self.trial, self.seed, self.upright)

    def _try(self, trial: Perturbation, seed: int = 0, upright: bool = False) -> None:
        self.trial, self.seed, self.upright = trial, seed, upright
        self._forget_details()
        self.trial_changed.emit()
        self._answer()

    def _forget_details(self) -> None:
        for detail in _DETAILS:
            self._service.cancel(f"inspect.{detail}")
        self._asked.clear()
        self.details = {}
        self.details_changed.emit()

    def _answer(self) -> None:
        """One request at a time: superseding each would leave a dragged slider with no answer at all."""
        if self._subject is None or self._answering:
            return
        trial = self.trial

        def answered(reply: dict[str, Any]) -> None:
            self._answering = False
            reply.update({name: Result.from_wire(reply[name]) for name in ("result", "before") if name in reply})
            self.outcome = PerturbedResult(trial, **reply)
            self.outcome_changed.emit()
            if trial is not self.trial:
                self._answer()

        def failed(text: str) -> None:
            self._answering = False
            if trial.active:
                self._service.on_error(text)

        self._answering = True
        arguments = {"up": self.up_of(self._subject), "trial": trial.to_wire()}
        self._request("answer", arguments, answered, Priority.URGENT, failed)
