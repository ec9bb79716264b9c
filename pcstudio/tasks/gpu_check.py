"""Whether a GPU gives each shipped model's answers and gradients, and how much sooner than the CPU."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from pcstudio.errors import ModelError
from pcstudio.formats import read
from pcstudio.models import kernels
from pcstudio.models.device import CPU, half_precision, made_current, pick_device, synchronize, why_no_gpu
from pcstudio.models.folder import load_model
from pcstudio.models.model import Model
from pcstudio.models.network import Batch, Network
from pcstudio.models.ops import triton_check
from pcstudio.models.orientation import OrientedCloud
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.settings.paths import EXAMPLES
from pcstudio.training.cuda_graphs import CALLS_BEFORE_RECORDING, CudaGraphCache

# Rounding can swap two neighbours or two maxima, which moves gradients far more than it does answers. In 16 bits it
# moves sound ones by up to a half; those that are missing or random are 1 or more away.
ANSWERS_WITHIN, GRADIENTS_WITHIN, HALF_GRADIENTS_WITHIN = 0.01, 0.1, 0.8


@dataclass(frozen=True)
class GpuCheck:
    """One comparison with the CPU."""

    model: str
    subject: str
    passed: bool
    """False for a wrong result or an error. What is switched off, with a `note` of why, only costs time."""
    difference: float | None = None
    """As a share of the CPU's result."""
    speed_up: float | None = None
    note: str = ""


def check_gpu(device: str = "auto", clouds: int = 32) -> Iterator[GpuCheck]:
    """Answers for so many example objects, and a training step's gradients for half as many."""
    if (gpu := pick_device(device)) == CPU:
        raise ModelError(f"there is no GPU to check: {why_no_gpu() or f'torch {torch.__version__} sees none'}")
    kernels.require()
    examples = [read(path) for path in sorted(EXAMPLES.glob("*.ply"))[:clouds]]
    for name in SHIPPED_MODELS:
        on_cpu, on_gpu = load_model(name, CPU), load_model(name, gpu)
        oriented = list(islice(cycle([on_cpu.orient(cloud, "z") for cloud in examples]), clouds))
        for subject, compare in (("answers", _answers), ("gradients", _gradients)):
            try:
                with made_current(gpu):
                    yield from compare(on_cpu, on_gpu, oriented)
            except RuntimeError as error:
                yield GpuCheck(name, subject, False, note=str(error).strip().partition("\n")[0])
    if gpu.type == "cuda" and not triton_check.installed():
        yield GpuCheck("Triton", "all kernels", True, note="it is not installed")
    for variant, fault in triton_check.verdicts.items():
        if fault:
            yield GpuCheck("Triton", f"{variant.operation} in {variant.dtype}", True, note=fault)


def _answers(on_cpu: Model, on_gpu: Model, clouds: list[OrientedCloud]) -> Iterator[GpuCheck]:
    wanted, got = on_cpu.answer(clouds), on_gpu.answer(clouds)
    pairs = (got.embeddings, wanted.embeddings), (got.probabilities, wanted.probabilities)
    difference = float(np.max([_difference(*map(torch.from_numpy, pair)) for pair in pairs]))
    speed_up = _seconds(partial(on_cpu.answer, clouds), CPU) / _seconds(partial(on_gpu.answer, clouds), on_gpu.device)
    yield GpuCheck(on_cpu.card.name, "answers", difference <= ANSWERS_WITHIN, difference, speed_up)


def _gradients(on_cpu: Model, on_gpu: Model, clouds: list[OrientedCloud]) -> Iterator[GpuCheck]:
    if on_cpu.card.traits.true_size:  # Such a model is taught, never trained.
        return
    name, gpu, count = on_cpu.card.name, on_gpu.device, max(len(clouds) // 2, 2)
    inputs = on_cpu.batch(clouds[:count]), torch.arange(count)
    sent = tree_map_only(
        Tensor, lambda tensor: (tensor.float() if tensor.is_floating_point() else tensor).to(gpu), inputs
    )
    wanted = _gradient(on_cpu.network, None, *inputs)
    cpu_seconds = _seconds(partial(_gradient, on_cpu.network, None, *inputs), CPU)

    def compared(subject: str, step: Callable[[], Tensor], within: float) -> GpuCheck:
        difference = _difference(step().cpu(), wanted)
        return GpuCheck(name, subject, difference <= within, difference, cpu_seconds / _seconds(step, gpu))

    def replayed(subject: str, half: torch.dtype | None, within: float) -> GpuCheck:
        graphs = CudaGraphCache(gpu)
        step = partial(graphs, partial(_gradient, on_gpu.network, half), *sent)
        for _ in range(CALLS_BEFORE_RECORDING + 1):
            step()
        if graphs.recorded or half:
            return compared(subject, step, within)
        return GpuCheck(name, subject, True, note=graphs.fault or "the GPU has too little memory")

    plain = partial(_gradient, on_gpu.network, None, *sent)
    with triton_check.disabled():
        without = compared("gradients", plain, GRADIENTS_WITHIN)
    yield without
    if gpu.type == "cuda":
        if triton_check.installed():
            yield compared("gradients with Triton", plain, GRADIENTS_WITHIN)
        yield replayed("gradients from a CUDA graph", None, GRADIENTS_WITHIN)
        yield replayed("gradients in 16 bits, as in training", half_precision(gpu), HALF_GRADIENTS_WITHIN)


def _gradient(network: Network, half: torch.dtype | None, batch: Batch, labels: Tensor) -> Tensor:
    """Of every weight, without dropout, whose random numbers differ between devices."""
    for layer in network.modules():
        layer.training = not isinstance(layer, nn.Dropout | nn.Dropout1d)
    network.zero_grad()
    with torch.autocast("cuda", half) if half else nullcontext():
        loss = network.losses(batch, network.features_on_device(batch), labels).total
    loss.backward()
    return torch.cat([weight.grad.flatten() for weight in network.parameters() if weight.grad is not None])


def _difference(got: Tensor, wanted: Tensor) -> float:
    return float((got - wanted).norm() / wanted.norm())


def _seconds(work: Callable[[], object], device: torch.device) -> float:
    synchronize(device)
    start = time.perf_counter()
    work()
    synchronize(device)
    return time.perf_counter() - start
