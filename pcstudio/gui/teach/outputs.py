"""What teaching leads to: a saved model, a fine-tuning run, or files sorted by class."""

import time
from pathlib import Path
from tempfile import mkdtemp

from pcstudio.gui.jobs import offer_training
from pcstudio.gui.studio import Studio
from pcstudio.models.card import read_card
from pcstudio.settings.paths import data_folder
from pcstudio.workspace.sorting import sort_into_folders, write_examples
from pcstudio.workspace.teaching import TeachSession


class Outputs:
    """Each asks the user where, and says how it went."""

    def __init__(self, studio: Studio, teaching: TeachSession) -> None:
        self._studio = studio
        self._teaching = teaching

    def save(self) -> None:
        studio = self._studio
        if not self._teaching.fit or not (folder := studio.ask_save_path("Save the model", "my-classes", "Model (*)")):
            return

        def use() -> None:
            self._teaching.stop()
            studio.offer_model(folder, select=True)

        def saved(_: None) -> None:
            studio.offer_model(folder)
            studio.notify(f"Saved the model to {folder}", action=("Use it", use))

        self._teaching.save(folder, saved)

    def fine_tune(self) -> None:
        """Writes the labelled objects out as a data set, and opens the training form on it."""
        studio = self._studio
        (parent := data_folder() / "taught").mkdir(parents=True, exist_ok=True)
        folder = Path(mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=parent))
        dataset, model = folder / "my-examples.npz", folder / "my-classes"

        def saved(_: None) -> None:
            axis = read_card(model).up or studio.workspace.up
            write_examples(studio.session, dataset, axis or "z", lambda: offer_training(studio, dataset, model, axis))

        self._teaching.save(model, saved)

    def sort(self) -> None:
        if folder := self._studio.ask_folder("Copy the files into a subfolder a class, inside"):
            sort_into_folders(self._studio.session, folder)
