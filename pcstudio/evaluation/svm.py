"""riae's classifier: a one-vs-rest linear SVM on standardised codes."""

import numpy as np

from pcstudio.models.head import LinearHead

STRENGTH = 0.01
ABSENT_SCORE = -1e4


def fit_svm(embeddings: np.ndarray, labels: np.ndarray, classes: int) -> LinearHead:
    """A class that has no objects can never win."""
    from sklearn.svm import LinearSVC

    mean, spread = embeddings.mean(0), embeddings.std(0) + 1e-6
    present = np.unique(labels)
    weight, bias = np.zeros((classes, embeddings.shape[1])), np.full(classes, ABSENT_SCORE)
    bias[present] = 0
    if len(present) > 1:
        svm = LinearSVC(C=STRENGTH, dual=True, tol=0.01, random_state=0).fit((embeddings - mean) / spread, labels)
        # For two classes scikit-learn fits one plane, which is positive on the second.
        signs = np.array([-1, 1]) if len(present) == 2 else np.ones(len(present))
        weight[present] = signs[:, None] * svm.coef_ / spread
        bias[present] = signs * svm.intercept_ - weight[present] @ mean
    return LinearHead(weight.astype(np.float32), bias.astype(np.float32))
