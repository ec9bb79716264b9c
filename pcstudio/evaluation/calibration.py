"""Fitting a model's temperature and its "unsure" threshold on objects that it did not learn from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.superquadrics import random_solid
from pcstudio.models.model import Model
from pcstudio.models.novelty import LEAST_SURE, STEPS_A_SPREAD, TINY, Novelty, softmax

MOST_KNOWN = 2400
MOST_HELD_OUT = 2400
MOST_OUTLIERS = 240
FEWEST_OUTLIERS = 24
FEWEST_HELD_OUT = 30
BACKDROP_OBJECTS = 800
UNSURE_SHARES = (0.02, 0.1)
"""As many held-out objects are unsure as are wrong, within these bounds."""


class Sample(NamedTuple):
    """What a model makes of some labelled objects."""

    embeddings: np.ndarray
    scores: np.ndarray
    labels: np.ndarray


def calibrate(model: Model, known: Sample, held_out: Sample) -> Model:
    """The model with its `Novelty`. `known` are objects that it learned from."""
    rng = np.random.default_rng(0)
    count = min(MOST_OUTLIERS, len(known.labels) // 5)
    outliers = (
        model.embed([model.prepare(random_solid(rng)) for _ in range(count)]) if count >= FEWEST_OUTLIERS else None
    )
    novelty = describe_known(known.embeddings, known.labels, outliers)
    sample = held_out if len(held_out.labels) else known
    novelty = replace(novelty, temperature=fit_temperature(sample.scores, sample.labels))

    def judged(sample: Sample) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        probabilities = softmax(sample.scores / novelty.temperature)
        confidence = probabilities.max(1)
        return (
            novelty.outlier_scores(sample.embeddings, confidence),
            confidence,
            probabilities.argmax(1) != sample.labels,
        )

    if len(held_out.labels) < FEWEST_HELD_OUT:
        held_out = Sample(*map(np.concatenate, zip(known, held_out, strict=True)))
    return replace(model, novelty=with_threshold(novelty, *judged(held_out)))


def read_sample(model: Model, shapes: Sequence[PreparedCloud | np.ndarray], labels: ArrayLike, most: int) -> Sample:
    """Of upright objects. A long list is read in part, evenly over the classes."""
    labels = np.asarray(labels, np.int64)
    drawn = balanced_draw(labels, most)
    answers = model.answer([model.prepare(shapes[index]) for index in drawn], "z" if model.card.up else None)
    return Sample(answers.embeddings, answers.scores, labels[drawn])


def balanced_draw(labels: np.ndarray, most: int) -> np.ndarray:
    """Indices of a seeded draw that takes from each class in turn."""
    order = np.random.default_rng(0).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    turn = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return order[np.argsort(turn, kind="stable")[:most]]


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The likeliest temperature, under a doubt that keeps a few right answers from earning certainty (Platt 1999)."""
    margins = (scores - scores.max(1, keepdims=True)).astype(np.float64)
    right = margins[np.arange(len(labels)), labels]
    # A class that had nothing to learn from has a hopeless score, which says nothing about the temperature.
    margins, right = margins[right > -1e3], right[right > -1e3]
    if not len(right) or margins.shape[1] < 2:
        return np.ones(1, np.float32)
    doubt = 1 / (len(right) + 2)
    target = ((1 - doubt) * right + doubt * np.sort(margins, 1)[:, -2].clip(-1e3)).mean()
    low, high = -7.0, 7.0
    for _ in range(20):
        middle = (low + high) / 2
        expected = (softmax(margins / np.exp(middle)) * margins).sum(1).mean()
        low, high = (middle, high) if expected > target else (low, middle)
    return np.array([np.exp(middle)], np.float32)


def standardiser(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and spread. A channel that these objects happen to leave still must not swamp the others."""
    spread = embeddings.std(0)
    return embeddings.mean(0), np.hypot(spread, 0.1 * np.median(spread) + 1e-4)


def describe_known(embeddings: np.ndarray, labels: np.ndarray, outliers: np.ndarray | None = None) -> Novelty:
    """Where the known objects lie. Nothing is unsure until `with_threshold`."""
    mean, spread = standardiser(embeddings)
    z = (embeddings - mean) / spread
    drawn = balanced_draw(labels, BACKDROP_OBJECTS)
    return Novelty(
        temperature=np.ones(1, np.float32),
        mean=mean,
        spread=spread,
        centres=np.stack([z[labels == label].mean(0) for label in np.unique(labels)]),
        outlier_direction=np.zeros_like(mean) if outliers is None else _direction(z, (outliers - mean) / spread),
        weights=np.zeros(4, np.float32),
        threshold=np.ones(1, np.float32),
        examples=(z[drawn] * STEPS_A_SPREAD).round().clip(-127, 127).astype(np.int8),
        example_labels=labels[drawn].astype(np.int32),
    )


def with_threshold(novelty: Novelty, outlier_scores: np.ndarray, confidence: np.ndarray, wrong: np.ndarray) -> Novelty:
    """Each score counts by its spread over held-out objects, and a set share of those objects lies past their sum."""
    weights = 1 / np.hypot(outlier_scores.std(0), (0.03, 0.1, 0.3, 0.03))
    strangeness = outlier_scores @ weights
    doubtful = confidence < LEAST_SURE
    allowed = float(np.clip(wrong.mean(), *UNSURE_SHARES))
    # Answers that their scores alone make unsure use up part of the share.
    share = max(allowed - doubtful.mean(), allowed / 2)
    rest = np.sort(strangeness if doubtful.all() else strangeness[~doubtful])[::-1]
    # The fewer the objects, the further a new one can lie past them all.
    threshold = rest[min(int(share * len(outlier_scores)), len(rest) - 1)] + 4 / np.sqrt(len(outlier_scores))
    return replace(novelty, weights=weights.astype(np.float32), threshold=np.array([threshold], np.float32))


def _direction(known: np.ndarray, outliers: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    both = np.vstack([known, outliers])
    both /= np.linalg.norm(both, axis=1, keepdims=True) + TINY
    regression = LogisticRegression(alpha=1 / 0.3, class_weight="balanced")
    plane = regression.fit(both, np.arange(len(both)) >= len(known)).coef_[0]
    return (plane / (np.linalg.norm(plane) + TINY)).astype(np.float32)
