"""A training job made concrete: its data, its recipe, its network, and the model that they give."""

import numpy as np
import torch
from torch import Tensor

from pcstudio.datasets.layouts import list_for
from pcstudio.datasets.splits import hold_out, load_training_data
from pcstudio.errors import PcstudioError, UsageError
from pcstudio.evaluation.calibration import balanced_draw
from pcstudio.evaluation.probe import with_svm
from pcstudio.evaluation.results import ProtocolScores
from pcstudio.evaluation.scoring import TestTransform, classify_objects, outcome_of
from pcstudio.models import kernels
from pcstudio.models.card import ModelCard, Preparation, Provenance
from pcstudio.models.folder import load_model
from pcstudio.models.model import Model
from pcstudio.models.network import Network, build_network
from pcstudio.models.ops.neighbours import farthest_points
from pcstudio.monitor import Monitor
from pcstudio.settings.base import legible
from pcstudio.settings.recipe import Changes
from pcstudio.training.distillation import load_teacher
from pcstudio.training.distributed import ProcessGroup
from pcstudio.training.job import TrainingJob
from pcstudio.training.trainer import Trainer, TrainingSet

PROBE_OBJECTS = 2000


class TrainingSetup:
    """Reads the data set, resolves the recipe, and holds validation objects out."""

    def __init__(
        self, job: TrainingJob, name: str, group: ProcessGroup, monitor: Monitor, begun: Changes | None = None
    ) -> None:
        """`begun` holds the settings of a run that carries on, whatever the named recipes have become since."""
        self.job, self.name, self.group, self.monitor = job, legible(name), group, monitor
        kernels.require()
        listing = list_for(job, job.start.card.up if job.start else None)
        asked = job.plan(1, begun)[1]
        normals = asked.file_normals > 0 and job.architecture.traits.reads_normals
        self.data = load_training_data(listing, monitor, farthest_points, asked.pool, normals)
        self.architecture, self.recipe = job.plan(len(self.data.objects), begun)
        monitor.emit(self.data.summary)
        self.objects, self.classes = self.data.objects, self.data.classes
        self.supervised = self.architecture.traits.supervised
        if not len(self.objects):
            raise PcstudioError(f"{listing.name} has no readable training objects")
        if normals and self.objects.normals is None:
            monitor.note(f"{listing.name} has no normals, so they are estimated")
        if len(self.classes) < 2:
            if self.supervised:
                raise PcstudioError(
                    f"{self.architecture.kind} needs at least two classes, and {listing.name} has {len(self.classes)}: "
                    "give each class a folder, or train riae, which needs no labels"
                )
            self.classes = ()
        self.labels = self.objects.labels(self.classes)
        if unknown := set(self.recipe.room_classes) - set(self.data.classes):
            raise UsageError(f"room_classes names {min(unknown)!r}, which is no class of {listing.name}")
        self.train_indices, self.val_indices = hold_out(self.objects, self.recipe.validation if self.classes else 0)
        self.inherited: list[np.ndarray | None] = []
        """What the starting model and the teachers learned from, once `trainer` has loaded them."""

    def trainer(self, from_start: bool) -> Trainer:
        """With `from_start` false the weights are left for a checkpoint to fill."""
        torch.manual_seed(self.job.seed % 2**64)
        network = build_network(self.architecture, len(self.classes))
        if self.job.start and from_start:
            start = load_model(self.job.start.model, "cpu")
            _inherit(network, start, self.classes)
            self.inherited = [start.seen]
        labels = self.labels if self.supervised else None
        furnished = self.recipe.room_classes
        furniture = np.array([item.label in furnished for item in self.objects.items]) if furnished else None
        teachers = [load_teacher(name, self.classes, self.group.device) for name in self.job.teachers]
        self.inherited += [teacher.seen for teacher in teachers]
        training_set = TrainingSet(
            self.objects,
            self.train_indices,
            labels,
            self.data.listing.up is not None,
            furniture,
            [one.network for one in teachers],
        )
        trainer = Trainer(network, training_set, self.recipe, self.job.seed, self.group)
        trainer.fresh_statistics = self.job.start is None
        return trainer

    def settings(self) -> dict[str, object]:
        """Every setting, the architecture's included."""
        return self.recipe.model_dump() | self.architecture.model_dump(exclude={"kind"})

    def card(self) -> ModelCard:
        """Of the network as it is trained, before it has a head or is calibrated."""
        listing, start = self.data.listing, self.job.start
        before = start.card.training if start else Provenance()
        return ModelCard(
            name=self.name,
            description=f"{self.architecture.kind}, {'fine-tuned' if start else 'trained'} on {listing.name}",
            architecture=self.architecture,
            classes=self.classes if self.supervised else (),
            preparation=Preparation(
                points=self.recipe.points, fill_to=self._sparsest(), normals=self.objects.normals is not None
            ),
            training=Provenance(
                data=", after ".join(dict.fromkeys(filter(None, (listing.name, before.data)))),
                terms=" ".join(dict.fromkeys(filter(None, (listing.terms, before.terms)))),
                objects=len(self.train_indices),
                rotation=self.recipe.rotation,
                knows_up=listing.up is not None,
                command=self.job.command,
            ),
        )

    def validates_after(self, epoch: int) -> bool:
        """Where validating costs a good part of an epoch, as on a GPU or with an auto-encoder's probe, it comes about
        ten times a run."""
        costly = not self.supervised or self.group.device.type == "cuda"
        every = max(self.recipe.epochs // 10, 1 if self.supervised else 2) if costly else 1
        return len(self.val_indices) > 0 and (epoch % every == 0 or epoch == self.recipe.epochs > every)

    def validate(self, network: Network) -> ProtocolScores:
        """Scores a network on the validation objects."""
        # Giving way to a request here would lose the epoch; the loop hears it before its next step.
        monitor = Monitor(self.monitor.emit)
        model = Model(self.card(), network)
        if not self.supervised:
            model, _ = with_svm(
                model, self.objects, self.some(self.train_indices, PROBE_OBJECTS), self.classes, monitor
            )
        answers = classify_objects(
            model, self.objects, self.val_indices, TestTransform(self.recipe.rotation), monitor, "Validating"
        )
        return outcome_of(self.labels[self.val_indices], *answers)

    def _sparsest(self) -> int:
        """The fewest points that training shows the network."""
        recipe = self.recipe
        thins = recipe.sparse_batches or (recipe.thinned and self.architecture.traits.takes_padding)
        return min(int(self.objects.counts.min()), recipe.points, recipe.fewest_points if thins else recipe.points)

    def some(self, indices: np.ndarray, most: int) -> np.ndarray:
        """At most so many of these objects, evenly over the classes."""
        return indices[balanced_draw(self.labels[indices], most)]


def _inherit(network: Network, source: Model, classes: tuple[str, ...]) -> None:
    """Takes every weight that fits, and of the last layer the rows of the classes that both know."""
    own = network.state_dict()
    last = network.classifier_name
    # A taught model's classes are its head's, not its network's.
    theirs = list(source.classes) if source.head is None else []
    if source.corrections and last:
        del theirs[len(source.network.state_dict()[f"{last}.weight"]) :]
    rows = [row for row, name in enumerate(classes) if name in theirs]
    weights: dict[str, Tensor] = source.network.state_dict()
    for name in weights.keys() & own.keys():
        if last and name.rpartition(".")[0] == last:
            own[name][rows] = weights[name][[theirs.index(classes[row]) for row in rows]]
        elif own[name].shape == weights[name].shape:
            own[name].copy_(weights[name])
