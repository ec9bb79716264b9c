"""What the benchmarks of the models and the command line share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pcstudio.geometry.examples import NAMES, generate
from pcstudio.geometry.sampling import surface_points

SHARED = Path(os.environ.get("PCSTUDIO_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def speed_against(ours: Callable[[], object], theirs: Callable[[], object], repeats: int = 5) -> float:
    """In turns, since a shared processor's speed drifts."""
    seconds = np.min([(best_seconds(ours, 1), best_seconds(theirs, 1)) for _ in range(repeats)], axis=0)
    return float(seconds[1] / seconds[0])


def clouds(count: int, points: int) -> list[np.ndarray]:
    rng = np.random.default_rng(count + points)
    return [surface_points(generate(NAMES[index % len(NAMES)], rng), points)[0] for index in range(count)]


def command(*arguments: object, folder: Path | None = None) -> None:
    subprocess.run(
        [sys.executable, "-m", "pcstudio", *map(str, arguments)], check=True, capture_output=True, cwd=folder
    )
