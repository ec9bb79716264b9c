"""The form for a new evaluation."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from pcstudio.gui.jobs.fields import (
    Choice,
    DatasetChoice,
    SubsetFields,
    check_box,
    device_choice,
    form_of,
    model_choices,
    seed_field,
    text_field,
    unit_choice,
    up_choice,
)
from pcstudio.gui.jobs.watch import Watch, Watched
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import button, column, frame, label, row
from pcstudio.jobs.requests import evaluation_job
from pcstudio.settings.job import Protocol
from pcstudio.workspace.signal import Signal

_PROTOCOLS: dict[Protocol, str] = {
    "z/z": "trained upright, tested upright",
    "z/SO3": "trained upright, tested in any pose",
    "SO3/SO3": "trained and tested in any pose",
    "none/none": "trained and tested as stored",
}


class EvaluationForm(QWidget):
    """Launches `pcstudio evaluate` as a job, and emits `started` with it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.started: Signal[[Watched]] = Signal()
        self._studio = studio
        self.dataset, self.up, self.device = DatasetChoice(studio), up_choice(), device_choice()
        self.units, self.subset = unit_choice(), SubsetFields()
        self.seed, self.name = seed_field("Of the rotations and the thinning"), text_field("Name", "Automatic")
        self.dataset.chosen.connect(self.subset.clear)
        self.model, self.compare = Choice("Model", {}), Choice("Compare with", {})
        self.protocols = {
            name: check_box(f"{name}: {text}", checked=name.startswith("z/")) for name, text in _PROTOCOLS.items()
        }
        self.use_up = check_box("Tell the models which way is up")
        self.robustness = check_box("Also with fewer points, noise and occlusion", checked=True)
        self.evaluate = button("Evaluate", "mdi6.play", self._start, "primary")
        for box in self.protocols.values():
            box.toggled.connect(lambda: self.evaluate.setEnabled(any(b.isChecked() for b in self.protocols.values())))
        fields = form_of(
            ("Data set", self.dataset),
            ("Part", self.subset),
            ("Up, units", frame(row(self.up, self.units, spacing=4))),
            ("Model", self.model),
            ("Compare with", self.compare),
            ("Device", frame(row(self.device, self.seed, spacing=4))),
            ("Name", self.name),
        )
        left = frame(column(fields, None, row(self.evaluate, None)))
        left.setFixedWidth(330)
        note = label("The test split is scored. Objects that a run learned from are left out.", "muted", wrap=True)
        right = column(
            label("Protocols", "heading"),
            *self.protocols.values(),
            label("Options", "heading"),
            self.use_up,
            self.robustness,
            None,
            note,
        )
        right.insertSpacing(1 + len(self.protocols), 10)
        self.setLayout(layout := row(left, right, spacing=28))
        layout.setContentsMargins(10, 10, 10, 10)

    def showEvent(self, event: object) -> None:
        models = model_choices(self._studio)
        self.model.offer(models)
        self.model.choose(self._studio.workspace.model)
        self.compare.offer({"Nothing": None, **models})

    def _start(self) -> None:
        def launch() -> None:
            choices = [choice for choice in (self.model, self.compare) if choice.currentData()]
            job = evaluation_job(
                self.dataset.dataset,
                [choice.currentData() for choice in choices],
                protocols=[name for name, box in self.protocols.items() if box.isChecked()],
                use_up=self.use_up.isChecked(),
                robustness=self.robustness.isChecked(),
                up=self.up.currentData(),
                units=self.units.currentData(),
                device=self.device.currentData(),
                seed=self.seed.value(),
                **self.subset.chosen(),
            )
            name = f"{Path(job.dataset).stem}, {' vs '.join(choice.currentText() for choice in choices)}"
            self.started.emit(watch.launch(self.name.text().strip() or name, job))

        watch = Watch.of(self._studio)
        watch.attempt(launch)
