"""A model for the user's own classes, from a few examples and another model's embeddings."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcstudio.errors import UsageError
from pcstudio.evaluation.calibration import balanced_draw, describe_known, fit_temperature, with_threshold
from pcstudio.geometry.rotation import nearest_axis, up_vector
from pcstudio.models.card import Provenance, Teaching, require_unused
from pcstudio.models.folder import save_model
from pcstudio.models.model import Model
from pcstudio.models.novelty import Novelty, softmax
from pcstudio.models.seen import merge_seen
from pcstudio.monitor import Monitor
from pcstudio.settings.base import legible
from pcstudio.settings.names import SignedAxis
from pcstudio.teaching.examples import Example, Features, backbone_of, describe
from pcstudio.teaching.ridge import fit_head, targets

MOST_EXAMPLES = 2000
MOST_COPIED = 250
"""Up to this many examples, each is also learned from thinner copies."""
MOST_COMPARED = 300
WORTHWHILE = (0.13, 0.03)
"""Size and up tie a model to the examples' units and pose, so each must cut the left-out error by its share."""
NEGLIGIBLE = 0.01
"""A Brier score at which the classes are told apart as it is."""
FOLDS = 5
UNTESTED_TEMPERATURE = 0.12


class Cues(NamedTuple):
    """What a taught head reads besides shape."""

    size: bool
    up: bool


@dataclass(frozen=True, eq=False)
class TeachResult:
    """A taught model, with what cross-validation found."""

    model: Model
    cues: Cues
    accuracies: dict[Cues, float | None]
    """The cross-validated score of each choice that was open."""
    doubts: dict[int, str]
    """For an example whose label looks wrong, the class that the other examples give it."""


def choose_examples(labels: Sequence[str]) -> np.ndarray:
    """Indices of those that a head is fitted to: all of them, up to a limit, and then evenly over the classes."""
    classes, numbers = np.unique(labels, return_inverse=True)
    if len(classes) > MOST_EXAMPLES:
        raise UsageError(
            f"there are {len(classes):,} classes, and at most {MOST_EXAMPLES:,} can be taught: train instead"
        )
    return np.sort(balanced_draw(numbers, MOST_EXAMPLES))


def wants_copies(model: Model, examples: int) -> bool:
    """Whether each example is also learned from thinner copies."""
    return examples <= MOST_COPIED and model.card.traits.fast


def teach_examples(
    base: Model,
    examples: Sequence[Example],
    labels: Sequence[str],
    size: bool | None,
    up: bool | None,
    monitor: Monitor,
) -> TeachResult:
    """`size` and `up` say whether those count; None leaves it to the examples. Up can count only if all have one."""
    backbone, copied = backbone_of(base), wants_copies(base, len(examples))
    any_pose = describe(backbone, examples, False, copied, monitor)
    ups = [up_vector(example.up) for example in examples if example.up is not None]
    upright, axis = None, nearest_axis("z")
    if len(ups) == len(examples):
        upright = describe(backbone, examples, True, copied, monitor)
        axis = statistics.mode(map(nearest_axis, ups))
    result = teach(base, labels, any_pose, upright, axis, size=size, up=up)
    result.model.seen = merge_seen(base.seen, np.stack([example.signature() for example in examples]))
    return result


def teach(
    base: Model,
    labels: Sequence[str],
    any_pose: Features,
    upright: Features | None = None,
    axis: SignedAxis = "z",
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
    cues = simplest_good({cues: fits[cues][1] for cues in allowed}, numbers[compared])
    accuracies = {choice: class_mean_accuracy(scores, numbers[compared]) for choice, (_, scores) in fits.items()}
    head, left_out = fits[cues] if len(compared) == len(numbers) else fit(cues, np.arange(len(numbers)))
    accuracies[cues] = class_mean_accuracy(left_out, numbers)

    novelty = _novelty((upright if cues.up and upright else any_pose).embeddings, numbers, left_out)
    teaching = Teaching(
        backbone=base.card.teaching.backbone if base.card.teaching else base.card.name,
        size=cues.size,
        in_metres=True,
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
            "finds_up": False,
            "training": training,
            "teaching": teaching,
            "corrections": (),
            "switched_off": (),
            "scores": {},
            "checksum": "",
        }
    )
    doubts = doubted(softmax(left_out / novelty.temperature), numbers)
    return TeachResult(
        Model(card, base.network, head, novelty), cues, accuracies, {at: classes[to] for at, to in doubts.items()}
    )


def requirements(cues: Cues, axis: SignedAxis) -> str:
    """What a user must know about the files that they give this model."""
    size = "Real size is used: files that state no unit need the examples'." if cues.size else "Real size is not used."
    return f"{size} It takes {axis} as up unless told otherwise." if cues.up else size


def save_taught(model: Model, folder: Path, command: str = "") -> None:
    """Into a new folder, whose name the model takes."""
    require_unused(folder)
    card = model.card
    training = card.training.model_copy(update={"command": legible(command)})
    card = card.model_copy(update={"name": legible(folder.resolve().name), "training": training})
    save_model(replace(model, card=card), folder)


def _weights(labels: np.ndarray) -> np.ndarray:
    """Every class counts alike, but for one with a single example, which cannot be left out."""
    sizes = np.bincount(labels)
    return (sizes[labels] > 1) / sizes[labels] / max((sizes > 1).sum(), 1)


def class_mean_accuracy(left_out: np.ndarray, labels: np.ndarray) -> float | None:
    """None where no class has two examples."""
    weights = _weights(labels)
    return round(float(weights @ (left_out.argmax(1) == labels)), 4) if weights.any() else None


def _temperature(left_out: np.ndarray, labels: np.ndarray) -> np.ndarray:
    tested = _weights(labels) > 0
    if tested.sum() < 4:
        return np.array([UNTESTED_TEMPERATURE], np.float32)
    # A few lucky examples must not earn certainty, nor a few unlucky ones flatten every answer.
    return fit_temperature(left_out[tested], labels[tested]).clip(0.04, 1)


def simplest_good(left_out: dict[Cues, np.ndarray], labels: np.ndarray) -> Cues:
    """The choice with the least left-out error, once each cue has paid for itself."""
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
    outlier_scores = np.zeros((len(labels), len(novelty.weights)))
    for fold in np.unique(folds):
        held = folds == fold
        outlier_scores[held] = known(np.flatnonzero(~held)).outlier_scores(embeddings[held, 0], confidence[held])
    return with_threshold(novelty, outlier_scores[tested], confidence[tested], (left_out.argmax(1) != labels)[tested])


def doubted(probabilities: np.ndarray, labels: np.ndarray) -> dict[int, int]:
    """For each example whose left-out answer contradicts its label, that answer."""
    own = probabilities[np.arange(len(labels)), labels]
    doubted = (own < 0.2) & (probabilities.max(1) > 0.6) & (np.bincount(labels)[labels] > 2)
    return {int(at): int(probabilities[at].argmax()) for at in np.flatnonzero(doubted)}
