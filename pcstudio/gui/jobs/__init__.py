"""What the Training and Evaluation pages share, and how other features reach them."""

from pathlib import Path
from typing import Any

from pcstudio.gui.studio import Studio
from pcstudio.settings.names import SignedAxis

TRAINING, EVALUATION = "Training", "Evaluation"


def open_page(studio: Studio, title: str) -> Any:
    """Opens that dock, and gives its `JobsPage`."""
    return studio.drawer.docks[title].open()


def offer_training(studio: Studio, dataset: str | Path, model: str | Path, up: SignedAxis | None) -> None:
    """Opens the training form, filled in to fine-tune this model on this data set."""
    open_page(studio, TRAINING).new_job().fill(str(dataset), str(model), fine_tune=True, up=up)
