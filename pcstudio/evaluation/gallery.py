"""Choosing the misclassified objects that a report shows, and drawing them."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from pcstudio.datasets.objects import Objects
from pcstudio.evaluation.results import Mistake, ProtocolScores
from pcstudio.geometry.thumbnail import thumbnail

MOST_MISTAKES = 24
PIXELS = 180


def shown_mistakes(objects: Objects, classes: Sequence[str], outcome: ProtocolScores) -> tuple[Mistake, ...]:
    """The surest mistake of each pair of classes, commonest pair first; then the next surest of each, and so on."""
    labels, cells = objects.labels(classes), dict[tuple[int, int], list[int]]()
    for index in np.argsort(outcome.confidences, kind="stable")[::-1].tolist():
        if labels[index] != outcome.predictions[index]:
            cells.setdefault((labels[index], outcome.predictions[index]), []).append(index)
    ranked = sorted((turn, -len(cell), index) for cell in cells.values() for turn, index in enumerate(cell))
    return tuple(
        Mistake(
            key=objects.items[index].key,
            label=classes[labels[index]],
            answer=classes[outcome.predictions[index]],
            confidence=outcome.confidences[index],
            picture=_png(objects.cloud(index)),
        )
        for *_, index in ranked[:MOST_MISTAKES]
    )


def _png(points: np.ndarray) -> str:
    Image.fromarray(thumbnail(points, PIXELS)).save(buffer := io.BytesIO(), "PNG")
    return base64.b64encode(buffer.getvalue()).decode()
