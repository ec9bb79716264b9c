"""A run's, an evaluation's or a study's figures, as files for a paper."""

import os
from collections.abc import Sequence
from pathlib import Path

from pcstudio.errors import PcstudioError, UsageError
from pcstudio.evaluation.figures import (
    Figure,
    StudyFigure,
    confusion_figures,
    curve_figures,
    gallery_figures,
    robustness_figures,
)
from pcstudio.evaluation.history import read_history, study_histories
from pcstudio.evaluation.results import Evaluation, StudyResult
from pcstudio.formats.output import all_or_nothing, atomic_write, named_write_errors, safe_name
from pcstudio.formats.table import write_csv
from pcstudio.jobs.folder import JobFolder
from pcstudio.models.card import require_unused
from pcstudio.settings.base import legible

SUFFIXES = (".svg", ".png", ".csv")


def figures(job: str | os.PathLike[str], out: str | os.PathLike[str]) -> list[Path]:
    """Saves each figure of a run, an evaluation or a study in `out`, a new folder, and gives the files.

    Each comes as SVG and PNG at print size, and its data as CSV.
    """
    found = job_figures(JobFolder(Path(job)))
    if not found:
        raise PcstudioError(f"{job} has no curves or results yet")
    return save_figures(found, Path(out))


def job_figures(folder: JobFolder) -> list[Figure]:
    """Those that the job has something to show in so far."""
    if folder.job().kind == "study":
        if not (study := folder.result(StudyResult)) or not any(row.outcome for row in study.rows):
            return []
        curves = curve_figures(study_histories(study, folder.path))
        return [StudyFigure("Study", study), *(figure for figure in curves if figure.series)]
    curves = curve_figures([(legible(folder.path.name), read_history(folder.path))])
    found: list[Figure] = [figure for figure in curves if figure.series]
    if evaluation := folder.result(Evaluation):
        found += [*confusion_figures(evaluation), *robustness_figures(evaluation), *gallery_figures(evaluation)]
    return found


def file_stem(figure: Figure) -> str:
    """From its title."""
    return safe_name(figure.title.lower().replace(", ", " ").replace("/", "-").replace(" ", "-"))


def save_figure(figure: Figure, path: Path) -> None:
    """In the form that the path's suffix names."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise UsageError(f"{path.name} must end in {', '.join(SUFFIXES)}")
    with named_write_errors(path):
        if suffix == ".csv":
            write_csv(path, *figure.table())
            return
        from pcstudio.evaluation.printing import print_figure

        with atomic_write(path) as draft:
            print_figure(figure, draft)


def save_figures(found: Sequence[Figure], out: Path) -> list[Path]:
    """Each in every form, in a folder that is new or empty."""
    require_unused(out)
    stems: list[str] = []
    for figure in found:
        stem = file_stem(figure)
        stems.append(f"{stem}-{len(stems) + 1}" if stem in stems else stem)
    files = {out / f"{stem}{suffix}": figure for stem, figure in zip(stems, found, strict=True) for suffix in SUFFIXES}
    with all_or_nothing(list(files)):
        for path, figure in files.items():
            save_figure(figure, path)
    return list(files)
