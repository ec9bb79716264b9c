"""Fitting a taught head, with the scores that each example would get had it been left out."""

from dataclasses import replace

import numpy as np
import torch

from pcstudio.evaluation.calibration import standardiser
from pcstudio.geometry.measures import ANY_POSE, COUNT, RADIUS, UPRIGHT
from pcstudio.models.head import TaughtHead, directions

RIDGE = 0.05
LEAST_SPREAD = 0.1
"""In log units: lengths that differ by a few percent tell nothing apart."""


def fit_head(
    embeddings: np.ndarray, measures: np.ndarray, labels: np.ndarray, classes: int, size: bool, up: bool
) -> tuple[TaughtHead, np.ndarray]:
    """From (n, copies, ...) features, the original first. Also the (n, classes) left-out scores of the originals."""
    count, copies = embeddings.shape[:2]
    embeddings, measures = embeddings.reshape(count * copies, -1), measures.reshape(count * copies, COUNT)
    mean, spread = standardiser(embeddings)
    exact = directions(embeddings, mean, spread)
    # Half precision halves the model's folder, and is applied first so that saving changes no answer.
    examples = exact.astype(np.float16).astype(np.float32)
    head = TaughtHead(mean, spread, examples, measures, measure_mix(measures, size, up), np.empty((0, classes)))

    # A class with many examples holds each of them more loosely, so that it does not crowd out the rare ones.
    sizes = np.bincount(labels, minlength=classes)
    ridge = np.repeat(RIDGE * copies * sizes[labels] / sizes.mean(), copies)
    likeness = head.likeness(exact, measures) + np.diag(ridge)
    coefficients, left_out = solve(likeness, targets(labels, classes), copies)
    return replace(head, coefficients=coefficients), left_out


def solve(likeness: np.ndarray, wanted: np.ndarray, copies: int) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and the examples' left-out scores. Rows past the examples and their copies are held to 0."""
    count, own = len(wanted), len(wanted) * copies
    # NumPy's solver spins, and takes ten times as long, while the window keeps a core busy.
    matrix = torch.from_numpy(likeness).double()
    inverse = torch.linalg.solve(matrix, torch.eye(len(matrix), own, dtype=matrix.dtype)).numpy()
    coefficients = inverse @ np.repeat(wanted, copies, axis=0)
    # An example leaves together with its copies (Rasmussen and Williams 2006, section 5.4.2, for blocks).
    blocks = inverse[:own].reshape(count, copies, count, copies)[np.arange(count), :, np.arange(count)]
    left_out = wanted - np.linalg.solve(blocks, coefficients[:own].reshape(count, copies, -1))[:, 0]
    return coefficients.astype(np.float32), left_out


def targets(labels: np.ndarray, classes: int) -> np.ndarray:
    """One-hot rows, centred."""
    return np.eye(classes)[labels] - 1 / classes


def measure_mix(measures: np.ndarray, size: bool, up: bool) -> np.ndarray:
    """(COUNT, k): picks the lengths that count, and scales them by their spread over these examples."""
    columns = np.arange(COUNT)
    mix = np.eye(COUNT)[:, [*(columns[ANY_POSE] if size else ()), *(columns[UPRIGHT] if up else ())]]
    mix[RADIUS] = size
    spread = np.hypot((measures @ mix).std(0), LEAST_SPREAD)
    return (mix / spread / np.sqrt(max(mix.shape[1], 1))).astype(np.float32)
