"""Tries the object on screen in many poses, under every model."""

from pcstudio.inference.replies import Poses
from pcstudio.inference.requests import TryRotations
from pcstudio.models.card import read_card
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal

ROTATIONS = 32


class RotationTest:
    """Its findings last until the object or the model is another one."""

    def __init__(self, session: Session, inspection: Inspection) -> None:
        self.poses: dict[str, Poses] = {}
        """By model, the picked one first."""
        self.changed: Signal[[]] = Signal()
        self._client = session.client
        self._inspection = inspection
        inspection.started_over.connect(self._clear)

    @property
    def running(self) -> bool:
        """Whether more poses are to come."""
        return bool(self._client.awaits(TryRotations))

    def toggle(self) -> None:
        """Starts the test, or stops one that is running."""
        if self.running or self._inspection.subject is None:
            self._client.cancel(TryRotations)
        else:
            row, picked, _ = self._inspection.question()
            # A model of true size is for upright scans of its own kind, and no rival to the others.
            others = (model for model in SHIPPED_MODELS if not read_card(model).traits.true_size)
            self.poses = {model: Poses(model, "", []) for model in (picked, *others)}
            request = TryRotations(row.source, list(self.poses), ROTATIONS)
            self._client.send(request, self._take, self._fail, on_part=self._take, latest=True)
        self.changed.emit()

    def _take(self, poses: Poses) -> None:
        self.poses[poses.model] = poses
        self.changed.emit()

    def _fail(self, text: str) -> None:
        self._client.on_error(text)
        self.changed.emit()

    def _clear(self) -> None:
        self._client.cancel(TryRotations)
        self.poses = {}
        self.changed.emit()
