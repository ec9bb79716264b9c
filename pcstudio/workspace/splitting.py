"""Splitting a scene, and cutting, merging and exporting its objects. Each change is one undo step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pcstudio.geometry.region import Region
from pcstudio.inference import requests
from pcstudio.inference.replies import CutOut, Parts, SceneOverlay, Shown, Vector
from pcstudio.inference.requests import NamedPart, SceneExport
from pcstudio.inference.source import Source
from pcstudio.scenes.controls import Controls
from pcstudio.settings.names import NOT_AN_OBJECT, SignedAxis
from pcstudio.workspace import scenes
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.wording import counted

__all__ = ["SceneEditor", "SceneExport"]

Failed = Callable[[str], object]


class SceneEditor:
    """Has the inference process work on scenes, and turns its replies into rows."""

    def __init__(self, session: Session) -> None:
        self._session, self._client, self._workspace = session, session.client, session.workspace
        self.progressed: Signal[[int, int]] = Signal()
        """Of a preview or a split."""
        self.follows_checked = True
        """Whether another scan of a room that the user has checked takes over its objects."""
        self._opened: set[str] = set()
        session.opened.connect(self._note_opened)
        session.workspace.answered.connect(self._open_exports)
        scenes.sweep_records(session.workspace)

    def preview(
        self,
        shown: Shown,
        up: SignedAxis | None,
        controls: Controls,
        done: Callable[[SceneOverlay], object],
        failed: Failed,
    ) -> None:
        """What a split would make of the points on screen."""
        request = requests.PreviewSplit(self._anew(shown.id), up, controls, self._checked(shown.id), _drawn(shown))
        self._client.send(request, done, failed, on_progress=self.progressed.emit, latest=True)

    def split(
        self,
        id: str,
        up: SignedAxis | None,
        controls: Controls | None,
        done: Callable[[], object],
        failed: Failed,
        beside: bool = False,
    ) -> None:
        """Replaces the scene's objects. One that is much the same as before keeps its label.

        With no `controls` they are those that the file marks itself. `beside` runs it beside any preview,
        and `abandon` then leaves it alone.
        """
        workspace = self._workspace
        workspace.reload_parts(id)
        scene, old, source = workspace.entries[id], scenes.parts_of(workspace, id), self._anew(id)

        def add(parts: Parts) -> None:
            labels, new = {part.source.item: part.label for part in old}, []
            for number, (record, before) in enumerate(parts.records.items(), 1):
                new.append(scenes.new_part(scene, record, number, parts.up, parts.model, source.unit))
                new[-1].label = labels.get(before) or parts.labels[number - 1]
            scenes.replace_parts(workspace, "Split into objects", scenes.parts_of(workspace, id), new)
            carried = sum(bool(label) and part.label == label for part, label in zip(new, parts.labels, strict=True))
            if parts.follows and carried:
                self._session.told.emit(f"{scene.name} took over {counted(carried, 'label')} from {parts.follows}.")
            done()

        folder, records = str(scenes.records_folder(workspace)), [part.source.item for part in old if part.label]
        if not beside:
            self.abandon()
        self._client.send(
            requests.SplitIntoParts(source, up, controls, self._checked(id), folder, records),
            add,
            failed,
            on_progress=self.progressed.emit,
            latest=not beside,
        )

    def split_all(self, ids: Sequence[str], up: SignedAxis | None, controls: Controls | None) -> None:
        """One after another, while the user carries on. A scene that fails stops no other."""
        workspace, write, rest = (
            self._workspace,
            self._session.writes.begin(f"Splitting {counted(len(ids), 'scene')}"),
            list(ids),
        )

        def failed(text: str) -> None:
            self._session.complained.emit(text)
            step()

        def step() -> None:
            write.progressed.emit(len(ids) - len(rest), len(ids))
            while rest and rest[0] not in workspace.entries:
                del rest[0]
            if rest and write.active:
                self.split(rest.pop(0), up, controls, step, failed, beside=True)
            elif write.active:
                write.end()
                split = [id for id in ids if workspace.has_children(id)]
                total = sum(len(workspace.children(id)) for id in split)
                if not controls and total:
                    self._session.told.emit(f"Listed {counted(total, 'object')}, as marked in the file.")
                elif controls:
                    self._session.told.emit(
                        f"Split {counted(len(split), 'scene')} into {counted(total, 'object')}. "
                        "Export has one inventory of all the selected scenes."
                    )

        step()

    def abandon(self) -> None:
        """Gives up a preview or a split that is under way."""
        self._client.cancel(requests.PreviewSplit, requests.SplitIntoParts)

    def overlay(self, shown: Shown | None, parts: list[Entry], done: Callable[[SceneOverlay], object]) -> None:
        """Which of these objects each point on screen belongs to. It supersedes the last such question."""
        self._client.cancel(requests.OverlayParts)
        if shown and parts:
            self._client.send(
                requests.OverlayParts(*self._about(parts), _drawn(shown)), done, on_part=done, latest=True
            )

    def discard(self) -> None:
        """Takes the selected objects out of their scene."""
        scenes.replace_parts(self._workspace, "Discard", scenes.selected_parts(self._workspace), [], True)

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
            new = scenes.new_part(scene, cut.record, parts[-1].number + 1, parts[0].up, parts[0].model, parts[0].unit)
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

    def reshape(self, region: Region, adding: bool) -> None:
        """Adds what the region holds to the one selected object, or takes it away."""
        workspace, selected = self._workspace, scenes.selected_parts(self._workspace)
        if len(selected) != 1:
            return
        parts = scenes.parts_of(workspace, selected[0].parent)

        def done(scene: Entry, changed: dict[str, str]) -> None:
            old = [part for part in parts if part.source.item in changed]
            new = {part: scenes.changed_part(scene, part, item) for part in old if (item := changed[part.source.item])}
            scenes.replace_parts(workspace, "Add points" if adding else "Take points away", old, list(new.values()))
            if selected[0] in new:
                workspace.select([new[selected[0]].id])

        self._mend(requests.Reshape(*self._about(parts), parts.index(selected[0]), region, adding), parts, done)

    def export(
        self, ids: Sequence[str], what: SceneExport, path: Path, color: Callable[[str], str] | None = None
    ) -> None:
        """Of these scenes together. Waits for objects that have yet to be classified, or to follow a label."""
        session, write = self._session, self._session.writes.begin(f"Writing {path.name}")

        def send() -> None:
            if session.busy or session.refitting():
                return
            session.idle.disconnect(send)
            session.refitted.disconnect(send)
            split = filter(None, (scenes.parts_of(self._workspace, id) for id in ids))
            if named := [requests.NamedScene(*self._about(parts), list(map(self._named, parts))) for parts in split]:
                parts = [part for scene in named for part in scene.parts]
                scraps = sum(part.label == NOT_AN_OBJECT and not part.unsure for part in parts)
                saved = f"Saved {path}" + f", without {counted(scraps, 'row')} that said “{NOT_AN_OBJECT}”" * bool(
                    scraps
                )
                colors = {name: color(name) for name in dict.fromkeys(part.label for part in parts)} if color else {}
                write.send(requests.ExportScenes(what, str(path), named, colors), lambda _: session.told.emit(saved))
            else:
                write.fail("The scene no longer has objects, so nothing was written.")

        session.idle.connect(send)
        session.refitted.connect(send)
        send()

    def _note_opened(self, ids: list[str]) -> None:
        self._opened.update(ids)
        self._open_exports(ids)

    def _open_exports(self, ids: list[str]) -> None:
        """A labelled scene that pcstudio wrote lists its objects as soon as it has been opened and read."""
        workspace = self._workspace
        read = [id for id in ids if id in self._opened and workspace.is_answered(id)]
        self._opened.difference_update(read)
        unsplit = (id for id in read if workspace.is_scene(id) and not workspace.has_children(id))
        if ours := [id for id in unsplit if (fields := scenes.own_labels(workspace.entries[id])) and fields.unsure]:
            self.split_all(ours, workspace.up, None)

    def _checked(self, id: str) -> list[requests.CheckedScene]:
        return scenes.checked_rooms(self._workspace, id) if self.follows_checked else []

    def _anew(self, id: str) -> Source:
        """In the unit that is picked now, whichever it was last split in."""
        return replace(self._workspace.entries[id].source, unit=self._workspace.unit)

    def _about(self, parts: list[Entry]) -> tuple[Source, list[str], Vector]:
        scene = self._workspace.row(parts[0].parent)
        return scene.source, [part.source.item for part in parts], scenes.up_of(parts[0])

    def _named(self, part: Entry) -> NamedPart:
        """The user's own label comes before the model's class."""
        number, result = part.number, self._workspace.result(part.id)
        if part.label or not result:
            return NamedPart(number, part.label, None, not part.label)
        return NamedPart(number, result.label, result.confidence, result.unsure)

    def _mend[R](self, request: requests.PartsRequest[R], parts: list[Entry], done: Callable[[Entry, R], None]) -> None:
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
