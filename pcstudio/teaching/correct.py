"""A model that keeps its classes, and also follows the user's labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcstudio.evaluation.calibration import balanced_draw, standardiser
from pcstudio.models.answers import Answers
from pcstudio.models.card import Corrected
from pcstudio.models.correction import Correction, blend
from pcstudio.models.head import directions
from pcstudio.models.model import Model
from pcstudio.models.seen import merge_seen
from pcstudio.monitor import Monitor
from pcstudio.teaching.examples import Example, Features, answers_of, backbone_of, describe
from pcstudio.teaching.fit import (
    Cues,
    TeachResult,
    class_mean_accuracy,
    doubted,
    requirements,
    simplest_good,
    wants_copies,
)
from pcstudio.teaching.ridge import RIDGE, measure_mix, solve

FEWEST_SCORED = 4
"""Until a class has so many examples, they are single corrections, which say nothing of one another."""
ANCHORS = 320
"""So many of the objects that a model keeps of its classes hold its answers in place."""
ANCHOR_RIDGE = 0.5
"""They are held more loosely than the user's examples, which win where the two meet."""


def correct_examples(
    base: Model, examples: Sequence[Example], labels: Sequence[str], size: bool | None, monitor: Monitor
) -> TeachResult:
    """Each example's `up` is what `base` takes for up in it. `size` says whether that counts; None leaves it open."""
    base.require_classes()
    reads_size = base.card.traits.true_size
    features = describe(
        backbone_of(base), examples, True, wants_copies(base, len(examples)) and not reads_size, monitor
    )
    result = correct(base, labels, features, answers_of(base, examples), False if reads_size else size)
    result.model.seen = merge_seen(base.seen, np.stack([example.signature() for example in examples]))
    return result


def correct(base: Model, labels: Sequence[str], features: Features, before: Answers, size: bool | None) -> TeachResult:
    """`before` are the base model's answers for the examples."""
    classes = (*base.classes, *sorted(set(labels) - set(base.classes)))
    places = {name: number for number, name in enumerate(classes)}
    numbers = np.array([places[label] for label in labels])
    choices = [Cues(sized, False) for sized in (False, True)[: 1 + (not base.card.traits.true_size)]]
    fits = {cues: _fit(base, features, numbers, len(classes), cues.size) for cues in choices}
    left_out = {cues: blend(before, shares).probabilities for cues, (_, shares) in fits.items()}
    # Size can only tell the labels apart, so it is judged among them.
    own, among = np.unique(numbers, return_inverse=True)
    allowed = {cues: fits[cues][1][:, own] - 1 / len(own) for cues in choices if size in (None, cues.size)}
    cues = simplest_good(allowed, among) if own[1:].size else min(allowed)
    scored = np.bincount(among).max() >= FEWEST_SCORED
    accuracies = {choice: class_mean_accuracy(found, numbers) if scored else None for choice, found in left_out.items()}

    step = Corrected(base=base.card.name, examples=len(labels), size=cues.size, cross_validated=accuracies[cues])
    description = f"{base.card.name}, corrected with {len(labels):,} examples."
    card = base.card.model_copy(
        update={
            "name": "corrected",
            "description": f"{description} {requirements(cues, 'z')}" if cues.size else description,
            "classes": classes,
            "corrections": (*base.card.corrections, step),
            "scores": {},
            "checksum": "",
        }
    )
    model = replace(base, card=card, corrections=(*base.corrections, fits[cues][0]))
    # That the model disagrees with a label is the reason for it: only other labels can cast doubt on it.
    shares = fits[cues][1]
    doubts = {at: classes[to] for at, to in doubted(left_out[cues], numbers).items() if shares[at, to] > 0.6}
    return TeachResult(model, cues, accuracies, doubts)


def _fit(
    base: Model, features: Features, labels: np.ndarray, classes: int, size: bool
) -> tuple[Correction, np.ndarray]:
    """Also the (n, classes) shares that each example would get had it been left out."""
    copies = features.embeddings.shape[1]
    embeddings, measures = (part.reshape(-1, part.shape[2]) for part in features)
    mean, spread = (base.novelty.mean, base.novelty.spread) if base.novelty else standardiser(embeddings)
    anchors = [earlier.examples[: len(earlier.example_measures)][:ANCHORS] for earlier in base.corrections]
    if base.novelty:
        drawn = balanced_draw(base.novelty.example_labels, ANCHORS)
        anchors.append(directions(base.novelty.example_embeddings()[drawn], mean, spread))
    # Half precision halves the model's folder, and is applied first so that saving changes no answer.
    examples = np.vstack([directions(embeddings, mean, spread), *anchors]).astype(np.float16).astype(np.float32)
    correction = Correction(
        mean, spread, examples, measures, measure_mix(measures, size, False), np.empty((0, classes))
    )
    ridge = np.where(np.arange(len(examples)) < len(measures), RIDGE * copies, ANCHOR_RIDGE)
    likeness = correction.likeness(examples, measures) + np.diag(ridge)
    coefficients, left_out = solve(likeness, np.eye(classes)[labels], copies)
    return replace(correction, coefficients=coefficients), left_out.astype(np.float32)
