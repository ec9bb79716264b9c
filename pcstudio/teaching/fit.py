"""A model for the user's own classes, from a few examples and another model's embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcstudio.errors import ShapeError, UsageError
from pcstudio.evaluation.calibration import balanced_draw, describe_known, fit_temperature, with_threshold
from pcstudio.geometry.measures import measure
from pcstudio.geometry.prepare import FEWEST_POINTS, PreparedCloud
from pcstudio.geometry.rotation import Up
from pcstudio.models.card import Provenance, Teaching, require_unused
from pcstudio.models.folder import save_model
from pcstudio.models.model import Model
from pcstudio.models.novelty import Novelty, softmax
from pcstudio.settings.names import Axis
from pcstudio.teaching.ridge import fit_head, targets

MOST_EXAMPLES = 2000
MOST_COPIED = 250
"""Up to this many examples, each is also learned from thinner copies."""
MOST_COMPARED = 300
COPY_SHARES = (0.6, 0.3)
WORTHWHILE = (0.13, 0.03)
"""Size and up tie a model to the examples' units and pose, so each must cut the left-out error by its share."""
NEGLIGIBLE = 0.01
"""A Brier score at which the classes are told apart as it is."""
FOLDS = 5
UNTESTED_TEMPERATURE = 0.12


class Features(NamedTuple):
    """Of n objects and their copies, the original first."""

    embeddings: np.ndarray
    """(n, copies, d)."""
    measures: np.ndarray
    """(n, copies, measures.COUNT)."""


class Cues(NamedTuple):
    size: bool
    up: bool


@dataclass(frozen=True, eq=False)
class TeachResult:
    model: Model
    cues: Cues
    accuracies: dict[Cues, float | None]
    """The cross-validated score of each choice that was open."""
    doubts: dict[int, str]
    """For an example whose label looks wrong, the class that the other examples give it."""


def backbone_of(model: Model) -> Model:
    """The network alone, which takes `up` as it is given."""
    return Model(model.card.model_copy(update={"teaching": None, "up": None}), model.network)


def choose_examples(labels: Sequence[str]) -> np.ndarray:
    """Indices of those that a head is fitted to: all of them, up to a limit, and then evenly over the classes."""
    return np.sort(balanced_draw(np.unique(labels, return_inverse=True)[1], MOST_EXAMPLES))


def wants_copies(model: Model, examples: int) -> bool:
    """Only moment is quick enough, and reads sparse clouds as they are."""
    return examples <= MOST_COPIED and model.card.architecture.kind == "moment"


def describe(backbone: Model, shapes: Sequence[PreparedCloud], up: Up | None, copied: bool) -> Features:
    copies = [copy for shape in shapes for copy in ([shape, *_thinned(backbone, shape)] if copied else [shape])]
    embeddings, measures = backbone.embed(copies, up), np.stack([measure(copy, up) for copy in copies])
    return Features(*(part.reshape(len(shapes), -1, part.shape[1]) for part in (embeddings, measures)))


def teach(
    base: Model,
    labels: Sequence[str],
    any_pose: Features,
    upright: Features | None = None,
    axis: Axis = "z",
    *,
    size: bool | None = None,
    up: bool | None = None,
) -> TeachResult:
    """`upright` describes the same examples told their up direction. A cue left at None is used if it helps."""
    classes = sorted(set(labels))
    if len(classes) < 2:
        raise UsageError("teaching needs examples of at least two classes")
    numbers = np.searchsorted(classes, labels)

    def fit(cues: Cues, rows: np.ndarray) -> tuple:
        embeddings, measures = upright if cues.up and upright else any_pose
        return fit_head(embeddings[rows], measures[rows], numbers[rows], len(classes), *cues)

    compared = np.sort(balanced_draw(numbers, max(MOST_COMPARED, 3 * len(classes))))
    choices = [Cues(sized, told) for told in (False, True)[: 1 + bool(upright)] for sized in (False, True)]
    fits = {cues: fit(cues, compared) for cues in choices}
    allowed = [cues for cues in choices if size in (None, cues.size) and (up in (None, cues.up) or not upright)]
    cues = _simplest_good({cues: fits[cues][1] for cues in allowed}, numbers[compared])
    accuracies = {choice: _accuracy(scores, numbers[compared]) for choice, (_, scores) in fits.items()}
    head, left_out = fits[cues] if len(compared) == len(numbers) else fit(cues, np.arange(len(numbers)))
    accuracies[cues] = _accuracy(left_out, numbers)

    novelty = _novelty((upright if cues.up and upright else any_pose).embeddings, numbers, left_out)
    teaching = Teaching(
        backbone=base.card.teaching.backbone if base.card.teaching else base.card.name,
        size=cues.size,
        cross_validated=accuracies[cues],
    )
    training = Provenance(
        data="Your examples",
        terms=base.card.training.terms,
        objects=len(numbers),
        knows_up=base.card.training.knows_up,
    )
    card = base.card.model_copy(
        update={
            "name": "taught",
            "description": f"Taught from {len(numbers):,} examples. {requirements(cues, axis)}",
            "classes": tuple(classes),
            "up": axis if cues.up else None,
            "training": training,
            "teaching": teaching,
            "scores": {},
            "checksum": "",
        }
    )
    doubts = _doubts(softmax(left_out / novelty.temperature), numbers)
    return TeachResult(
        Model(card, base.network, head, novelty), cues, accuracies, {at: classes[to] for at, to in doubts.items()}
    )


