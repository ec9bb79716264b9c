"""While teaching is on, each row shows the answer of its model as refitted to the user's labels."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

from pcstudio.inference import requests
from pcstudio.inference.messages import Priority
from pcstudio.inference.replies import FitSummary, Refitted, Result, Row
from pcstudio.models.card import read_card
from pcstudio.workspace.collection import Ids
from pcstudio.workspace.scenes import current_scene, discarded_rows
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.writes import Write

Cue = Literal["size", "up"]
_SENT_AT_ONCE = 2000


class TeachSession:
    """Teaching in the window. Call `update` a moment after `stale`, which fires often."""

    def __init__(self, session: Session) -> None:
        self.active = False
        self._fits: dict[str, Refitted] = {}
        self.stale: Signal[[]] = Signal()
        self.changed: Signal[[]] = Signal()
        self.progressed: Signal[[int, int]] = Signal()
        self._session = session
        self._client = session.client
        self._workspace = workspace = session.workspace
        self._drafts: TemporaryDirectory | None = None
        self._groups: list[Ids] = []
        self._saves: list[tuple[Write, Path, Callable[[None], object]]] = []
        self._turn = 0
        self._fitting = self._relabelled = self._outdated = False
        self._start_over()
        workspace.labels_changed.connect(lambda ids: self._touch(relabelled=True))
        workspace.answered.connect(self._renew)
        workspace.files_changed.connect(self._renew)
        workspace.removed.connect(self._renew)
        workspace.answers_reset.connect(self._start_over)
        workspace.discards_changed.connect(lambda: self._touch(relabelled=True))
        workspace.model_changed.connect(self._follow_model)
        session.idle.connect(self._touch)
        session.refitting = lambda: self.busy

    @property
    def busy(self) -> bool:
        """Whether the fit on screen is behind the labels."""
        return self._fitting or self._outdated

    @property
    def fit(self) -> FitSummary | None:
        """That of the workspace's present model. Each model learns from its own objects."""
        return found.fit if (found := self._fits.get(self._workspace.model)) else None

    @property
    def keeps_classes(self) -> bool:
        """Whether labels add to the model's classes. A project in which 0.2.0 was teaching has only the user's."""
        return self._workspace.setting("teaching:keep", not self._workspace.setting("teaching"))

    def keep_classes(self, keep: bool) -> None:
        """Else only the user's classes are answered."""
        self._workspace.set_setting("teaching:keep", keep)
        self._touch(relabelled=True)

    @property
    def groups(self) -> list[Ids]:
        """Groups of alike objects in which nothing is labelled yet, the most typical first."""
        entries = self._workspace.entries
        groups = ([id for id in group if id in entries] for group in self._groups)
        return [group for group in groups if group and not any(entries[id].label for id in group)]

    def start(self) -> None:
        """Also after a restart, until `stop`."""
        self.keep_classes(self.keeps_classes)
        self._switch(True)

    def stop(self) -> None:
        """The rows show the picked model's answers again, and keep their labels."""
        self._switch(False)
        self._client.send(requests.Forget())

    def close(self) -> None:
        """Deletes the draft."""
        self._turn += 1
        if self._drafts:
            self._drafts.cleanup()

    def choice(self, cue: Cue) -> bool | None:
        """None leaves it to the examples."""
        return self._workspace.setting(f"teaching:{cue}")

    def choose(self, cue: Cue, used: bool | None) -> None:
        """Whether real size or the up axis counts; None leaves it to the examples."""
        self._workspace.set_setting(f"teaching:{cue}", used)
        self._touch(relabelled=True)

    def save(self, folder: Path, done: Callable[[None], object]) -> None:
        """Once the fit has caught up with the labels, so that the draft is never an earlier one."""
        self._saves.append((self._session.writes.begin(f"Saving {folder.name}"), folder, done))
        self._save_if_fitted()

    def update(self) -> None:
        """Sends what the inference process lacks, and then asks for a refit."""
        # A new label supersedes a refit; a stream of new objects waits for it, or none would ever finish.
        if not self._outdated or (self._fitting and not self._relabelled):
            return
        ids = self._usable()
        if self._send(ids):
            self.stale.emit()
            return
        self._outdated = self._relabelled = False
        self._turn += 1
        entries = self._workspace.entries
        labels = {id: entries[id].label for id in ids if entries[id].label}
        if (discarded := discarded_rows(self._workspace)) or labels:
            self._refit(ids, labels, discarded)
        else:
            self._client.cancel(requests.Refit)
            self._show({}, None)
        if not self._session.busy:
            model = self._workspace.model
            about = self._name, [id for id in ids if self._workspace.model_of(id) == model]
            self._client.send(requests.FindGroups(*about), self._take_groups, priority=Priority.BULK, latest=True)
            if not (self.keeps_classes and read_card(model).traits.true_size):
                self._client.send(requests.MeasureAhead(*about), priority=Priority.BULK, latest=True)

    def _usable(self) -> Ids:
        workspace = self._workspace
        entries = workspace.entries.items()
        return [
            id for id, entry in entries if workspace.is_answered(id) and not (entry.missing or workspace.is_scene(id))
        ]

    def _send(self, ids: Ids) -> bool:
        """Tells the inference process of some objects that it lacks. True while more are left."""
        workspace = self._workspace
        if not (unsent := [id for id in ids if id not in self._sent]):
            return False
        sent, embeddings = workspace.embeddings(unsent[:_SENT_AT_ONCE], workspace.model_of(unsent[0]))
        rows = [replace(workspace.row(id), up=workspace.up_of(id)) for id in sent]
        told = [workspace.told_up(id)[0] for id in sent]
        unsure = np.array([not (result := workspace.model_result(id)) or result.unsure for id in sent])
        self._client.send(requests.Remember(self._name, rows, embeddings, workspace.probabilities(sent), unsure, told))
        self._sent.update(sent)
        return len(unsent) > len(sent)

    def _refit(self, ids: Ids, labels: dict[str, str], discarded: list[Row]) -> None:
        turn, self._fitting = self._turn, True

        def fitted(reply: dict[str, Refitted] | None) -> None:
            if reply is None:  # The inference process has been restarted.
                self._sent.clear()
                self._touch(relabelled=True)
                return
            self._session.background(
                lambda: {id: result for one in reply.values() for id, result in _results(one, labels).items()},
                lambda results: self._show(reply, results) if turn == self._turn else None,
            )

        def failed(text: str) -> None:
            self._show({}, None)
            self._session.complained.emit(f"Teaching failed: {text}")

        cues = self.choice("size"), self.choice("up")
        self._drafts = self._drafts or TemporaryDirectory(prefix="pcstudio-", ignore_cleanup_errors=True)
        request = requests.Refit(self._name, ids, labels, discarded, self.keeps_classes, *cues, self._drafts.name)
        self._client.send(request, fitted, failed, on_progress=self.progressed.emit, latest=True)

    def _show(self, fits: dict[str, Refitted], results: dict[str, Result] | None) -> None:
        workspace, before = self._workspace, self._fits
        self._fits, self._fitting = fits, False
        if fits or before:
            workspace.override_results(results or None, "taught", {name: one.draft for name, one in fits.items()})
            doubts = (doubt for one in fits.values() for doubt in one.fit.doubts.items())
            workspace.set_flags("teach", {id: f"Label looks wrong: more like {name}" for id, name in doubts})
        if fits and not before and not current_scene(workspace):  # A ranking would mix the scenes' objects.
            workspace.set_sort("confidence")
        self.changed.emit()
        if self._outdated:
            self.stale.emit()
        self._save_if_fitted()
        self._session.refitted.emit()

    def _save_if_fitted(self) -> None:
        while self._saves and not (self.fit and (self.busy or self._session.busy)):
            write, folder, done = self._saves.pop(0)
            if self.fit:
                write.send(requests.SaveModel(self._fits[self._workspace.model].draft, str(folder)), done)
            else:
                write.fail(f"{folder.name} was not saved: there is no fit to the present labels.")

    def _take_groups(self, groups: list[Ids]) -> None:
        self._groups = groups
        self.changed.emit()

    def _switch(self, active: bool) -> None:
        self.active = active
        self._workspace.set_setting("teaching", active)
        self._start_over()

    def _start_over(self) -> None:
        self._name = os.urandom(8).hex()
        self._sent: set[str] = set()
        self._groups, self._outdated = [], False
        self._turn += 1
        self._client.cancel(requests.Refit, requests.FindGroups, requests.MeasureAhead)
        self._show({}, None)
        self._touch()

    def _follow_model(self) -> None:
        self._groups = []
        self.changed.emit()
        self._touch()

    def _renew(self, ids: Ids) -> None:
        self._sent.difference_update(ids)
        self._touch()

    def _touch(self, relabelled: bool = False) -> None:
        if self.active:
            self._outdated = True
            self._relabelled |= relabelled
            self.stale.emit()


def _results(reply: Refitted, labels: dict[str, str]) -> dict[str, Result]:
    # By columns, since a scene has tens of thousands of rows.
    names, probabilities = np.array(reply.fit.classes, object)[reply.best].T.tolist(), reply.probabilities.T.tolist()
    tops = zip(*map(zip, names, probabilities), strict=True)
    results = dict(zip(reply.ids, map(Result, names[0], probabilities[0], reply.unsure.tolist(), tops), strict=True))
    settled = (id for id, label in labels.items() if id in results and results[id].label == label)
    return results | {id: results[id]._replace(unsure=False) for id in settled}
