"""A network with its card: from clouds to classes and embeddings."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from pcstudio.errors import ModelError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.filling import filled
from pcstudio.geometry.measures import COUNT, RADIUS, measure
from pcstudio.geometry.normals import with_file_normals
from pcstudio.geometry.prepare import PreparedCloud, prepare
from pcstudio.geometry.rotation import Up, stand_upright, up_vector
from pcstudio.models import kernels
from pcstudio.models.answers import Answers, Prediction
from pcstudio.models.card import ModelCard
from pcstudio.models.head import Head, TaughtHead
from pcstudio.models.network import Batch, Network, NetworkOutput
from pcstudio.models.novelty import LEAST_SURE, Novelty, softmax
from pcstudio.models.ops.neighbours import farthest_points
from pcstudio.models.orientation import OrientedCloud, assumed_up, orient
from pcstudio.models.parallel import parallel_map
from pcstudio.models.true_size.inputs import place_row, radius_in_metres

CLOUDS_A_ROUND = 512
# Apple's GPU backend is not thread-safe.
_ONE_GPU_CALLER = Lock()

CloudLike = Cloud | PreparedCloud | OrientedCloud | ArrayLike


@dataclass(eq=False, repr=False)
class Model:
    """A classifier, as `load_model`, `teach` and `train` give it.

    Each of `clouds` is a `Cloud` or an (n, 3) array; `up` is an axis such as "z" or "-y", or a vector.
    """

    card: ModelCard
    network: Network
    head: Head | None = None
    novelty: Novelty | None = None
    seen: np.ndarray | None = None
    """Signatures of the objects that it, or a model that it was built on, learned from; None if not recorded."""
    up_predictor: "Callable[[], Model] | None" = None
    """Loads the model that stands clouds up for this one."""
    source: str | None = field(default=None, init=False)
    """The name or folder that it was loaded from."""

    @property
    def classes(self) -> list[str]:
        """The class names."""
        return list(self.card.classes)

    @property
    def device(self) -> torch.device:
        """Where its layers run."""
        return self.network.device

    def __repr__(self) -> str:
        return f"<Model {self.card.name!r}: {len(self.classes)} classes, on {self.device}>"

    def predict(self, clouds: Iterable[CloudLike], up: Up | None = None) -> list[Prediction]:
        """A prediction a cloud."""
        self.require_classes()
        return self.answer(clouds, up).predictions()

    def embed(self, clouds: Iterable[CloudLike], up: Up | None = None) -> np.ndarray:
        """(n, d) float32."""
        return self._forward(_listed(clouds), up).embeddings

    def answer(self, clouds: Iterable[CloudLike], up: Up | None = None) -> Answers:
        """Probabilities, embeddings and up directions from one pass. No cloud's answer depends on the others."""
        clouds = _listed(clouds)
        measures = np.zeros((len(clouds), COUNT), np.float32)
        if self.card.teaching and (self.card.teaching.size or self.card.up):
            clouds = oriented = parallel_map(lambda cloud: self._oriented(cloud, up), clouds)
            for row, one in zip(measures, oriented, strict=True):
                row[:] = measure(one.cloud, one.up)
                if not self.card.teaching.in_metres:
                    row[RADIUS] -= np.log(one.cloud.metres_per_file_unit)
        return self.answer_from(self._forward(clouds, up), measures)

    def answer_from(self, output: NetworkOutput[np.ndarray], measures: np.ndarray) -> Answers:
        """The part of `answer` that follows the network. Only a taught head reads the measures."""
        scores, embeddings, ups = output
        if self.head:
            scores = self.head.scores(embeddings, measures)
        if scores is None:
            return Answers((), embeddings[:, :0], embeddings[:, :0], np.ones(len(embeddings), bool), embeddings, ups)
        if self.novelty:
            probabilities, unsure = self.novelty.judge(embeddings, scores)
        else:
            probabilities = softmax(scores)
            unsure = probabilities.max(1) < LEAST_SURE
        if isinstance(self.head, TaughtHead):
            unsure |= self.head.out_of_scale(measures)
        return Answers(self.card.classes, scores, probabilities, unsure, embeddings, ups)

    def require_classes(self) -> None:
        """Raises ModelError for an auto-encoder that has none."""
        if not self.classes:
            raise ModelError(f"{self.card.name} was trained without labels: teach it classes, or use its embeddings")

    def prepare(self, cloud: Cloud | PreparedCloud | ArrayLike) -> PreparedCloud:
        """The points that the network reads. The model takes a prepared cloud as it lies, and never stands it up."""
        if isinstance(cloud, PreparedCloud):
            return cloud
        shape = prepare(cloud, self.card.preparation.points, farthest_points)
        return with_file_normals(shape, cloud) if self.card.preparation.normals and isinstance(cloud, Cloud) else shape

    def orient(self, cloud: Cloud | PreparedCloud | ArrayLike, up: Up | None = None) -> OrientedCloud:
        """Prepares the cloud and settles which way is up in it, as `predict` does."""
        predictor = self.up_predictor or (lambda: self)
        return orient(self.card, self.prepare(cloud), up, self.answer, lambda clouds: predictor().answer(clouds))

    def batch(self, clouds: Sequence[OrientedCloud]) -> Batch:
        """On the CPU, where geometry is computed in float64, so that every device sees the same neighbours."""
        counts = [len(one.cloud.points) for one in clouds]
        points, normals = np.zeros((2, len(clouds), max(counts), 3))
        for row, (count, one) in enumerate(zip(counts, clouds, strict=True)):
            shape = one.cloud if one.up is None else one.cloud.turned(stand_upright(one.up))
            points[row, :count] = shape.points
            if shape.normals is not None:
                normals[row, :count] = shape.normals
        upright = [one.up is not None and self.card.training.knows_up for one in clouds]
        batch = Batch(torch.from_numpy(points), torch.tensor(counts), torch.tensor(upright))
        if self.card.preparation.normals:
            batch = batch._replace(normals=torch.from_numpy(normals))
        if not self.card.traits.true_size:
            return batch
        radii, places = (
            np.array([tell(one.cloud, self.card.architecture) for one in clouds])
            for tell in (radius_in_metres, place_row)
        )
        return batch._replace(radii=torch.from_numpy(radii), places=torch.from_numpy(places))

    def _oriented(self, cloud: CloudLike, up: Up | None) -> OrientedCloud:
        if isinstance(cloud, PreparedCloud):
            return OrientedCloud(cloud, assumed_up(self.card, up))
        return cloud if isinstance(cloud, OrientedCloud) else self.orient(cloud, up)

    def _forward(self, clouds: Sequence[CloudLike], up: Up | None) -> NetworkOutput[np.ndarray]:
        """Runs the network, a few clouds a core."""
        if up is not None:
            up_vector(up)  # Refused even by a model that would ignore it.
        if not len(clouds):
            probe = PreparedCloud(np.random.default_rng(0).normal(size=(64, 3)), np.zeros(3), 1.0)
            return _combined(lambda parts: parts[0][:0], [self._forward([probe], up)])
        self.network.eval()
        step = min(self.network.clouds_at_once, -(-len(clouds) // torch.get_num_threads()))
        outputs: list[NetworkOutput[np.ndarray]] = []
        for start in range(0, len(clouds), CLOUDS_A_ROUND):
            stop = min(start + CLOUDS_A_ROUND, len(clouds))
            kernels.expect(stop - start)
            groups = [clouds[first : min(first + step, stop)] for first in range(start, stop, step)]
            outputs += parallel_map(lambda group: self._forward_group([self._oriented(c, up) for c in group]), groups)
        return _combined(np.concatenate, outputs)

    def _forward_group(self, clouds: Sequence[OrientedCloud]) -> NetworkOutput[np.ndarray]:
        count = self.card.preparation.fill_to
        batch = self.batch([replace(one, cloud=filled(one.cloud, count, farthest_points)) for one in clouds])
        with _ONE_GPU_CALLER if self.device.type != "cpu" else nullcontext():
            output = _combined(lambda parts: parts[0].cpu().numpy(), [self.network(batch)])
        for predicted, one in zip(() if output.ups is None else output.ups, clouds, strict=False):
            if one.up is not None:
                predicted[:] = predicted @ stand_upright(one.up)
        return output


def _combined(combine: Callable[[Any], np.ndarray], outputs: Sequence[NetworkOutput[Any]]) -> NetworkOutput[np.ndarray]:
    """Field by field."""
    return NetworkOutput._make(None if parts[0] is None else combine(parts) for parts in zip(*outputs, strict=True))


def _listed(clouds: Iterable[CloudLike]) -> Sequence[CloudLike]:
    """One cloud on its own counts as a list of one."""
    single = isinstance(clouds, Cloud | PreparedCloud | OrientedCloud) or getattr(clouds, "ndim", None) == 2
    return [clouds] if single else list(clouds)  # type: ignore[list-item]
