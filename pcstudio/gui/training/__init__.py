"""Training in the window: a form that starts workers, and a monitor that follows them."""

from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from pcstudio.gui.jobs import TRAINING, open_page
from pcstudio.gui.studio import Studio

if TYPE_CHECKING:
    from pcstudio.gui.jobs.watch import Watch, Watched

_ICON = "mdi6.chart-line"


def install(studio: Studio) -> None:
    """Adds the Training dock and its tool, and offers each finished run as a model."""

    def build() -> QWidget:
        from pcstudio.gui.jobs.page import JobsPage
        from pcstudio.gui.training.form import TrainingForm
        from pcstudio.gui.training.monitor import TrainingMonitor
        from pcstudio.gui.training.runs import RunsView

        follow()
        return JobsPage(studio, "New run", _listed, TrainingForm(studio), TrainingMonitor(studio), RunsView(studio))

    def announce(watched: "Watched") -> None:
        if watched.kind == "train" and watched.status in ("finished", "stopped"):
            studio.offer_model(watched.path)
            use = "Use it", lambda: studio.offer_model(watched.path, select=True)
            studio.notify(f"{watched.name} is ready, and in the model picker.", action=use)
        elif _listed(watched):
            follow().announce(watched, TRAINING)

    @cache
    def follow() -> "Watch":
        from pcstudio.gui.jobs.watch import Watch

        (watch := Watch.of(studio)).badge(dock, _listed)
        watch.ended.connect(announce)
        return watch

    dock = studio.add_dock(TRAINING, _ICON, build)
    studio.loaded.connect(follow)
    tip = "Train a model on a data set, in the background"
    studio.menus.add_tool("Train", _ICON, lambda: open_page(studio, TRAINING).new_job(), tip=tip)


def _listed(watched: "Watched") -> bool:
    return watched.kind != "evaluate"
