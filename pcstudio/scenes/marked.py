"""A scene's objects as its own file marks them, rather than as a split finds them."""

from dataclasses import replace
from pathlib import Path

from pcstudio.formats.label_fields import label_fields
from pcstudio.formats.labels import Marked, marked_objects
from pcstudio.scenes.scene import LabelledPart, Scene
from pcstudio.scenes.split import SceneAnalysis


def marked_in(scene: Scene, path: Path | None) -> list[Marked]:
    """With indices into the scene's surface. On a mesh, each point there is marked as its nearest vertex is."""
    cloud = scene.original
    if cloud.faces is not None and (fields := label_fields(cloud.fields)):
        nearest = Scene(replace(cloud, faces=None)).nearest(scene.points)
        cloud = replace(scene.surface, fields={name: cloud.fields[name][nearest] for name in fields if name})
    return marked_objects(cloud, path)


def marked_parts(analysis: SceneAnalysis, marked: list[Marked]) -> list[LabelledPart]:
    """With their places in the scene."""
    return [LabelledPart(analysis.part(one.indices), one.label) for one in marked]