def requirements(cues: Cues, axis: Axis) -> str:
    """What a user must know about the files that they give this model."""
    size = "Real size is used, so files must be in the examples' units." if cues.size else "Real size is not used."
    return f"{size} It takes {axis} as up unless told otherwise." if cues.up else size


def teach_shapes(
    base: Model,
    shapes: Sequence[PreparedCloud],
    labels: Sequence[str],
    axis: Axis | None = None,
    *,
    size: bool | None = None,
    up: bool | None = None,
) -> TeachResult:
    backbone, copied = backbone_of(base), wants_copies(base, len(shapes))
    upright = describe(backbone, shapes, axis, copied) if axis else None
    return teach(base, labels, describe(backbone, shapes, None, copied), upright, axis or "z", size=size, up=up)


def save_taught(model: Model, folder: Path, command: str = "") -> None:
    """Into a new folder, whose name the model takes."""
    require_unused(folder)
    card = model.card
    training = card.training.model_copy(update={"command": command})
    card = card.model_copy(update={"name": folder.resolve().name, "training": training})
    save_model(replace(model, card=card), folder)


def _thinned(backbone: Model, shape: PreparedCloud) -> list[PreparedCloud]:
    """Scans of one class differ in density, which a few examples do not show."""
    points = np.random.default_rng(0).permutation(shape.points) * shape.scale
    try:
        return [backbone.prepare(points[: max(int(share * len(points)), FEWEST_POINTS + 8)]) for share in COPY_SHARES]
    except ShapeError:  # Too little is left of an object that was barely a shape.
        return [shape] * len(COPY_SHARES)


def _weights(labels: np.ndarray) -> np.ndarray:
    """Every class counts alike, but for one with a single example, which cannot be left out."""
    sizes = np.bincount(labels)
    return (sizes[labels] > 1) / sizes[labels] / max((sizes > 1).sum(), 1)


def _accuracy(left_out: np.ndarray, labels: np.ndarray) -> float | None:
    weights = _weights(labels)
    return round(float(weights @ (left_out.argmax(1) == labels)), 4) if weights.any() else None


def _temperature(left_out: np.ndarray, labels: np.ndarray) -> np.ndarray:
    tested = _weights(labels) > 0
    if tested.sum() < 4:
        return np.array([UNTESTED_TEMPERATURE], np.float32)
    # A few lucky examples must not earn certainty, nor a few unlucky ones flatten every answer.
    return fit_temperature(left_out[tested], labels[tested]).clip(0.04, 1)


def _simplest_good(left_out: dict[Cues, np.ndarray], labels: np.ndarray) -> Cues:
    weights = _weights(labels)
    simplest = min(left_out, key=sum)
    wanted = targets(labels, left_out[simplest].shape[1])
    misses = 1 - softmax(left_out[simplest] / _temperature(left_out[simplest], labels))[np.arange(len(labels)), labels]
    if weights @ np.square(misses) < NEGLIGIBLE:
        return simplest
    errors = {cues: weights @ np.square(scores - wanted).sum(1) for cues, scores in left_out.items()}
    return min(errors, key=lambda cues: errors[cues] * np.prod(1 + np.multiply(WORTHWHILE, cues)))


def _novelty(embeddings: np.ndarray, labels: np.ndarray, left_out: np.ndarray) -> Novelty:
    def known(rows: np.ndarray) -> Novelty:
        return describe_known(np.vstack(embeddings[rows]), np.repeat(labels[rows], embeddings.shape[1]))

    novelty = replace(known(np.arange(len(labels))), temperature=_temperature(left_out, labels))
    if not (tested := _weights(labels) > 0).any():
        return novelty
    confidence = softmax(left_out / novelty.temperature).max(1)
    folds = np.argsort(np.argsort(labels, kind="stable")) % FOLDS
    signs = np.zeros((len(labels), len(novelty.weights)))
    for fold in np.unique(folds):
        held = folds == fold
        signs[held] = known(np.flatnonzero(~held)).signs(embeddings[held, 0], confidence[held])
    return with_threshold(novelty, signs[tested], confidence[tested], (left_out.argmax(1) != labels)[tested])


def _doubts(probabilities: np.ndarray, labels: np.ndarray) -> dict[int, int]:
    own = probabilities[np.arange(len(labels)), labels]
    doubted = (own < 0.2) & (probabilities.max(1) > 0.6) & (np.bincount(labels)[labels] > 2)
    return {int(at): int(probabilities[at].argmax()) for at in np.flatnonzero(doubted)}
