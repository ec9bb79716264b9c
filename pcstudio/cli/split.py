"""pcstudio split"""

import sys
from contextlib import suppress
from pathlib import Path

from pcstudio.errors import ShapeError, UsageError
from pcstudio.settings.names import Axis


def split(
    scene: Path,
    /,
    *,
    out: Path,
    up: Axis | None = None,
    model: str = "moment",
    separation: int = 5,
    smallest: int = 5,
    labelled: Path | None = None,
) -> int:
    """Split a scanned room, street or tabletop into classified objects.

    Parameters
    ----------
    scene
        The scan.
    out
        The folder for a file an object, inventory.csv and instances.npy. Nothing in it is overwritten.
    up
        The axis that points up. Found from the scene if not given.
    model
        moment, riae, dagcn, or a model's folder.
    separation
        From 1 to 9: how readily touching things are parted.
    smallest
        From 1 to 9: how large a thing must be to count as an object.
    labelled
        Also write the whole scene, with each point's object and class, to this new .las, .laz or .ply file.
    """
    from concurrent.futures import ThreadPoolExecutor

    from pcstudio.formats import read
    from pcstudio.models.card import read_card
    from pcstudio.scenes.controls import Controls
    from pcstudio.scenes.export import SceneObject, SplitScene, check_folder, check_labelled_suffix
    from pcstudio.scenes.scene import Scene, members
    from pcstudio.scenes.split import analyse

    controls = Controls(separation, smallest)
    check_folder(out)
    if labelled:
        check_labelled_suffix(labelled)
        if labelled.exists():
            raise UsageError(f"{labelled} exists, and would be overwritten; choose another name")
    read_card(model)
    scanned = Scene(read(scene))
    with ThreadPoolExecutor(1) as pool:  # torch loads while the scene is split
        analysing = pool.submit(lambda: analyse(scanned.points, up))
        from pcstudio.models.folder import load_model

        classifier = load_model(model)
        try:
            analysis = analysing.result()
        except ShapeError as error:
            raise ShapeError(f"{scene.name}: {error}") from None

    parts, shapes = members(analysis.instances(controls)), {}
    for number, indices in enumerate(parts, 1):
        with suppress(ShapeError):  # A wire or a thin pole is an object still, though it has no class.
            shapes[number] = classifier.prepare(scanned.part(indices, in_lengths=True))
    predictions = classifier.predict(list(shapes.values()), analysis.up)
    answers = {number: (one.label, one.confidence, one.unsure) for number, one in zip(shapes, predictions, strict=True)}
    objects = [SceneObject(n, indices, *answers.get(n, ("", None, True))) for n, indices in enumerate(parts, 1)]
    result = SplitScene(scene, scanned, analysis.up, objects)
    result.write_objects(out)
    if labelled:
        result.write_labelled(labelled)
    for one in objects:
        answer = f"{one.label}  {one.confidence:.0%}" if one.label else "no class"
        print(f"{out / one.file_name}  {answer}{'  unsure' * one.unsure}")
    direction = ", ".join(f"{value + 0:.3g}" for value in analysis.up.round(3))
    print(f"{len(objects)} object{'s' * (len(objects) != 1)} in {scene.name}; up is ({direction})", file=sys.stderr)
    return 0
