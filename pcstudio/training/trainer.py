"""One training step, for every model.

A step's batch and its randomness follow from the seed and the step's number alone, so a run can be taken up
anywhere and end on the same weights.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pcstudio.datasets.objects import Objects
from pcstudio.errors import PcstudioError
from pcstudio.models.device import half_precision, made_current
from pcstudio.models.network import Batch, Network
from pcstudio.models.ops.triton_loading import shield_triton
from pcstudio.settings.recipe import Recipe
from pcstudio.training.augment import augment
from pcstudio.training.cuda_graphs import CudaGraphCache
from pcstudio.training.distillation import disagreement
from pcstudio.training.distributed import ProcessGroup
from pcstudio.training.occlusion import Flags
from pcstudio.training.optimisers import learning_rate, make_optimisers

STEPS_TO_SETTLE = 30


class Draw(NamedTuple):
    """One step's objects, and how many points each brings."""

    indices: np.ndarray
    on_device: Tensor
    """The same indices. They are sent an epoch at a time, as a copy waits for all that the GPU has yet to do."""
    width: int
    thinned: bool = False

    def first(self, count: int) -> "Draw":
        """With only so many of its objects."""
        return self._replace(indices=self.indices[:count], on_device=self.on_device[:count])


class TrainingSet(NamedTuple):
    """What the steps draw their batches from."""

    objects: Objects
    indices: np.ndarray
    """Those to train on."""
    labels: np.ndarray | None
    z_is_up: bool
    furniture: np.ndarray | None = None
    """Which objects are of the recipe's `room_classes`."""
    teachers: Sequence[Network] = ()


class _Objective(nn.Module):
    """DistributedDataParallel follows only what goes through `forward`."""

    def __init__(self, network: Network, teacher_weight: float) -> None:
        super().__init__()
        self.network, self.teacher_weight = network, teacher_weight

    def forward(self, batch: Batch, labels: Tensor | None, teacher: Network | None) -> dict[str, Tensor]:
        features = self.network.features_on_device(batch)
        total, terms, logits = self.network.losses(batch, features, labels)
        if teacher and logits is not None:
            terms["teacher"] = disagreement(logits, teacher, features)
            total = total + self.teacher_weight * terms["teacher"]
        figures = {"total": total} | {name: term.detach() for name, term in terms.items()}
        if logits is not None and labels is not None:
            figures["accuracy"] = (logits.argmax(-1) == labels).float().mean()
        return figures


