"""The strip under the toolbar that shows how teaching is going."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QToolBar, QToolButton

from pcstudio.gui import theme
from pcstudio.gui.label_box import LabelBox
from pcstudio.gui.status import ProgressItem
from pcstudio.gui.studio import Studio
from pcstudio.gui.teach.outputs import Outputs
from pcstudio.gui.widgets import ElidedLabel, Throttle, button, frame, label, picker, plain_tip, row, tool_button
from pcstudio.inference.replies import FitSummary
from pcstudio.models.card import read_card
from pcstudio.workspace.folder_labels import label_from_folders
from pcstudio.workspace.teaching import Cue, TeachSession
from pcstudio.workspace.wording import counted

GROUPS = 6
GROUPS_BESIDE_A_FIT = 3
TYPICAL = 5
_GROUP = "Suggested group"
_MODE_TIP = "Labels can correct the model and add classes to its own, or make a model of your classes alone."
_CUES: dict[Cue, tuple[str, str]] = {
    "size": ("Real size", "Tell classes apart by size too. Files must then be in the same units as the examples."),
    "up": ("Up axis", "Tell classes apart by how they stand. Objects must then be upright, as the examples are."),
}


class TeachBar(QToolBar):
    """Also adds the Teach tool and its exports, and offers teaching once the labels call for it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Teach", movable=False)
        self._studio = studio
        self._workspace = workspace = studio.workspace
        self.teaching = teaching = TeachSession(studio.session)
        self.outputs = outputs = Outputs(studio, teaching)
        self._progress: ProgressItem | None = None
        self._offered = False
        self._build()
        tip = "Label a few objects, and the rest follow"
        self.action = studio.menus.add_tool("Teach", "mdi6.school-outline", self.toggle, keys="Ctrl+T", tip=tip)
        self.action.setCheckable(True)
        self.toggleViewAction().setVisible(False)
        studio.window.addToolBarBreak()
        studio.window.addToolBar(self)
        studio.menus.add_export("Taught model…", outputs.save, enabled=lambda: teaching.fit is not None)
        studio.menus.add_export("Sort into folders…", outputs.sort, enabled=lambda: bool(workspace.entries))

        teaching.stale.connect(Throttle(self, 30, teaching.update))
        teaching.changed.connect(self._show)
        teaching.progressed.connect(self._show_progress)
        workspace.labels_changed.connect(self._offer)
        workspace.discards_changed.connect(self._offer_once)
        workspace.filter_changed.connect(self._leave_group)
        studio.closing.connect(teaching.close)
        self.hide()
        if workspace.setting("teaching"):
            teaching.start()

    def toggle(self) -> None:
        (self.teaching.stop if self.teaching.active else self.teaching.start)()

    def show_group(self, number: int) -> None:
        """Lists the group, and has the user name a few objects from across its more typical part."""
        if group := next(iter(self.teaching.groups[number:]), None):
            self._workspace.set_subset(group, _GROUP)
            self._workspace.select(group[:: max(1, len(group) // (2 * TYPICAL - 2))][:TYPICAL])
            self.label_box.show()
            self.label_box.setFocus()

    def _build(self) -> None:
        self.summary = ElidedLabel()
        self.by_folder = button(
            "Label by subfolder", "mdi6.folder-outline", partial(label_from_folders, self._studio.session)
        )
        self.mode = picker("What labels do", _MODE_TIP)
        self.mode.addItems(["Add to the model", "Only my classes"])
        self.mode.activated.connect(lambda index: self.teaching.keep_classes(index == 0))
        self.cues = {cue: self._cue_box(cue) for cue in _CUES}
        self.automatic = tool_button("mdi6.restore", "Let the examples decide on size and up again", self._automatic)
        self.doubts = tool_button("", "List the labels that look wrong", self._list_doubts, text="doubts")
        self.doubts.setIcon(theme.icon("mdi6.flag-outline", "warning"))
        self.doubts.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._groups_title = label("", "muted")
        self.groups = [self._group_button(number) for number in range(GROUPS)]
        self.label_box = LabelBox(self._studio)
        self.label_box.ended.connect(self.label_box.hide)
        self.label_box.hide()
        outputs = self.outputs
        self.fine_tune = button("Fine-tune…", "", outputs.fine_tune, tip="Train the whole network on your labels")
        self._results = [
            button("Sort into folders…", "", outputs.sort, tip="Copy each file into a folder named after its class"),
            self.fine_tune,
            button("Save model…", "", outputs.save, "primary", "Keep this as a model, for any file later"),
        ]
        line = row(
            self.mode,
            self.summary,
            self.by_folder,
            row(*self.cues.values(), self.automatic, spacing=8),
            self.doubts,
            row(self._groups_title, *self.groups, self.label_box, spacing=4),
            None,
            row(*self._results, tool_button("mdi6.close", "Stop teaching. Your labels are kept.", self.toggle)),
            spacing=14,
        )
        self.addWidget(strip := frame(line, margins=(6, 2, 0, 0)))
        strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        # One height, so that the viewport does not jump as parts come and go.
        strip.setFixedHeight(max(self.groups[0].sizeHint().height(), self.by_folder.sizeHint().height()) + 2)

    def _cue_box(self, cue: Cue) -> QCheckBox:
        box = QCheckBox(_CUES[cue][0])
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.clicked.connect(lambda checked: self.teaching.choose(cue, checked))
        return box

    def _group_button(self, number: int) -> QToolButton:
        tip = "Alike objects without labels. Click to list them, and type a class for a few typical ones."
        chip = tool_button("mdi6.group", tip, partial(self.show_group, number), text="group", role="key")
        chip.setIconSize(QSize(24, 24))
        return chip

    def _leave_group(self) -> None:
        if self._workspace.row_filter.subset_title != _GROUP:
            self.label_box.hide()

    def _automatic(self) -> None:
        for cue in _CUES:
            self.teaching.choose(cue, None)

    def _list_doubts(self) -> None:
        self._workspace.set_subset(None)
        self._workspace.set_filter("", "Flagged")
        self._workspace.select(self._workspace.listed()[:1])

    def _show(self) -> None:
        teaching, fit = self.teaching, self.teaching.fit
        self.setVisible(teaching.active)
        self.action.setChecked(teaching.active)
        if self._progress:
            self._progress.finish()
            self._progress = None
        if not teaching.active:
            return
        entries = self._workspace.entries.values()
        self.mode.setCurrentIndex(0 if teaching.keeps_classes else 1)
        self.summary.setText(_summary(fit) if fit else self._advice())
        self.by_folder.setVisible(
            not fit and len({entry.folder for entry in entries if not self._workspace.is_scene(entry.id)} - {""}) > 1
        )
        for widget in (*self._results, *self.cues.values()):
            widget.setVisible(fit is not None)
        true_size = bool(fit) and read_card(self._workspace.model).traits.true_size
        if teaching.keeps_classes:  # The model reads up, and perhaps size, in its own way.
            self.cues["up"].hide()
            self.cues["size"].setVisible(bool(fit) and not true_size)
        if true_size or (fit and fit.taught < 2):  # `train` cannot train such a model.
            self.fine_tune.hide()
        self.automatic.setVisible(bool(fit) and any(teaching.choice(cue) is not None for cue in _CUES))
        self.doubts.setVisible(bool(fit and fit.doubts))
        if fit:
            self.doubts.setText(f"{len(fit.doubts):,} to check")
            self._show_cues(fit)
        self._show_groups(teaching.groups[: GROUPS_BESIDE_A_FIT if fit else GROUPS], fit is not None)

    def _show_cues(self, fit: FitSummary) -> None:
        for cue, box in self.cues.items():
            box.setChecked(getattr(fit, cue))
            box.setEnabled(cue == "size" or any(up for _, up, _ in fit.accuracies))
            if not box.isEnabled():
                box.setToolTip(plain_tip("Pick the up axis in the toolbar to try this."))
                continue
            used, unused = (
                fit.accuracy(on, fit.up) if cue == "size" else fit.accuracy(fit.size, on) for on in (True, False)
            )
            evidence = "" if used is None else f"\nCross-validated: {used:.0%} with it, {unused:.0%} without."
            who = "Set from your examples." if self.teaching.choice(cue) is None else "Set by you."
            box.setToolTip(plain_tip(f"{_CUES[cue][1]}{evidence}\n{who}"))

    def _show_groups(self, groups: list[list[str]], brief: bool) -> None:
        self._groups_title.setVisible(bool(groups))
        self._groups_title.setText("Groups" if brief else "Or name a group:")
        for number, chip in enumerate(self.groups):
            chip.setVisible(number < len(groups))
            if number < len(groups):
                chip.setText(f"{len(groups[number]):,}")
                chip.setIcon(QIcon(self._studio.thumbnail(groups[number][0]) or QPixmap()))

    def _show_progress(self, done: int, total: int) -> None:
        self._progress = self._progress or self._studio.progress("Teaching", self.teaching.stop)
        self._progress.update(done, total)

    def _advice(self) -> str:
        if not self._workspace.entries:
            return "Open a folder of your own objects, and label a few of each class."
        workspace, keeping = self._workspace, self.teaching.keeps_classes
        names = {
            e.label for id, e in workspace.entries.items() if e.label and workspace.model_of(id) == workspace.model
        }
        if len(names) > (0 if keeping else 1):
            return "Waiting for the labelled objects to be read."
        if keeping:
            return "Label what is wrong or new (L), and the objects like it follow."
        if names:
            return "Now label a few objects of a second class."
        return "Label a few objects of each class: press L, or lasso them under Embedding."

    def _offer(self, ids: list[str]) -> None:
        """When the user's label corrects an answer."""
        workspace = self._workspace
        own = (entry for id in ids if (entry := workspace.entries.get(id)) and entry.label and not entry.transient)
        if any((result := workspace.model_result(entry.id)) and result.label != entry.label for entry in own):
            self._offer_once()

    def _offer_once(self) -> None:
        if not (self._offered or self.teaching.active):
            self._offered = True
            self._studio.notify("The other objects can follow your corrections.", action=("Teach", self.teaching.start))


def _summary(fit: FitSummary) -> str:
    taught = f"{counted(fit.examples, 'example')}, {fit.taught} class{'es' * (fit.taught > 1)}"
    accuracy = fit.accuracy(fit.size, fit.up)
    return f"{taught} · " + ("label more for a score" if accuracy is None else f"{accuracy:.0%} cross-validated")
