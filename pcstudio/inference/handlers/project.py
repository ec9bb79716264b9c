"""Lays embeddings out for the map."""

import numpy as np

from pcstudio.embeddings import projection as project
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context


@requests.FindAxes.handler
def _find_axes(request: requests.FindAxes, context: Context) -> replies.Axes:
    model, examples, names = context.model(request.model), request.embeddings[:0], []
    if request.backdrop and model.novelty:
        examples = model.novelty.example_embeddings()
        names = [model.card.classes[number] for number in model.novelty.example_labels]
    return replies.Axes(*project.principal_axes(np.vstack([request.embeddings, examples])), examples, names)


@requests.RunTsne.handler
def _tsne(request: requests.RunTsne, context: Context) -> np.ndarray:
    return project.tsne(request.points, context.monitor)
