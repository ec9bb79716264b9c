"""Groups of alike objects, as a first guess at the user's classes."""

import numpy as np

from pcstudio.embeddings.projection import principal_axes

MOST_GROUPS = 6
FEWEST_OBJECTS = 8
MOST_CLUSTERED = 1000
DIMENSIONS = 10


def find_groups(embeddings: np.ndarray) -> list[np.ndarray]:
    """Indices for each group, the largest group and its most typical object first."""
    from scipy.cluster.hierarchy import fcluster, ward
    from sklearn.metrics import silhouette_score

    if len(embeddings) < FEWEST_OBJECTS:
        return []
    drawn = np.random.default_rng(0).permutation(len(embeddings))[:MOST_CLUSTERED]
    mean, spread, axes = principal_axes(embeddings[drawn])
    points = (embeddings - mean) @ (axes[:, :DIMENSIONS] / spread[:, None])
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    tree = ward(points[drawn])
    cuts = [fcluster(tree, count, "maxclust") for count in range(2, min(MOST_GROUPS, len(drawn) // 3) + 1)]
    if not (cuts := [cut for cut in cuts if cut.max() > 1]):
        return []
    # Giving two groups one name is easy and splitting one is not, so the finest cut that is nearly the best wins.
    scores = np.array([silhouette_score(points[drawn], cut) for cut in cuts])
    cut = cuts[np.flatnonzero(scores >= scores.max() - 0.05)[-1]]
    centres = np.stack([points[drawn][cut == number].mean(0) for number in np.unique(cut)])
    distances = np.square(centres).sum(1) - 2 * points @ centres.T
    order = distances.min(1).argsort()
    groups = [order[distances.argmin(1)[order] == number] for number in range(len(centres))]
    return sorted((group for group in groups if len(group) > 1), key=len, reverse=True)