class Trainer:
    """A network with its optimisers and its data on the device."""

    def __init__(self, network: Network, training_set: TrainingSet, recipe: Recipe, seed: int, group: ProcessGroup):
        self.network = network.to(group.device).train()
        self.recipe, self.group, self.training_set = recipe, group, training_set
        self.fresh_statistics = True
        """Whether the batch norms start with no statistics worth keeping."""
        self._seed = seed % 2**32
        # Batch norm needs two objects in each process.
        most = len(training_set.indices) // (2 * group.size)
        if not most:
            raise PcstudioError(f"training needs at least {2 * group.size} objects, not {len(training_set.indices)}")
        self.steps_per_epoch = min(math.ceil(len(training_set.indices) / recipe.batch_size), most)

        self._points = torch.from_numpy(training_set.objects.points).to(group.device)
        self._counts = torch.from_numpy(training_set.objects.counts).to(group.device)
        normals = training_set.objects.normals
        self._normals = None if normals is None else torch.from_numpy(normals).to(group.device)
        self._labels = None if training_set.labels is None else torch.from_numpy(training_set.labels).to(group.device)
        furniture = training_set.furniture
        self._furniture = None if furniture is None else torch.from_numpy(furniture).to(group.device)
        self._objective = group.together(_Objective(self.network, recipe.teacher_weight))
        self._optimisers = make_optimisers(self.network, recipe)
        self._weights, self._graphs = list(self.network.parameters()), CudaGraphCache(group.device)
        self._norms = [layer for layer in network.modules() if isinstance(layer, nn.modules.batchnorm._BatchNorm)]
        self._average = _cloned(self.network.state_dict()) if recipe.weight_averaging else {}

        self._mixed = recipe.mixed_precision and group.device.type == "cuda"
        self._dtype = half_precision(group.device) if self._mixed else torch.bfloat16
        self._scaler = torch.GradScaler("cuda", enabled=self._dtype == torch.float16)

    def draws(self, epoch: int) -> list[Draw]:
        """Every training object once."""
        recipe, counts = self.recipe, self.training_set.objects.counts
        rng = np.random.default_rng([self._seed, epoch])
        order = rng.permutation(self.training_set.indices)
        if not self.network.traits.takes_padding:
            # Such a batch is as sparse as its sparsest cloud, so neighbouring batches sort their clouds by density.
            runs = np.array_split(order, math.ceil(self.steps_per_epoch / 4))
            order = np.concatenate([run[np.argsort(counts[run], kind="stable")] for run in runs])
        draws, sent = [], torch.from_numpy(order).to(self.group.device).tensor_split(self.steps_per_epoch)
        for indices, on_device in zip(np.array_split(order, self.steps_per_epoch), sent, strict=True):
            width = min(
                int(counts[indices].max() if self.network.traits.takes_padding else counts[indices].min()),
                recipe.points,
            )
            if thinned := rng.random() < recipe.sparse_batches:
                # Leaning to the sparse end, which is both the hardest and the cheapest.
                sparse = recipe.fewest_points * (recipe.points / recipe.fewest_points) ** (rng.random() ** 2)
                width = min(width, 32 * round(sparse / 32))
            draws.append(Draw(indices, on_device, width, thinned))
        return [draws[i] for i in rng.permutation(len(draws))]

    def rate(self, step: int) -> float:
        """The learning rate in the middle of a step."""
        return learning_rate(self.recipe, (step + 0.5) / self.steps_per_epoch)

    def differentiate(self, draw: Draw, step: int) -> dict[str, Tensor]:
        """Fills the gradients; gives each loss term, and the accuracy, without waiting for the device."""
        torch.manual_seed(int(np.random.default_rng([self._seed, step, self.group.rank, 1]).integers(2**62)))
        share = slice(self.group.rank, None, self.group.size)
        mine, teachers, furniture = draw.on_device[share], self.training_set.teachers, None
        if self.training_set.furniture is not None and self._furniture is not None:
            furniture = Flags(torch.from_numpy(self.training_set.furniture[draw.indices[share]]), self._furniture[mine])
        batch = augment(
            self._points[mine],
            self._counts[mine],
            draw.width,
            self.recipe,
            self.network.traits.takes_padding,
            self.training_set.z_is_up,
            furniture,
            None if self._normals is None else self._normals[mine],
        )
        labels = None if self._labels is None else self._labels[mine]
        teacher = teachers[step % len(teachers)] if teachers else None
        # A plain mean at first, or a run of a few steps would end with statistics that are mostly their zeros.
        momentum = max(0.1, self.fresh_statistics / (step + 1))
        # A sparse batch's own statistics would hide its sparseness from the network, which prediction cannot do.
        frozen = draw.thinned and (not self.fresh_statistics or step >= STEPS_TO_SETTLE)
        work = partial(self._backpropagate, teacher, momentum, frozen)
        # Gradients that are shared between processes, or scaled, need the host in the middle of the step.
        if self.group.size > 1 or self._scaler.is_enabled():
            return work(batch, labels)[0]
        figures, gradients = self._graphs(work, batch, labels, variant=work.args)
        for weight, gradient in zip(self._weights, gradients, strict=True):
            weight.grad = gradient
        return _cloned(figures)

    def _backpropagate(
        self, teacher: Network | None, momentum: float, frozen: bool, batch: Batch, labels: Tensor | None
    ) -> tuple[dict[str, Tensor], list[Tensor | None]]:
        for norm in self._norms:
            norm.momentum = momentum
        for layer in self.network.modules():
            layer.training = not frozen or isinstance(layer, nn.Dropout | nn.Dropout1d)
        self.network.zero_grad()
        with torch.autocast("cuda" if self._mixed else "cpu", self._dtype, enabled=self._mixed):
            figures = self._objective(batch, labels, teacher)
        self._scaler.scale(figures["total"]).backward()
        return {name: value.detach().float() for name, value in figures.items()}, [w.grad for w in self._weights]

    def update(self, step: int) -> None:
        """Applies the gradients, and moves the average of the weights."""
        for optimiser in self._optimisers:
            for parameters in optimiser.param_groups:
                parameters["lr"] = self.rate(step)
            self._scaler.step(optimiser)
        self._scaler.update()
        if self._average:
            span = self.recipe.weight_averaging * self.recipe.epochs * self.steps_per_epoch
            # The span grows with the run, so that the first weights leave no trace.
            share = 1 / max(min(span, step / 4), 1)
            latest = {name: value for name, value in self.network.state_dict().items() if value.is_floating_point()}
            torch._foreach_lerp_([self._average[name] for name in latest], list(latest.values()), share)

    def candidate(self) -> dict[str, Tensor]:
        """The weights that would be kept if the run ended now."""
        return _cloned(self._average or self.network.state_dict())

    def network_with(self, weights: dict[str, Tensor]) -> Network:
        """A copy to answer with, which leaves the training as it is."""
        self.network.zero_grad()
        network = copy.deepcopy(self.network)
        network.load_state_dict(weights)
        return network.eval()

    def state(self) -> dict[str, dict[str, Tensor]]:
        """All that a checkpoint needs, by group."""
        groups = {"network": self.network.state_dict(), "average": self._average}
        for number, optimiser in enumerate(self._optimisers):
            slots = optimiser.state_dict()["state"]
            groups[f"optimiser{number}"] = {f"{i}.{key}": value for i in slots for key, value in slots[i].items()}
        return groups

    def restore(self, groups: dict[str, dict[str, Tensor]]) -> None:
        """From what `state` gave."""
        self.network.load_state_dict(groups["network"])
        if self._average:
            saved = groups.get("average") or groups["network"]
            self._average = {name: value.to(self.group.device, copy=True) for name, value in saved.items()}
        for number, optimiser in enumerate(self._optimisers):
            slots: dict[int, dict[str, Tensor]] = {}
            for name, value in groups.get(f"optimiser{number}", {}).items():
                index, _, key = name.partition(".")
                slots.setdefault(int(index), {})[key] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": slots})


def _cloned(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: value.clone() for name, value in weights.items()}


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Makes the device current and the CPU's threads add up in one order; puts that and the random state back after."""
    shield_triton()
    filling: Any = torch.utils.deterministic
    before = torch.are_deterministic_algorithms_enabled(), filling.fill_uninitialized_memory
    filling.fill_uninitialized_memory = False
    torch.use_deterministic_algorithms(before[0] or device.type == "cpu")
    try:
        # Seeding reaches every GPU that has been started.
        seeded = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
        with made_current(device), torch.random.fork_rng(seeded, device_type="cuda"):
            yield
    finally:
        torch.use_deterministic_algorithms(before[0])
        filling.fill_uninitialized_memory = before[1]
