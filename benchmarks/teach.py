"""Teaching from a folder, a refit in the window, t-SNE beside scikit-learn's, and drawing the map."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.tools import best_seconds, clouds, command
from pcstudio.geometry.examples import NAMES

Figures = Iterator[tuple[str, float, str]]


def measure() -> Figures:
    with tempfile.TemporaryDirectory() as name:
        for count in (50, 500):
            folder = _examples(Path(name, f"examples-{count}"), count)
            seconds = best_seconds(partial(command, "teach", folder, "--out", Path(name, str(count)), "--up", "z"), 1)
            yield f"pcstudio teach --up z, {count} files, whole process", seconds, "s"
        for count in (500, 5000):
            yield _refit(sorted(Path(name, "examples-50").rglob("*.npy")), count, str(Path(name, "draft")))
    for count in (500, 2500):
        yield from _tsne(count)
    for count in (5000, 50_000):
        yield from _map(count)


def _examples(folder: Path, count: int) -> Path:
    for number, points in enumerate(clouds(count, 2048)):
        (subfolder := folder / NAMES[number % len(NAMES)]).mkdir(parents=True, exist_ok=True)
        np.save(subfolder / f"{number}.npy", points)
    return folder


def _refit(files: list[Path], count: int, draft: str) -> tuple[str, float, str]:
    from pcstudio.inference.context import Context
    from pcstudio.inference.handlers import teach  # noqa: F401
    from pcstudio.inference.requests import Refit, Remember, Row
    from pcstudio.inference.source import Source
    from pcstudio.models import kernels

    kernels.require()
    context, session, turns = Context(), str(count), np.arange(count) % len(files)
    answers = context.model("moment").answer([np.load(file) for file in files])
    known = answers.embeddings[turns], answers.probabilities[turns], answers.unsure[turns]
    objects = [Row(str(row), Source(str(files[turn])), None, model="moment") for row, turn in enumerate(turns)]
    Remember(session, objects, *known, [None] * count).handle(context)
    labels: dict[str, str] = {}

    def label(more: int) -> None:
        labels.update({str(row): files[row].parent.name for row in range(len(labels) + more)})
        Refit(session, [row.id for row in objects], labels, [], True, True, None, draft).handle(context)

    label(len(files) - 3)
    return (
        f"A 50th label: moment corrected and {count:,} objects answered",
        1000 * best_seconds(partial(label, 1)),
        "ms",
    )


def _clusters(count: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    rng, labels = np.random.default_rng(0), np.arange(count) % 40
    centres = rng.normal(size=(40, width)) / np.sqrt(np.arange(1, width + 1))
    return (centres[labels] + 0.1 * rng.normal(size=(count, width))).astype(np.float32), labels


def _tsne(count: int) -> Figures:
    from sklearn.manifold import TSNE, trustworthiness

    from pcstudio.embeddings.projection import tsne

    points, maps = _clusters(count, 32)[0], []
    ours = best_seconds(lambda: maps.append(tsne(points)), 1)
    theirs = best_seconds(lambda: maps.append(TSNE(random_state=0).fit_transform(points)), 1)
    yield f"t-SNE, {count:,} objects", ours, "s"
    yield "  speed against scikit-learn's", theirs / ours, "x"
    yield "  trustworthiness against scikit-learn's", np.divide(*(trustworthiness(points, m) for m in maps)), "x"


def _map(count: int) -> Figures:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QRectF
    from PySide6.QtGui import QColor, QGuiApplication, QImage, QPainter

    from pcstudio.gui.embedding.coloring import Category
    from pcstudio.gui.embedding.drawing import MapExtent, MapPicture, paint_map

    _ = QGuiApplication.instance() or QGuiApplication([])
    places, labels = _clusters(count, 2)
    colors = [QColor.fromHsv(9 * label, 200, 200) for label in range(40)]
    picture = MapPicture(
        places, [Category((False, ""), c, np.flatnonzero(labels == at)) for at, c in enumerate(colors)]
    )
    image = QImage(1000, 600, QImage.Format.Format_RGB32)

    def paint() -> None:
        with QPainter(image) as painter:
            paint_map(painter, QRectF(image.rect()), picture, MapExtent.around(places))

    yield f"A frame of the map while panning, {count:,} objects", 1000 * best_seconds(paint), "ms"
