"""A network with its card: from clouds to classes and embeddings."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from pcstudio.errors import ModelError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.filling import filled
from pcstudio.geometry.measures import COUNT, measure
from pcstudio.geometry.prepare import PreparedCloud, prepare
from pcstudio.geometry.rotation import Up, stand_upright
from pcstudio.models import kernels
from pcstudio.models.card import ModelCard
from pcstudio.models.head import Head, LinearHead, TaughtHead
from pcstudio.models.network import Batch, Network
from pcstudio.models.novelty import LEAST_SURE, Novelty, softmax
from pcstudio.models.ops.neighbours import farthest_points
from pcstudio.models.parallel import parallel_map

TOP = 5
CLOUDS_A_ROUND = 512
# Apple's GPU backend is not thread-safe.
_ONE_GPU_CALLER = Lock()

CloudLike = Cloud | PreparedCloud | ArrayLike


@dataclass(frozen=True)
class Prediction:
    label: str
    """The best class, even when unsure."""
    confidence: float
    unsure: bool
    top: list[tuple[str, float]]
    """The five best classes with their probabilities, best first."""


class NetworkOutput(NamedTuple):
    """What the network itself says of n shapes."""

    logits: np.ndarray | None
    embeddings: np.ndarray
    ups: np.ndarray | None


class Answers(NamedTuple):
    probabilities: np.ndarray
    """(n, classes)."""
    embeddings: np.ndarray
    unsure: np.ndarray
    ups: np.ndarray | None
    """(n, 3): which way is up in each shape's own frame, from a network that predicts it."""


@dataclass(eq=False, repr=False)
class Model:
    card: ModelCard
    network: Network
    head: Head | None = None
    novelty: Novelty | None = None

    @property
    def classes(self) -> list[str]:
        return list(self.card.classes)

    @property
    def device(self) -> torch.device:
        return self.network.device

    def __repr__(self) -> str:
        return f"<Model {self.card.name!r}: {len(self.classes)} classes, on {self.device}>"

    def predict(self, clouds: Iterable[CloudLike], up: Up | None = None) -> list[Prediction]:
        """A prediction a cloud. A cloud is a `Cloud` or an (n, 3) array; `up` is "x", "y", "z" or a vector."""
        if not self.classes:
            raise ModelError(f"{self.card.name} was trained without labels: teach it classes, or use its embeddings")
        return self.predictions(self.answer(_listed(clouds), up))

    def embed(self, clouds: Iterable[CloudLike], up: Up | None = None) -> np.ndarray:
        """(n, d) float32."""
        return self.read(_listed(clouds), up).embeddings

    def prepare(self, cloud: CloudLike) -> PreparedCloud:
        return (
            cloud if isinstance(cloud, PreparedCloud) else prepare(cloud, self.card.preparation.points, farthest_points)
        )

    def assumed_up(self, up: Up | None) -> Up | None:
        """The card's axis where none is given. A model that was taught without one ignores any."""
        if self.card.teaching and not self.card.up:
            return None
        return self.card.up if up is None else up

    def answer(self, shapes: Sequence[CloudLike], up: Up | None = None) -> Answers:
        measures = np.zeros((len(shapes), COUNT), np.float32)
        if isinstance(self.head, TaughtHead) and self.head.mix.size:
            shapes = parallel_map(self.prepare, shapes)
            for row, shape in zip(measures, shapes, strict=True):
                row[:] = measure(shape, self.assumed_up(up))
        return self.conclude(self.read(shapes, up), measures)

    def conclude(self, reading: NetworkOutput, measures: np.ndarray) -> Answers:
        """All that follows the network. Only a taught head reads the measures."""
        _, embeddings, ups = reading
        if (scores := self.scores(reading, measures)) is None:
            return Answers(embeddings[:, :0], embeddings, np.ones(len(embeddings), bool), ups)
        if self.novelty:
            probabilities, unsure = self.novelty.judge(embeddings, scores)
        else:
            probabilities = softmax(scores)
            unsure = probabilities.max(1) < LEAST_SURE
        if isinstance(self.head, TaughtHead):
            unsure |= self.head.out_of_scale(measures)
        return Answers(probabilities, embeddings, unsure, ups)

    def scores(self, reading: NetworkOutput, measures: np.ndarray | None = None) -> np.ndarray | None:
        """(n, classes), uncalibrated."""
        if isinstance(self.head, LinearHead):
            return self.head.scores(reading.embeddings)
        if isinstance(self.head, TaughtHead):
            assert measures is not None
            return self.head.scores(reading.embeddings, measures)
        return reading.logits

    def predictions(self, answers: Answers) -> list[Prediction]:
        best = np.argsort(-answers.probabilities, axis=1, kind="stable")[:, :TOP]
        tops = [
            [(self.card.classes[c], float(row[c])) for c in order]
            for row, order in zip(answers.probabilities, best, strict=True)
        ]
        return [Prediction(*top[0], bool(unsure), top) for top, unsure in zip(tops, answers.unsure, strict=True)]

    def read(self, shapes: Sequence[CloudLike], up: Up | None = None) -> NetworkOutput:
        """Runs the network, a few clouds a core. No cloud's result depends on the others."""
        if not len(shapes):
            probe = PreparedCloud(np.random.default_rng(0).normal(size=(64, 3)), np.zeros(3), 1.0)
            return NetworkOutput(*(None if part is None else part[:0] for part in self.read([probe], up)))  # type: ignore[arg-type]
        self.network.eval()
        up = self.assumed_up(up)
        step = min(self.network.clouds_at_once, -(-len(shapes) // torch.get_num_threads()))
        readings: list[NetworkOutput] = []
        for start in range(0, len(shapes), CLOUDS_A_ROUND):
            stop = min(start + CLOUDS_A_ROUND, len(shapes))
            kernels.expect(stop - start)
            groups = [shapes[first : min(first + step, stop)] for first in range(start, stop, step)]
            readings += parallel_map(lambda group: self._read_group(group, up), groups)
        joined = (None if parts[0] is None else np.concatenate(parts) for parts in zip(*readings, strict=True))
        return NetworkOutput(*joined)  # type: ignore[arg-type]

    def batch(self, shapes: Sequence[PreparedCloud], up: Up | None = None) -> Batch:
        """On the CPU, where geometry is computed in float64, so that every device sees the same neighbours."""
        counts = [len(shape.points) for shape in shapes]
        points = np.zeros((len(shapes), max(counts), 3))
        for row, shape in zip(points, shapes, strict=True):
            row[: len(shape.points)] = shape.points if up is None else shape.points @ stand_upright(up).T
        told = up is not None and self.card.training.knows_up
        return Batch(torch.from_numpy(points), torch.tensor(counts), torch.full((len(shapes),), told))

    def _read_group(self, clouds: Sequence[CloudLike], up: Up | None) -> NetworkOutput:
        batch = self.batch(
            [filled(self.prepare(cloud), self.card.preparation.fill_to, farthest_points) for cloud in clouds], up
        )
        with _ONE_GPU_CALLER if self.device.type != "cpu" else nullcontext():
            logits, embeddings, ups = (None if part is None else part.cpu().numpy() for part in self.network(batch))
        assert embeddings is not None
        return NetworkOutput(logits, embeddings, ups if ups is None or up is None else ups @ stand_upright(up))


def _listed(clouds: Iterable[CloudLike]) -> list[CloudLike]:
    """One cloud on its own counts as a list of one."""
    single = isinstance(clouds, Cloud | PreparedCloud) or getattr(clouds, "ndim", None) == 2
    return [clouds] if single else list(clouds)  # type: ignore[list-item]
