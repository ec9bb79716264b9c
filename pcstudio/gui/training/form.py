"""The form for a new run or study, beside what its data set holds."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

from pcstudio.errors import PcstudioError
from pcstudio.gui.jobs.fields import (
    Choice,
    DatasetChoice,
    SubsetFields,
    check_box,
    device_choice,
    form_of,
    number_field,
    seed_field,
    text_field,
    unit_choice,
    up_choice,
)
from pcstudio.gui.jobs.watch import Watch, Watched
from pcstudio.gui.studio import Studio
from pcstudio.gui.training.data_view import DataView
from pcstudio.gui.training.dry_run import DryRun
from pcstudio.gui.training.settings_view import SettingsView
from pcstudio.gui.training.teachers import TeacherChoice
from pcstudio.gui.widgets import Debounce, button, column, frame, label, row, set_role
from pcstudio.jobs.log import duration
from pcstudio.jobs.requests import MOST_REPEATS, study_job, training_job
from pcstudio.models.registry import ARCHITECTURES
from pcstudio.settings.events import DataSummary, Estimate, Event, Progress
from pcstudio.settings.extras import has_tensorboard
from pcstudio.settings.job import StudyJob
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.settings.recipe import Changes
from pcstudio.system import shell_words
from pcstudio.training.job import TrainingJob
from pcstudio.training.recipes import recipe_names
from pcstudio.training.studies import STUDIES
from pcstudio.workspace.models import known_models
from pcstudio.workspace.signal import Signal

_FIXED_RECIPES = {"paper": "The paper's", "long": "Long"}
_MOST_LISTED = 1000


class TrainingForm(QWidget):
    """Checks and times the run as it is edited, launches it as a job, and emits `started` with it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.started: Signal[[Watched]] = Signal()
        self._studio = studio
        self._dry_run_arguments: list[str] = []
        self._estimate: Estimate | None = None
        self._refusal = ""

        self.dataset, self.up, self.device = DatasetChoice(studio), up_choice(), device_choice()
        self.model = Choice("Model", {}, "moment is quick and takes any pose. riae needs no labels. dagcn needs z up.")
        self.fine_tune = check_box("Fine-tune", tip="Start from its weights: quicker, and good for few objects")
        self.fine_tune.setFixedWidth(104)
        self.units, self.teachers = unit_choice(), TeacherChoice(studio.workspace)
        self.recipe = Choice("Recipe", {}, "Tuned fits itself to the size of the data set, and is much quicker.")
        self.epochs = number_field("Epochs", 1, 100_000)
        self.epochs.setSuffix(" epochs")
        self.subset, self.name = SubsetFields(), text_field("Name", "Automatic", "Of the run, and of its model")
        self.seed = seed_field("The same seed repeats a run on the CPU")
        self.repeats = number_field("Repeats", 1, MOST_REPEATS, "Runs of each variant, with seeds that count up")
        self.repeats.setPrefix("Repeats ")
        tip = "Also write the curves as TensorBoard events" if has_tensorboard() else "Needs: pip install tensorboard"
        self.tensorboard = check_box("TensorBoard", tip=tip)
        self.tensorboard.setEnabled(has_tensorboard())
        self._own_epochs = False
        self.test = check_box("Test at the end", True, "Score the test split once, and write a report")
        self.train = button("Train", "mdi6.play", self._start, "primary")
        self.outlook = label(role="muted", wrap=True)
        fields = form_of(
            ("Data set", self.dataset),
            ("Up, units", frame(row(self.up, self.units, spacing=4))),
            ("Model", self.model),
            ("Teachers", frame(row(self.teachers, self.fine_tune, self.repeats, spacing=4))),
            ("Recipe", frame(row(self.recipe, self.epochs, spacing=4))),
            ("Device", frame(row(self.device, self.seed, spacing=4))),
            ("Name", self.name),
            ("", frame(row(self.test, self.tensorboard))),
        )
        bottom = row(self.train, self.outlook, spacing=8)
        bottom.setStretch(1, 1)
        left = frame(column(fields, None, bottom, spacing=4), margins=(10, 8, 0, 8))
        left.setFixedWidth(310)

        self.data, self.settings = DataView(studio, self.subset), SettingsView()
        self.left_out = QPlainTextEdit(readOnly=True)
        self._tabs = QTabWidget()
        for page, title in ((self.data, "Data"), (self.left_out, "Left out"), (self.settings, "All settings")):
            self._tabs.addTab(page, title)
        self._tabs.setTabVisible(1, False)
        self.setLayout(layout := row(left, self._tabs, spacing=14))
        layout.setContentsMargins(0, 2, 6, 2)

        self._dry_run = DryRun(self)
        self._dry_run.heard.connect(self._heard)
        self._dry_run.failed.connect(self._refused)
        self._start_dry_run_soon = Debounce(self, 500, self._start_dry_run)
        studio.closing.connect(self._dry_run.cancel)
        self._offer_models()
        for signal in (self.dataset.chosen, self.up.currentIndexChanged, self.units.currentIndexChanged):
            signal.connect(self._forget_data)
        self.dataset.chosen.connect(self.subset.clear)
        self.subset.edited.connect(self._read_data_again)
        self.repeats.valueChanged.connect(self._update)
        self.model.currentIndexChanged.connect(self._follow_model)
        self.teachers.changed.connect(self._update)
        for choice in (self.recipe, self.device):
            choice.currentIndexChanged.connect(self._update)
        self.fine_tune.toggled.connect(self._update)
        self.settings.edited.connect(self._update)
        self.epochs.valueChanged.connect(self._epochs_edited)
        self._forget_data()

    def fill(self, dataset: str, model: str, fine_tune: bool = False, up: str | None = None) -> None:
        """As if the user had picked these."""
        if model not in SHIPPED_MODELS:
            model = str(Path(model).absolute())
            self._studio.offer_model(Path(model))
        self._offer_models()
        self.model.choose(model)
        self.fine_tune.setChecked(fine_tune)
        self.up.choose(up)
        self.dataset.pick(dataset)

    def showEvent(self, event: object) -> None:
        self._offer_models()
        self._update()

    def hideEvent(self, event: object) -> None:
        self._start_dry_run_soon.stop()
        if self._dry_run.cancel():
            self._dry_run_arguments = []

    def _offer_models(self) -> None:
        studies = {f"Study: {study.title}": name for name, study in STUDIES.items()}
        new = {name: name for name, architecture in ARCHITECTURES.items() if not architecture.traits.true_size}
        known = known_models(self._studio.workspace).items()
        self.model.offer(
            {**new, **{name: model for name, (model, card) in known if not card.traits.true_size}, **studies}
        )
        self._offer_for_model()

    def _offer_for_model(self) -> None:
        """Its teachers and its recipes."""
        kinds = {model: card.architecture.kind for model, card in known_models(self._studio.workspace).values()}
        model = self.model.currentData()
        self.teachers.offer(kinds.get(model))
        names = recipe_names(ARCHITECTURES[STUDIES[model].model if model in STUDIES else kinds.get(model, model)])
        self.recipe.offer({"Tuned": None, **{text: name for name, text in _FIXED_RECIPES.items() if name in names}})

    def _follow_model(self) -> None:
        """A model of the user's starts from its weights, as on the command line."""
        self._offer_for_model()
        self.fine_tune.setChecked(self.model.currentData() not in (*ARCHITECTURES, *STUDIES))
        self._update()

    def _changes(self) -> Changes:
        return self.settings.changes() | ({"epochs": self.epochs.value()} if self._own_epochs else {})

    def _shared(self) -> dict[str, Any]:
        """What a run and a study both take from the form."""
        choices = {"recipe": self.recipe, "up": self.up, "units": self.units, "device": self.device}
        return {name: choice.currentData() for name, choice in choices.items()} | self.subset.chosen()

    def _job(self, changes: Changes, **options: Any) -> TrainingJob:
        """For a study, a run of its model."""
        study = STUDIES.get(self.model.currentData())
        return training_job(
            self.dataset.dataset,
            study.model if study else self.model.currentData(),
            fine_tune=self.fine_tune.isChecked() and not study,
            teachers=self.teachers.models,
            changes=changes,
            **self._shared(),
            **options,
        )

    def _epochs_edited(self) -> None:
        self._own_epochs = True
        self._update()

    def _forget_data(self) -> None:
        self._own_epochs = False
        self._read_data_again()

    def _read_data_again(self) -> None:
        self._dry_run_arguments = []
        self.data.say("Reading the data set…")
        self._tabs.setTabVisible(1, False)
        self._update()

    def _update(self) -> None:
        study, summary = STUDIES.get(self.model.currentData()), self.data.summary
        self.fine_tune.setVisible(not study)
        self.repeats.setVisible(bool(study))
        self.test.setEnabled(not study and (summary is None or summary.test > 0))
        self.train.setText("Run the study" if study else "Train")
        try:
            architecture, recipe = self._job({}).plan(summary.train if summary else 1000)
            self.settings.show_defaults(recipe, architecture)
            arguments = shell_words(self._job(self.settings.changes()).command)[1:]
        except PcstudioError as error:
            self._say(str(error), "danger")
            return
        if not self._own_epochs:
            self.epochs.blockSignals(True)
            self.epochs.setValue(recipe.epochs)
            self.epochs.blockSignals(False)
        if arguments != self._dry_run_arguments:
            self._dry_run_arguments, self._estimate, self._refusal = arguments, None, ""
            self._dry_run.cancel()
            self._start_dry_run_soon()
        if self._refusal:
            self._say(self._refusal if summary else "", "danger")
        elif self._estimate:
            runs = self.repeats.value() * len({variant.run for variant in study.variants}) if study else 1
            seconds = runs * self.epochs.value() * self._estimate.seconds_per_epoch
            self._say(f"About {duration(seconds)} on {self._estimate.device}")
        else:
            self._say("Timing a few steps…" if summary else "")

    def _say(self, text: str, role: str = "muted") -> None:
        self.outlook.setText(text[:1].upper() + text[1:])
        set_role(self.outlook, role)
        self.train.setEnabled(role != "danger")

    def _start_dry_run(self) -> None:
        if self.isVisible():
            self._dry_run.start(self._dry_run_arguments)
        else:
            self._dry_run_arguments = []

    def _heard(self, event: Event) -> None:
        if isinstance(event, Progress) and not self.data.summary:
            self.data.say(f"{event.stage}: {event.done:,} of {event.total:,}")
        elif isinstance(event, DataSummary):
            self.data.show_summary(self.dataset.dataset, event)
            self.left_out.setPlainText("\n".join(event.left_out[:_MOST_LISTED]))
            self._tabs.setTabText(1, f"Left out ({len(event.left_out):,})")
            self._tabs.setTabVisible(1, bool(event.left_out))
        elif isinstance(event, Estimate):
            self._estimate = event
        self._update()

    def _refused(self, message: str) -> None:
        self._refusal = message
        if not self.data.summary:
            self.data.say(message, "danger")
        self._update()

    def _start(self) -> None:
        def launch() -> None:
            model, dataset = self.model.currentData(), self.dataset.dataset
            options: dict[str, Any] = {"seed": self.seed.value(), "tensorboard": self.tensorboard.isChecked()}
            job: StudyJob | TrainingJob
            if model in STUDIES:
                options |= self._shared()
                job = study_job(model, dataset, changes=self._changes(), repeats=self.repeats.value(), **options)
            else:
                job = self._job(self._changes(), test=self.test.isChecked(), **options)
                model = job.architecture.kind
            self.started.emit(watch.launch(self.name.text().strip() or f"{model} on {Path(dataset).stem}", job))
            self.name.clear()

        watch = Watch.of(self._studio)
        watch.attempt(launch)
