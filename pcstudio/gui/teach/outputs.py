"""What teaching leads to: a saved model, a fine-tuning run, or files sorted by class."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

from pcstudio.gui.jobs import offer_training
from pcstudio.models.card import read_card
from pcstudio.settings.paths import data_folder
from pcstudio.workspace.teaching import TeachSession
from pcstudio.workspace.wording import counted

if TYPE_CHECKING:
    from pcstudio.gui.studio import Studio

UNSURE_FOLDER = "unsure"


class Outputs:
    def __init__(self, studio: "Studio", teacher: TeachSession) -> None:
        self._studio = studio
        self._workspace = studio.workspace
        self._teacher = teacher

    def save(self) -> None:
        studio = self._studio
        if not self._teacher.fit or not (folder := studio.ask_save_path("Save the model", "my-classes", "Model (*)")):
            return

        def use() -> None:
            self._teacher.stop()
            studio.offer_model(folder, select=True)

        def saved(_: None) -> None:
            studio.offer_model(folder)
            studio.notify(f"Saved the model to {folder}", action=("Use it", use))

        self._teacher.save(folder, saved)

    def fine_tune(self) -> None:
        """Training reads a folder a class, so the labelled objects are written out as one."""
        workspace = self._workspace
        examples = [entry for entry in workspace.entries.values() if entry.label and workspace.result(entry.id)]
        (parent := data_folder() / "taught").mkdir(parents=True, exist_ok=True)
        folder = Path(mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=parent))
        dataset, model = folder / "my-examples", folder / "my-classes"

        def saved(_: None) -> None:
            axis = read_card(model).up or "z"
            objects = [[entry.source, workspace.up_of(entry.id) or axis, axis, entry.label] for entry in examples]
            self._write("folders.examples", "Gathering examples", dataset, objects, written)

        def written(_: dict[str, Any]) -> None:
            offer_training(self._studio, dataset, model)

        self._teacher.save(model, saved)

    def sort(self) -> None:
        """By the user's label where there is one, and else by the row's answer."""
        studio, workspace = self._studio, self._workspace
        if not (folder := studio.ask_folder("Copy the files into a subfolder a class, inside")):
            return
        objects = [
            [entry.source, entry.name, entry.label or (UNSURE_FOLDER if result.unsure else result.label)]
            for entry in workspace.entries.values()
            if (result := workspace.result(entry.id))
        ]
        left_out = len(workspace.entries) - len(objects)

        def copied(reply: dict[str, Any]) -> None:
            there = len(objects) - reply["added"] - len(reply["failures"])
            text = f"Copied {counted(reply['added'], 'file')} into {folder}."
            text += f" Already there: {there:,}." if there else ""
            studio.notify(text + (f" Left out {counted(left_out, 'row')} without a class." if left_out else ""))

        self._write("folders.sort", "Copying", folder, objects, copied)

    def _write(self, handler: str, title: str, folder: Path, objects: list, done: Callable[[Any], object]) -> None:
        studio = self._studio

        def cancel() -> None:
            request.cancel()
            progress.finish()

        def failed(text: str) -> None:
            progress.finish()
            studio.notify(text, error=True)

        def ended(reply: dict[str, Any]) -> None:
            progress.finish()
            done(reply)
            if failures := reply["failures"]:
                failed(f"{counted(len(failures), 'object')} could not be written. {failures[0]}")

        progress = studio.progress(title, cancel)
        arguments = {"folder": str(folder), "objects": objects}
        request = studio.service.request(
            handler, arguments, ended, failed, lambda step: progress.update(*step), threaded=True
        )
