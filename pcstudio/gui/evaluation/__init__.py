"""Evaluation in the window: a form that starts workers, and their results."""

from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from pcstudio.gui.jobs import EVALUATION, open_page
from pcstudio.gui.studio import Studio

if TYPE_CHECKING:
    from pcstudio.gui.jobs.watch import Watch, Watched

_ICON = "mdi6.grid"


def install(studio: Studio) -> None:
    """Adds the Evaluation dock and its tool. The page's code loads on first use."""

    def build() -> QWidget:
        from pcstudio.gui.evaluation.form import EvaluationForm
        from pcstudio.gui.evaluation.results import Results
        from pcstudio.gui.jobs.page import JobsPage

        follow()
        return JobsPage(studio, "New evaluation", _listed, EvaluationForm(studio), Results(studio))

    def announce(watched: "Watched") -> None:
        if watched.kind == "evaluate":
            follow().announce(watched, EVALUATION)

    @cache
    def follow() -> "Watch":
        from pcstudio.gui.jobs.watch import Watch

        (watch := Watch.of(studio)).badge(dock, _listed)
        watch.ended.connect(announce)
        return watch

    dock = studio.add_dock(EVALUATION, _ICON, build)
    studio.loaded.connect(follow)
    tip = "Measure a model's accuracy on a data set"
    studio.menus.add_tool("Evaluate", _ICON, lambda: open_page(studio, EVALUATION).new_job(), tip=tip)


def _listed(watched: "Watched") -> bool:
    """A run that was scored on its test split has results too."""
    from pcstudio.evaluation.results import RESULT_FILE

    return watched.kind == "evaluate" or (watched.kind == "train" and (watched.path / RESULT_FILE).is_file())
