"""Giving an auto-encoder classes: a linear SVM on its codes."""

from collections.abc import Sequence

import numpy as np

from pcstudio.datasets.objects import Objects
from pcstudio.evaluation.calibration import Sample
from pcstudio.evaluation.scoring import TestTransform, answer_objects
from pcstudio.evaluation.svm import fit_svm
from pcstudio.models.model import Answers, Model
from pcstudio.monitor import Monitor


def with_svm(
    model: Model, objects: Objects, indices: np.ndarray, classes: Sequence[str], monitor: Monitor
) -> tuple[Model, Sample]:
    """Also gives what the model makes of those objects, which would be costly to find out again."""
    card = model.card.model_copy(update={"classes": (), "up": None, "teaching": None})
    bare = Model(card, model.network)
    chunks: list[tuple[list[int], Answers]] = []
    # A model that reads a file's normals must also name a file that has none.
    for given in (True, False) if card.preparation.normals and objects.normals is not None else (True,):
        transform = TestTransform(card.training.rotation, file_normals=given)
        chunks += answer_objects(bare, objects, indices, transform, monitor, "Fitting the SVM")
    labels = objects.labels(classes)[[index for answered, _ in chunks for index in answered]]
    codes = np.concatenate([answers.embeddings for _, answers in chunks])
    head = fit_svm(codes, labels, len(classes))
    fitted = Model(card.model_copy(update={"classes": tuple(classes)}), model.network, head)
    return fitted, Sample(codes, head.scores(codes), labels)
