"""Splitting a scene, and cutting, merging and exporting its objects. Each change is one undo step."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from pcstudio.geometry.region import Region
from pcstudio.inference import requests
from pcstudio.inference.messages import R
from pcstudio.inference.replies import CutOut, Parts, SceneOverlay, Shown, Vector
from pcstudio.inference.requests import NamedPart, SceneExport
from pcstudio.inference.source import Source
from pcstudio.scenes.controls import Controls
from pcstudio.settings.names import Axis
from pcstudio.workspace import scenes
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.session import Session

__all__ = ["SceneEditor", "SceneExport"]

Failed = Callable[[str], object]


class SceneEditor:
    """Has the inference process work on scenes, and turns its replies into rows."""

    def __init__(self, session: Session) -> None:
        self._session, self._client, self._workspace = session, session.client, session.workspace
        scenes.sweep_records(session.workspace)

    def preview(
        self, shown: Shown, up: Axis | None, controls: Controls, done: Callable[[SceneOverlay], object], failed: Failed
    ) -> None:
        """What a split would make of the points on screen."""
        request = requests.PreviewSplit(self._workspace.row(shown.id).source, up, controls, _drawn(shown))
        self._client.send(request, done, failed, latest=True)

    def split(self, id: str, up: Axis | None, controls: Controls, done: Callable[[], object], failed: Failed) -> None:
        """Replaces the scene's objects. One that is much the same as before keeps its label."""
        workspace = self._workspace
        workspace.reload_parts(id)
        scene, old = workspace.entries[id], scenes.parts_of(workspace, id)

        def add(parts: Parts) -> None:
            labels = {part.source.item: part.label for part in old}
            new = [
                scenes.new_part(scene, record, number, parts.up, labels.get(before, ""))
                for number, (record, before) in enumerate(parts.records.items(), 1)
            ]
            scenes.replace_parts(workspace, "Split into objects", scenes.parts_of(workspace, id), new)
            done()

        folder, records = str(scenes.records_folder(workspace)), [part.source.item for part in old if part.label]
        self.abandon()
        self._client.send(
            requests.SplitIntoParts(workspace.row(id).source, up, controls, folder, records), add, failed, latest=True
        )

    def abandon(self) -> None:
        """Gives up a preview or a split that is under way."""
        self._client.cancel(requests.PreviewSplit, requests.SplitIntoParts)

    def overlay(self, shown: Shown | None, parts: list[Entry], done: Callable[[SceneOverlay], object]) -> None:
        """Which of these objects each point on screen belongs to. It supersedes the last such question."""
        self._client.cancel(requests.OverlayParts)
        if shown and parts:
            self._client.send(requests.OverlayParts(*self._about(parts), _drawn(shown)), done, latest=True)

    def discard(self) -> None:
        """Takes the selected objects out of their scene."""
        scenes.replace_parts(self._workspace, "Discard", scenes.selected_parts(self._workspace), [])

    def merge(self) -> None:
        """Makes one of the selected objects, with the lowest number and the first label among them."""
        workspace = self._workspace
        parts = scenes.selected_parts(workspace)

        def done(scene: Entry, record: str) -> None:
            merged = scenes.changed_part(scene, parts[0], record)
            merged.label = next((part.label for part in parts if part.label), "")
            scenes.replace_parts(workspace, "Merge objects", parts, [merged])
            workspace.select([merged.id], merged.id)

        if len(parts) > 1:
            self._mend(requests.Merge(*self._about(parts)), parts, done)

    def cut(self, region: Region, cutaway: bool) -> None:
        """Makes a new object of what the region holds in the current scene."""
        workspace = self._workspace
        parts = scenes.parts_of(workspace, scenes.current_scene(workspace) or "")

        def done(scene: Entry, cut: CutOut) -> None:
            new = scenes.new_part(scene, cut.record, parts[-1].number + 1, scenes.up_of(parts[0]))
            if (same := workspace.find(new.source)) is not None:
                self._session.told.emit(f"That is {same.name}, which is an object already.")
                workspace.select([same.id], same.id)
                return
            givers = [part for part in parts if part.source.item in cut.left]
            rests = [scenes.changed_part(scene, part, rest) for part in givers if (rest := cut.left[part.source.item])]
            scenes.replace_parts(workspace, "Cut out", givers, [*rests, new])
            workspace.select([new.id], new.id)

        if parts:
            selected = [place for place, part in enumerate(parts) if part.id in workspace.selected]
            self._mend(requests.Cut(*self._about(parts), selected, region, cutaway), parts, done)

    def export(self, scene: Entry, what: SceneExport, path: Path) -> None:
        """Waits for objects that are still being classified."""
        session, write = self._session, self._session.writes.begin(f"Writing {path.name}")

        def send() -> None:
            session.idle.disconnect(send)
            if parts := scenes.parts_of(self._workspace, scene.id):
                request = requests.ExportScene(*self._about(parts), what, str(path), list(map(self._named, parts)))
                write.send(request, lambda _: session.told.emit(f"Saved {path}"))
            else:
                write.fail(f"{scene.name} no longer has objects, so nothing was written.")

        session.idle.connect(send)
        if not session.busy:
            send()

    def _about(self, parts: list[Entry]) -> tuple[Source, list[str], Vector]:
        scene = self._workspace.row(parts[0].parent)
        return scene.source, [part.source.item for part in parts], scenes.up_of(parts[0])

    def _named(self, part: Entry) -> NamedPart:
        """The user's own label comes before the model's class."""
        number, result = part.number, self._workspace.result(part.id)
        if part.label or not result:
            return NamedPart(number, part.label, None, not part.label)
        return NamedPart(number, result.label, result.confidence, result.unsure)

    def _mend(self, request: requests.PartsRequest[R], parts: list[Entry], done: Callable[[Entry, R], None]) -> None:
        entries = self._workspace.entries

        def apply(reply: R) -> None:
            if parts[0].parent not in entries or self._workspace.reload_parts(parts[0].parent):
                return
            if all(entries.get(part.id) is part for part in parts):
                done(entries[parts[0].parent], reply)
            else:
                self._session.told.emit("The scene's objects changed meanwhile, so that edit was not made.")

        self._client.send(request, apply)


def _drawn(shown: Shown) -> np.ndarray:
    return shown.points.astype(float) * shown.scale + shown.centre if shown.indices is None else shown.indices
