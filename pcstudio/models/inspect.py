"""Looking inside an answer."""

import numpy as np
import torch

from pcstudio.errors import ModelError
from pcstudio.geometry.prepare import FEWEST_POINTS, PreparedCloud
from pcstudio.geometry.rotation import Up
from pcstudio.models.model import Model
from pcstudio.models.network import AutoEncoder
from pcstudio.models.orientation import OrientedCloud

PATCHES = 32
PATCH_SHARE = 0.1


def _autoencoder(model: Model) -> AutoEncoder:
    if not isinstance(model.network, AutoEncoder):
        raise ModelError(f"{model.card.name} is no auto-encoder, so it cannot rebuild an object")
    return model.network.eval()


@torch.no_grad()
def rebuild(model: Model, shape: PreparedCloud) -> tuple[np.ndarray, np.ndarray]:
    """The rebuilt cloud, in the frame of `geometry.align.align`, and the three generated views, from 0 to 1."""
    cloud, views = _autoencoder(model).reconstruct(torch.from_numpy(model.embed([shape])).to(model.device))
    return cloud[0].cpu().numpy(), views[0].cpu().numpy()


@torch.no_grad()
def feature_neighbours(model: Model, shape: PreparedCloud, point: int) -> tuple[np.ndarray, np.ndarray]:
    """Indices of a point's neighbours in space and in an auto-encoder's feature space, nearest first."""
    in_space, in_features = _autoencoder(model).neighbours(model.batch([OrientedCloud(shape, None)]))
    return in_space[0, point].cpu().numpy(), in_features[0, point].cpu().numpy()


def point_importance(model: Model, shape: PreparedCloud, up: Up | None = None) -> np.ndarray:
    """From 0 to 1 a point: how far the log odds of the answer fall when the patch around it is hidden."""
    points = shape.points
    # Farthest-point order spreads the first points evenly.
    distances = np.square(points[:PATCHES, None] - points).sum(-1)
    hidden = min(int(PATCH_SHARE * len(points)), len(points) - FEWEST_POINTS // 2)
    order = distances.argsort(1)
    without = [shape.take(np.sort(kept)) for kept in order[:, hidden:]]
    probabilities = model.answer([shape, *without], up).probabilities.astype(float) + 1e-30
    if probabilities.shape[1] < 2:
        raise ModelError(f"{model.card.name} has no classes to decide between")
    best = probabilities[0].argmax()
    odds = np.log(probabilities[:, best] / np.delete(probabilities, best, 1).sum(1))
    reach = np.take_along_axis(distances, order[:, hidden, None], 1)
    weights = np.exp(-2 * distances / reach) + 1e-12
    importance = (odds[0] - odds[1:]) @ weights / weights.sum(0)
    importance = np.maximum(importance - np.quantile(importance, 0.25), 0)
    return importance / max(importance.max(), 1e-9)
