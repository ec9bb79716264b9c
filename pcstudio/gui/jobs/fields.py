"""The fields that both forms have."""

import platform
import shutil
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QGridLayout, QLineEdit, QSpinBox, QWidget

from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import dress_picker, label, plain_tip, row
from pcstudio.settings.job import DEMO
from pcstudio.settings.names import SIGNED_AXES, UNITS
from pcstudio.workspace.models import known_models

_RECENT = "recent data sets"
_FOLDER, _FILE = "Choose a folder…", "Choose an HDF5 or NPZ file…"


class Choice(QComboBox):
    """Shows words and holds values."""

    def __init__(self, name: str, choices: dict[str, object], tip: str = "") -> None:
        super().__init__(maxVisibleItems=20)
        dress_picker(self, name, tip, 7)
        self.offer(choices)

    def offer(self, choices: dict[str, object]) -> None:
        """Keeps the current value if it is still among them."""
        current = self.currentData()
        self.blockSignals(True)
        self.clear()
        for text, value in choices.items():
            self.addItem(text, value)
        self.choose(current)
        self.blockSignals(False)
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 420))

    def choose(self, value: object) -> None:
        self.setCurrentIndex(max(self.findData(value), 0))

    def wheelEvent(self, event: object) -> None:
        """A scroll over a form must not change it."""


class DatasetChoice(Choice):
    """The recent data sets, the demo, and ways to browse for another."""

    chosen = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__("Data set", {})
        self._studio = studio
        self.dataset: str = DEMO
        self.activated.connect(self._picked)
        self._fill(next(iter(self._recent()), DEMO))

    def pick(self, dataset: str) -> None:
        self._studio.workspace.set_setting(_RECENT, list(dict.fromkeys([dataset, *self._recent()]))[:8])
        self._fill(dataset)
        self.chosen.emit()

    def showPopup(self) -> None:
        self._fill(self.dataset)
        super().showPopup()

    def _recent(self) -> list[str]:
        return [path for path in self._studio.workspace.setting(_RECENT, []) if path == DEMO or Path(path).exists()]

    def _fill(self, dataset: str) -> None:
        choices: dict[str, object] = {}
        for path in dict.fromkeys([dataset, *self._recent(), DEMO]):
            name = "Demo (generated)" if path == DEMO else Path(path).name
            choices[path if name in choices else name] = path
        self.offer(choices | {_FOLDER: "", _FILE: ""})
        self.dataset = dataset
        self.choose(dataset)
        self.setToolTip(
            plain_tip("A folder a class, ModelNet40, ScanObjectNN or arrays" if dataset == DEMO else dataset)
        )

    def _picked(self) -> None:
        dataset = self.currentData()
        if self.currentText() == _FOLDER:
            dataset = self._studio.ask_folder("Choose a data set")
        elif self.currentText() == _FILE:
            kinds = "Arrays (*.h5 *.hdf5 *.npz)"
            dataset = QFileDialog.getOpenFileName(self, "Choose a data set", self._studio.last_folder, kinds)[0]
        if dataset:
            self.pick(str(dataset))
        else:
            self.choose(self.dataset)


class SubsetFields(QWidget):
    """Some of a data set's classes, and a few objects of each."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.classes = text_field("Classes", "All classes", "Only these classes, as in chair,table")
        self.per_class = number_field("Objects a class", 0, 999_999, "At most so many objects of a class in each split")
        self.per_class.setSuffix(" each")
        self.per_class.setSpecialValueText("All objects")
        self.setLayout(row(self.classes, self.per_class, spacing=4))
        self.classes.textChanged.connect(self.edited)
        self.per_class.valueChanged.connect(self.edited)

    def chosen(self) -> dict[str, Any]:
        """As keywords for a job."""
        return {"classes": self.classes.text(), "per_class": self.per_class.value() or None}

    def clear(self) -> None:
        self.classes.clear()
        self.per_class.setValue(0)


def text_field(name: str, placeholder: str, tip: str = "") -> QLineEdit:
    """It takes no drops, which are the window's."""
    field = QLineEdit(placeholderText=placeholder)
    field.setAccessibleName(name)
    field.setAcceptDrops(False)
    field.setToolTip(plain_tip(tip))
    return field


def number_field(name: str, low: int, high: int, tip: str = "") -> QSpinBox:
    """A whole number, in a box that fills half of a form's row."""
    field = QSpinBox(minimum=low, maximum=high)
    field.setAccessibleName(name)
    field.setToolTip(plain_tip(tip))
    field.setFixedWidth(104)
    return field


def seed_field(tip: str) -> QSpinBox:
    """For a job's seed."""
    field = number_field("Seed", 0, 2**31 - 1, tip)
    field.setPrefix("Seed ")
    return field


def up_choice() -> Choice:
    """A data set's up axis, or None for the layout's own."""
    tip = "Which axis of the data set points up. Automatic takes the layout's own, and z for a folder of files."
    return Choice("Up axis", {"Automatic": None, **{axis: axis for axis in SIGNED_AXES}, "Unknown": "unknown"}, tip)


def unit_choice() -> Choice:
    """For a data set's files that state no unit."""
    return Choice("Units", {"Automatic": None, **{unit: unit for unit in UNITS}}, "For files that state no unit")


def device_choice() -> Choice:
    """Only torch knows for sure, and the window does not load it; a worker that finds no GPU says so."""
    devices: dict[str, object] = {"Automatic": "auto", "CPU": "cpu"}
    if shutil.which("nvidia-smi"):
        devices["CUDA"] = "cuda"
    if platform.system() == "Darwin":
        devices["Apple GPU"] = "mps"
    return Choice("Device", devices)


def model_choices(studio: Studio) -> dict[str, object]:
    """Those of the toolbar's picker."""
    return {name: model for name, (model, _) in known_models(studio.workspace).items()}


def check_box(text: str, checked: bool = False, tip: str = "") -> QCheckBox:
    """With its tip as plain text."""
    box = QCheckBox(text)
    box.setChecked(checked)
    box.setToolTip(plain_tip(tip))
    return box


def form_of(*rows: tuple[str, QWidget]) -> QGridLayout:
    """A grid of titled fields, whose titles also name them for a screen reader."""
    form = QGridLayout()
    form.setSpacing(4)
    form.setColumnStretch(1, 1)
    for at, (text, field) in enumerate(rows):
        form.addWidget(label(f"{text} ", "muted"), at, 0)
        form.addWidget(field, at, 1)
        field.setAccessibleName(field.accessibleName() or text)
    return form
