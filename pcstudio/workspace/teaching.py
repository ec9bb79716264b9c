"""While teaching is on, every row shows the answer of a head that is refitted to the user's labels."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from pcstudio.inference.protocol import Priority
from pcstudio.inference.replies import Result
from pcstudio.workspace.collection import Ids
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal

Cue = Literal["size", "up"]
_SENT_AT_ONCE = 2000


@dataclass(frozen=True)
class Fit:
    examples: int
    classes: list[str]
    size: bool
    up: bool
    accuracies: dict[tuple[bool, bool], float | None]
    """Cross-validated, by whether size and up are used."""
    doubts: dict[str, str]

    @property
    def accuracy(self) -> float | None:
        return self.accuracies[self.size, self.up]

    @property
    def knows_up(self) -> bool:
        return (False, True) in self.accuracies


class TeachSession:
    """Call `update` a moment after `stale`, which fires often."""

    def __init__(self, session: Session) -> None:
        self.active = False
        self.fit: Fit | None = None
        self.stale: Signal[[]] = Signal()
        self.changed: Signal[[]] = Signal()
        self.progressed: Signal[[int, int]] = Signal()
        self._session = session
        self._service = session.service
        self._workspace = workspace = session.workspace
        self._drafts: TemporaryDirectory | None = None
        self._groups: list[Ids] = []
        self._turn = 0
        self._fitting = self._relabelled = self._outdated = False
        self._start_over()
        workspace.labels_changed.connect(lambda ids: self._touch(relabelled=True))
        workspace.answered.connect(self._renew)
        workspace.files_changed.connect(self._renew)
        workspace.removed.connect(self._renew)
        workspace.answers_reset.connect(self._start_over)
        session.idle.connect(self._touch)

    @property
    def busy(self) -> bool:
        return self._fitting or self._outdated

    @property
    def draft(self) -> str:
        """A model folder that gives the answers on screen."""
        self._drafts = self._drafts or TemporaryDirectory(prefix="pcstudio-", ignore_cleanup_errors=True)
        return str(Path(self._drafts.name, "taught"))

    @property
    def groups(self) -> list[Ids]:
        """Groups of alike objects in which nothing is labelled yet, the most typical first."""
        entries = self._workspace.entries
        groups = ([id for id in group if id in entries] for group in self._groups)
        return [group for group in groups if group and not any(entries[id].label for id in group)]

    def start(self) -> None:
        self._switch(True)

    def stop(self) -> None:
        self._switch(False)
        self._service.request("teach.forget", {})

    def close(self) -> None:
        self._turn += 1
        if self._drafts:
            self._drafts.cleanup()

    def choice(self, cue: Cue) -> bool | None:
        """None leaves it to the examples."""
        return self._workspace.setting(f"teaching:{cue}")

    def choose(self, cue: Cue, used: bool | None) -> None:
        self._workspace.set_setting(f"teaching:{cue}", used)
        self._touch(relabelled=True)

    def save(self, folder: Path, done: Callable[[None], object]) -> None:
        """After any refit that is under way, since requests run in order."""
        self.update()
        self._service.request("teach.save", {"draft": self.draft, "folder": str(folder)}, done)

    def update(self) -> None:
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
        if len(set(labels.values())) < 2:
            self._service.cancel("teach.refit")
            self._show(None, None)
        else:
            self._refit(ids, labels)
        if not self._session.busy:
            self._ask("groups", {"ids": ids}, self._take_groups, priority=Priority.BULK)
            self._ask("measure_ahead", {"model": self._workspace.model}, priority=Priority.BULK)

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
        sent, embeddings = workspace.embeddings(unsent[:_SENT_AT_ONCE])
        objects = [[id, workspace.entries[id].source, workspace.up_of(id)] for id in sent]
        arguments = {"session": self._name, "model": workspace.model, "objects": objects, "embeddings": embeddings}
        self._service.request("teach.remember", arguments)
        self._sent.update(sent)
        return len(unsent) > _SENT_AT_ONCE

    def _refit(self, ids: Ids, labels: dict[str, str]) -> None:
        turn, self._fitting = self._turn, True

        def fitted(reply: dict[str, Any] | None) -> None:
            if reply is None:  # The inference process has been restarted.
                self._sent.clear()
                self._touch(relabelled=True)
                return
            size, up = reply["cues"]
            accuracies = {(sized, told): accuracy for sized, told, accuracy in reply["accuracies"]}
            fit = Fit(reply["examples"], reply["classes"], size, up, accuracies, reply["doubts"])
            self._session.background(
                lambda: _results(reply, labels),
                lambda results: self._show(fit, results) if turn == self._turn else None,
            )

        def failed(text: str) -> None:
            self._show(None, None)
            self._session.complained.emit(f"Teaching failed: {text}")

        cues = {"size": self.choice("size"), "up": self.choice("up")}
        arguments = {"model": self._workspace.model, "ids": ids, "labels": labels, "cues": cues, "draft": self.draft}
        self._ask("refit", arguments, fitted, failed, lambda step: self.progressed.emit(*step))

    def _ask(self, name: str, arguments: dict, *callbacks: Callable, priority: Priority = Priority.NORMAL) -> None:
        handler = f"teach.{name}"
        self._service.request(handler, {"session": self._name, **arguments}, *callbacks, key=handler, priority=priority)

    def _show(self, fit: Fit | None, results: dict[str, Result] | None) -> None:
        workspace, before = self._workspace, self.fit
        self.fit, self._fitting = fit, False
        if fit or before:
            workspace.override_results(results, "taught", self.draft)
            doubts = fit.doubts.items() if fit else ()
            workspace.set_flags("teach", {id: f"Label looks wrong: more like {name}" for id, name in doubts})
        if fit and not before:
            workspace.set_sort("confidence")
        self.changed.emit()
        if self._outdated:
            self.stale.emit()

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
        for name in ("refit", "groups", "measure_ahead"):
            self._service.cancel(f"teach.{name}")
        self._show(None, None)
        self._touch()

    def _renew(self, ids: Ids) -> None:
        if known := self._sent.intersection(ids):
            self._sent -= known
            self._service.request("teach.forget", {"ids": list(known)})
        self._touch()

    def _touch(self, relabelled: bool = False) -> None:
        if self.active:
            self._outdated = True
            self._relabelled |= relabelled
            self.stale.emit()


def _results(reply: dict[str, Any], labels: dict[str, str]) -> dict[str, Result]:
    classes, results = reply["classes"], {}
    columns = (reply[name].tolist() for name in ("best", "probabilities", "unsure"))
    for id, best, probabilities, unsure in zip(reply["ids"], *columns, strict=True):
        top = tuple(zip(map(classes.__getitem__, best), probabilities, strict=True))
        results[id] = Result(*top[0], unsure and labels.get(id) != top[0][0], top)
    return results
