"""Other ways to fit riae's SVM, cross-validated on the training split: python scripts/measure_probe.py MODELNET40 N

N objects of each class are read. Their features are kept in the cache folder.
"""

import sys

import numpy as np
import torch
from sklearn.model_selection import StratifiedGroupKFold

from pcstudio.datasets.duplicates import alike_groups
from pcstudio.datasets.layouts import list_dataset, locate
from pcstudio.datasets.objects import Objects, load_objects
from pcstudio.datasets.subset import subset
from pcstudio.evaluation.svm import fit_svm
from pcstudio.models import kernels
from pcstudio.models.folder import load_model
from pcstudio.models.model import Model
from pcstudio.models.orientation import OrientedCloud
from pcstudio.settings.paths import cache_folder

RESAMPLINGS = 2
DRAWN = 1400
CODE = 1024


@torch.no_grad()
def features(model: Model, cloud: np.ndarray) -> np.ndarray:
    """The code, then the max and the mean over points of the local and the non-local features."""
    batch = model.batch([OrientedCloud(model.prepare(cloud), None)])
    parts, code = model.network.encode(model.network.features_on_device(batch))
    return torch.cat([code, *(pooled for part in parts for pooled in (part.amax(1), part.mean(1)))], 1)[0].numpy()


def sampling(model: Model, objects: Objects, number: int) -> np.ndarray:
    """Of every object: as evaluation reads it if `number` is 0, else spread anew over a random part of its points."""
    path = cache_folder() / f"probe-{model.card.checksum}-{objects.digest()[:12]}-{number}.npy"
    if not path.exists():
        rng = np.random.default_rng(number)
        clouds = (
            rng.permutation(objects.points[index, :count])[:DRAWN] if number else objects.cloud(index)
            for index, count in enumerate(objects.counts)
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.stack([features(model, cloud) for cloud in clouds]))
    return np.load(path)


def main(dataset: str, per_class: str) -> None:
    kernels.require()
    model = load_model("riae", "cpu")
    objects = load_objects(subset(list_dataset(locate(dataset)), (), int(per_class)), ("train",), width=2048)
    labels = objects.labels(model.classes)
    every = np.stack([sampling(model, objects, number) for number in range(1 + RESAMPLINGS)])
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    splits, first = list(folds.split(labels, labels, alike_groups(objects.signatures, labels))), None
    for title, tried in {
        "the code": every[:1, :, :CODE],
        "with resamplings": every[:, :, :CODE],
        "with earlier layers": every[:1],
        "with both": every,
    }.items():
        right = np.zeros(len(labels))
        for fitted, held in splits:
            head = fit_svm(np.concatenate(tried[:, fitted]), np.tile(labels[fitted], len(tried)), len(model.classes))
            right[held] = head.scores(tried[0, held]).argmax(1) == labels[held]
        first = right if first is None else first
        gain, error = 100 * (right - first).mean(), 100 * (right - first).std() / np.sqrt(len(right))
        print(f"{title}: {100 * right.mean():.1f}% of {len(right)}, {gain:+.1f} ± {error:.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
