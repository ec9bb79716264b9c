"""A network with its card: from clouds to classes and embeddings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from pcstudio.errors import ModelError, UsageError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.filling import filled
from pcstudio.geometry.measures import COUNT, RADIUS, measure
from pcstudio.geometry.normals import with_file_normals
from pcstudio.geometry.prepare import PreparedCloud, prepare
from pcstudio.geometry.rotation import Up, stand_upright, up_vector
from pcstudio.models import kernels
from pcstudio.models.answers import Answers, Prediction
from pcstudio.models.batching import in_rounds, joined, run_network
from pcstudio.models.card import ModelCard
from pcstudio.models.correction import Correction, blend
from pcstudio.models.head import Head, TaughtHead
from pcstudio.models.network import Batch, Network, NetworkOutput
from pcstudio.models.novelty import LEAST_SURE, Novelty, softmax
from pcstudio.models.ops.neighbours import farthest_points
from pcstudio.models.orientation import OrientedCloud, assumed_up, orient
from pcstudio.models.parallel import parallel_map
from pcstudio.models.true_size.inputs import place_row, radius_in_metres

RULED_OUT = 0.1
"""An object is unsure if the classes that are switched on had no more of its probability than this."""
_NO_CHANCE = np.float32(-1e4)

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
    corrections: tuple[Correction, ...] = ()
    """One for each that its card lists."""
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

    def without(self, classes: str | Iterable[str]) -> "Model":
        """The same model, which never answers these classes: for those that cannot occur."""
        names = {classes} if isinstance(classes, str) else set(classes)
        if unknown := names - set(self.classes):
            raise UsageError(f"{self.card.name} has no class {min(unknown)!r}; it has {', '.join(self.classes)}")
        off = tuple(name for name in self.classes if name in names or name in self.card.switched_off)
        if names and len(off) == len(self.classes):
            raise UsageError(f"every class of {self.card.name} would be switched off; leave at least one")
        return replace(self, card=self.card.model_copy(update={"switched_off": off})) if names else self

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
        if self.card.taught_size or (self.card.teaching and self.card.up):
            clouds = oriented = self._oriented(clouds, up)
            for row, one in zip(measures, oriented, strict=True):
                row[:] = measure(one.cloud, one.up)
                if self.card.teaching and not self.card.teaching.in_metres:
                    row[RADIUS] -= np.log(one.cloud.metres_per_file_unit)
        return self.answer_from(self._forward(clouds, up), measures)

    def answer_from(self, output: NetworkOutput[np.ndarray], measures: np.ndarray) -> Answers:
        """The part of `answer` that follows the network. Only what was taught reads the measures."""
        scores, embeddings, ups = output
        if self.head:
            scores = self.head.scores(embeddings, measures)
        if scores is None:
            return Answers((), embeddings[:, :0], embeddings[:, :0], np.ones(len(embeddings), bool), embeddings, ups)
        if self.card.switched_off:
            scores, ruled_out = self._restricted(scores)
        if self.novelty:
            probabilities, unsure = self.novelty.judge(embeddings, scores)
        else:
            probabilities = softmax(scores)
            unsure = probabilities.max(1) < LEAST_SURE
        if isinstance(self.head, TaughtHead):
            unsure |= self.head.out_of_scale(measures)
        if self.card.switched_off:
            unsure |= ruled_out
        answers = Answers(self.card.classes, scores, probabilities, unsure, embeddings, ups)
        return self.corrected(answers, measures, self.corrections)

    def corrected(self, answers: Answers, measures: np.ndarray, corrections: Sequence[Correction]) -> Answers:
        """The last part of `answer`: applies those of its corrections that these answers still lack."""
        for correction in corrections:
            answers = blend(answers, correction.scores(answers.embeddings, measures))
            if (off := np.isin(self.classes[: correction.outputs], self.card.switched_off)).any():
                left = answers.probabilities @ ~off
                probabilities = answers.probabilities * ~off / left[:, None]
                scores, unsure = np.where(off, _NO_CHANCE, answers.scores), answers.unsure | (left < RULED_OUT)
                answers = answers._replace(scores=scores, probabilities=probabilities, unsure=unsure)
        return answers._replace(classes=self.card.classes, possible=len(self.classes) - len(self.card.switched_off))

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
        return self.orient_each([self.prepare(cloud)], [up])[0]

    def orient_each(self, clouds: Sequence[PreparedCloud], ups: Sequence[Up | None]) -> list[OrientedCloud]:
        """`orient` for many clouds, each with its own given direction or None, in a few passes of a network."""
        predictor = self.up_predictor or (lambda: self)
        return orient(self.card, clouds, ups, self.answer, lambda some: predictor().answer(some))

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

    def _restricted(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With no chance for a class that is switched off; and which objects had hardly any other."""
        off = np.isin(self.classes[: scores.shape[1]], self.card.switched_off)
        left = softmax(scores / (self.novelty.temperature if self.novelty else 1)) @ ~off
        return np.where(off, _NO_CHANCE, scores), left < RULED_OUT

    def _oriented(self, clouds: Sequence[CloudLike], up: Up | None) -> list[OrientedCloud]:
        raw: list[Any] = [cloud for cloud in clouds if not isinstance(cloud, PreparedCloud | OrientedCloud)]
        found = iter(self.orient_each(parallel_map(self.prepare, raw), [up] * len(raw)))
        assumed = assumed_up(self.card, up)
        lying = (OrientedCloud(cloud, assumed) if isinstance(cloud, PreparedCloud) else cloud for cloud in clouds)
        return [cloud if isinstance(cloud, OrientedCloud) else next(found) for cloud in lying]

    def _forward(self, clouds: Sequence[CloudLike], up: Up | None) -> NetworkOutput[np.ndarray]:
        if up is not None:
            up_vector(up)  # Refused even by a model that would ignore it.
        if not len(clouds):
            probe = PreparedCloud(np.random.default_rng(0).normal(size=(64, 3)), np.zeros(3), 1.0)
            return NetworkOutput._make(None if part is None else part[:0] for part in self._forward([probe], up))
        if self.network.training:
            self.network.eval()
        kernels.expect(len(clouds))
        return joined(list(in_rounds(self.network, clouds, lambda some: self._forward_round(some, up))))

    def _forward_round(self, clouds: Sequence[CloudLike], up: Up | None) -> NetworkOutput[np.ndarray]:
        oriented = self._oriented(clouds, up)
        output = run_network(self.network, oriented, self._filled_batch)
        for predicted, one in zip(() if output.ups is None else output.ups, oriented, strict=False):
            if one.up is not None:
                predicted[:] = predicted @ stand_upright(one.up)
        return output

    def _filled_batch(self, clouds: Sequence[OrientedCloud]) -> Batch:
        count = self.card.preparation.fill_to
        return self.batch([replace(one, cloud=filled(one.cloud, count, farthest_points)) for one in clouds])


def _listed(clouds: Iterable[CloudLike]) -> Sequence[CloudLike]:
    """One cloud on its own counts as a list of one."""
    single = isinstance(clouds, Cloud | PreparedCloud | OrientedCloud) or getattr(clouds, "ndim", None) == 2
    return [clouds] if single else list(clouds)  # type: ignore[list-item]
