"""Epochs through `pcstudio train` beside the reference networks, and the work around them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import torch

from benchmarks.tools import SHARED, best_seconds, clouds, command
from pcstudio.evaluation.evaluate import evaluate
from pcstudio.geometry.examples import NAMES
from pcstudio.jobs.folder import JobFolder
from pcstudio.jobs.follower import Follower
from pcstudio.jobs.requests import evaluation_job
from pcstudio.models import kernels
from pcstudio.models.registry import ARCHITECTURES
from pcstudio.monitor import Monitor
from pcstudio.training.augment import augment
from pcstudio.training.recipes import plan

REFERENCE_BATCH = 32
RACE_EPOCHS = 30
_REFERENCE_STEP = f"""
import sys, time, torch
from reference import dagcn, riae
name, device = sys.argv[1:]
torch.set_default_device(device)
network = riae.AutoEncoder() if name == "riae" else dagcn.Classifier(40, 20, *(1, False) * (name == "DGCNN"))
for size in (2, *[{REFERENCE_BATCH}] * (1 if device == "cpu" else 10)):
    points, labels = riae.standardise(torch.randn(size, 1024, 3)), torch.zeros(size, dtype=torch.long)
    start = time.perf_counter()
    inputs = (points, riae.estimate_normals(points)) if name == "riae" else (network(points), labels)
    (loss := network.loss(*inputs)).backward()
    loss.item()
print((time.perf_counter() - start) / size, torch.cuda.max_memory_allocated() / 1e9 if device == "cuda" else 0)
"""


def _watched(*arguments: object, folder: Path | None = None) -> tuple[str, float]:
    """A Python process's output, and its peak memory in GB."""
    words, peak = [sys.executable, *map(str, arguments)], 0
    with psutil.Popen(words, stdout=subprocess.PIPE, cwd=folder, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        return process.stdout.read(), peak / 1e9


def _data_set(path: Path, count: int) -> Path:
    np.savez(path, points=clouds(count, 1024), labels=[NAMES[index % len(NAMES)] for index in range(count)])
    return path


def _train(data: Path, run: Path, *options: str) -> float:
    return _watched("-m", "pcstudio", "train", data, "--out", run, "--quiet", *options)[1]


def _epoch(data: Path, model: str, batch_size: int, device: str) -> tuple[float, float]:
    """Seconds an object in the second epoch, and the peak memory of the process or on the GPU."""
    run = Path(tempfile.mkdtemp(dir=data.parent))
    changes = [f"--set={setting}" for setting in (f"batch_size={batch_size}", "validation=0", "sparse_batches=0")]
    peak = _train(data, run, f"--model={model}", "--epochs=2", f"--device={device}", *changes)
    steps = Follower(JobFolder(run)).steps
    shares = np.diff([0, *(step.epoch for step in steps)])
    seconds = sum(share / step.objects_per_second for share, step in zip(shares, steps, strict=True) if step.epoch > 1)
    return seconds, peak if device == "cpu" else steps[-1].memory / 1e9


def _race(data: Path, run: Path) -> Iterator[tuple[str, float, str]]:
    seconds = best_seconds(lambda: _train(data, run, f"--epochs={RACE_EPOCHS}", "--device=cuda"), 1)
    yield f"moment: {RACE_EPOCHS} epochs of ModelNet40, whole process", seconds, "s"
    job = evaluation_job(str(data), [str(run)], protocols=["z/SO3"])
    yield "  its accuracy, z/SO3", 100 * evaluate(job, Monitor()).models[0].outcomes["z/SO3"].accuracy, "%"


def _beside_a_busy_core(data: Path) -> Iterator[tuple[str, float, str]]:
    def cpu_seconds(**environment: str) -> float:
        before = sum(os.times()[2:4])
        with mock.patch.dict(os.environ, environment):
            command("train", data, "--out", tempfile.mkdtemp(dir=data.parent), "--epochs=2", "--device=cpu")
        return sum(os.times()[2:4]) - before

    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            ratio = cpu_seconds() / cpu_seconds(OMP_NUM_THREADS="1")
        finally:
            busy.kill()
    yield "training while a core is busy: CPU time against one thread's", ratio, "x"


def measure() -> Iterator[tuple[str, float, str]]:
    kernels.require()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    batch, recipe = torch.randn(128, 1024, 3), plan(ARCHITECTURES["moment"], "tuned", 9843, {})[1]
    seconds = best_seconds(lambda: augment(batch, torch.full((128,), 1024), 1024, recipe, True, True), 10)
    yield "moment's augmentation on the CPU, a cloud", 1000 * seconds / 128, "ms"

    with tempfile.TemporaryDirectory() as name:
        counts = (64, 1024) if device == "cpu" else (2048, 8192)
        small, large = (_data_set(Path(name, f"{count}.npz"), count) for count in counts)
        for model, baseline, data, size in (
            ("moment", "DGCNN", large, 128),
            ("dagcn", "dagcn", small, REFERENCE_BATCH),
            ("riae", "riae", small, REFERENCE_BATCH),
        ):
            seconds, peak = _epoch(data, model, size, device)
            yield f"{model}: an epoch of dense batches of {size} on {device}, an object", 1000 * seconds, "ms"
            yield f"{model}: peak memory", peak, "GB"
            printed, process_peak = _watched("-c", _REFERENCE_STEP, baseline, device, folder=Path(__file__).parents[1])
            reference, gpu_peak = map(float, printed.split())
            yield (
                f"{model}: speed against reference {baseline} in batches of {REFERENCE_BATCH}",
                reference / seconds,
                "x",
            )
            yield f"reference {baseline}: peak memory", gpu_peak or process_peak, "GB"
        if device == "cuda" and SHARED.is_dir():
            yield from _race(SHARED / "data" / "modelnet40", Path(name, "race"))
        if os.name == "posix":
            yield from _beside_a_busy_core(large)
        for data in (small, large):
            seconds = best_seconds(lambda data=data: command("evaluate", data, "--protocol=z/SO3", "--json"), 1)
            yield f"evaluate moment on {data.stem} objects, whole process", seconds, "s"
