"""`predict`, preparation included, beside the reference networks on the same device."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

import pcstudio
from benchmarks.tools import best_seconds, clouds, speed_against
from pcstudio.models import kernels
from pcstudio.models.device import pick_device
from reference import dagcn, riae


def reference_networks(device: torch.device) -> dict[str, Callable[[torch.Tensor], torch.Tensor]]:
    """Each model's baseline, which for moment is DGCNN."""
    encoder = riae.AutoEncoder().to(device).eval()
    return {
        "moment": dagcn.Classifier(levels=1, adaptive=False).to(device).eval(),
        "riae": lambda points: encoder.encode(points, riae.estimate_normals(points))[2],
        "dagcn": dagcn.Classifier().to(device).eval(),
    }


@torch.no_grad()
def reference_seconds(network: Callable[[torch.Tensor], torch.Tensor], device: torch.device, size: int) -> float:
    points = torch.tensor(np.stack(clouds(size, 1024)), dtype=torch.float32, device=device)
    return best_seconds(lambda: network(points).cpu()) / size


def text_files() -> Iterator[tuple[str, float, str]]:
    arrays = [points.round(4) for points in clouds(512, 1024)]
    with tempfile.TemporaryDirectory() as name:
        for number, points in enumerate(arrays):
            np.savetxt(Path(name, f"{number}.xyz"), points, "%.4f")
        classify = partial(pcstudio.classify, model=pcstudio.load_model(), progress=False)
        in_memory = best_seconds(partial(classify, arrays)) / len(arrays)
        ratio = speed_against(partial(classify, arrays), partial(classify, name))
    yield "classify, clouds of 1024 points in memory", in_memory * 1e3, "ms a cloud"
    yield "  the same as text files, against that cost", ratio, "x"


def measure() -> Iterator[tuple[str, float, str]]:
    kernels.require()
    yield from text_files()
    device = pick_device()
    baselines = reference_networks(device)
    for name, count in (("moment", 512), ("riae", 48), ("dagcn", 48)):
        model, batch = pcstudio.load_model(name), clouds(count, 1024)
        seconds = best_seconds(partial(model.predict, batch)) / count
        yield f"{name}, {count} clouds of 1024 points, on {device}", seconds * 1e3, "ms a cloud"
        for size in (1, 8 if device.type == "cpu" else 32):
            reference, baseline = (
                reference_seconds(baselines[name], device, size),
                "DGCNN" if name == "moment" else name,
            )
            yield (
                f"  against reference {baseline} in batches of {size}, at {reference * 1e3:.0f} ms",
                reference / seconds,
                "x",
            )
        for points in (1024, 1_000_000):
            yield (
                f"  one cloud of {points:,} points",
                best_seconds(partial(model.predict, clouds(1, points))) * 1e3,
                "ms",
            )
        with kernels.disabled():
            before = best_seconds(partial(model.predict, batch[:16]), 1) / 16
        yield "  before the kernels are compiled", before * 1e3, "ms a cloud"
