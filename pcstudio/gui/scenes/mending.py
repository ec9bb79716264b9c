"""Cutting, merging and discarding a scene's objects, each as one undo step."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pcstudio.geometry.region import Region
from pcstudio.workspace import scenes
from pcstudio.workspace.objects import Entry

if TYPE_CHECKING:
    from pcstudio.gui.studio import Studio


def selected_parts(studio: "Studio") -> list[Entry]:
    workspace = studio.workspace
    parts = scenes.parts_of(workspace, scenes.current_scene(workspace) or "")
    return [part for part in parts if part.id in workspace.selected]


def discard(studio: "Studio") -> None:
    scenes.replace_parts(studio.workspace, "Discard", selected_parts(studio), [])


def merge(studio: "Studio") -> None:
    """The result keeps the lowest number, and the first label among them."""
    parts = selected_parts(studio)

    def done(scene: Entry, item: str) -> None:
        merged = scenes.changed_part(scene, parts[0], item)
        merged.label = next((part.label for part in parts if part.label), "")
        scenes.replace_parts(studio.workspace, "Merge objects", parts, [merged])
        studio.workspace.select([merged.id], merged.id)

    if len(parts) > 1:
        _request(studio, "merge", parts, done)


def cut(studio: "Studio", region: Region, cutaway: bool) -> None:
    workspace = studio.workspace
    parts = scenes.parts_of(workspace, scenes.current_scene(workspace) or "")

    def done(scene: Entry, reply: dict[str, Any]) -> None:
        new = scenes.new_part(scene, reply["item"], scenes.number_of(parts[-1]) + 1, scenes.up_of(parts[0]))
        if (same := workspace.find(new.source)) is not None:
            studio.notify(f"That is {same.name}, which is an object already.")
            workspace.select([same.id], same.id)
            return
        rests = [scenes.changed_part(scene, parts[index], item) for index, item in reply["left"] if item]
        scenes.replace_parts(workspace, "Cut out", [parts[index] for index, _ in reply["left"]], [*rests, new])
        workspace.select([new.id], new.id)

    if parts:
        selected = [index for index, part in enumerate(parts) if part.id in workspace.selected]
        _request(studio, "cut", parts, done, selected=selected, region=region.to_wire(), cutaway=cutaway)


def _request(
    studio: "Studio", function: str, parts: list[Entry], done: Callable[[Entry, Any], None], **arguments: Any
) -> None:
    workspace = studio.workspace
    scene = workspace.entries[parts[0].parent]
    arguments |= {
        "source": scene.source,
        "items": [part.source.item for part in parts],
        "up": scenes.up_of(parts[0]),
        "folder": str(scenes.records_folder(workspace)),
    }

    def apply(reply: Any) -> None:
        if all(workspace.entries.get(part.id) is part for part in parts):
            done(scene, reply)
        else:
            studio.notify("The scene's objects changed meanwhile, so that edit was not made.")

    studio.service.request(f"scenes.{function}", arguments, apply, threaded=True)
