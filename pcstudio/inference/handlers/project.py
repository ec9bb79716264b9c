"""Lays embeddings out for the map."""

import time
from typing import Any

import numpy as np

from pcstudio.embeddings import projection as project
from pcstudio.geometry.rotation import random_rotation
from pcstudio.inference.context import Context
from pcstudio.inference.source import Source

COPIES = 24
_REPORT_SECONDS = 0.3


def axes(context: Context, model: str, embeddings: np.ndarray, backdrop: bool) -> dict[str, Any]:
    """Principal axes of these embeddings and, with `backdrop`, of the examples that the model keeps of its classes."""
    loaded = context.model(model)
    examples, names = embeddings[:0], []
    if backdrop and loaded.novelty:
        examples = loaded.novelty.example_embeddings()
        names = [loaded.card.classes[number] for number in loaded.novelty.example_labels]
    return {"axes": project.principal_axes(np.vstack([embeddings, examples])), "examples": examples, "names": names}


def tsne(context: Context, points: np.ndarray) -> np.ndarray:
    due = 0.0

    def progress(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _REPORT_SECONDS
            context.report([done, total])

    return project.tsne(points, progress)


def turned(context: Context, model: str, source: Source) -> np.ndarray:
    """Embeddings of randomly rotated copies, with no word of which way is up."""
    loaded, rng = context.model(model), np.random.default_rng(0)
    shape, embeddings = context.shape(source, loaded), []
    for _ in range(COPIES // 2):
        context.report()
        embeddings.append(loaded.embed([shape.turned(random_rotation(rng)) for _ in range(2)]))
    return np.vstack(embeddings)
