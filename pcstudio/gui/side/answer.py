"""The current object's class, or why it has none."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtWidgets import QWidget

from pcstudio.gui.side.bars import Bar, Bars
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import ElidedLabel, button, column, frame, label, percent, plain_tip, row, set_role
from pcstudio.inference.replies import PerturbedResult, Result
from pcstudio.settings.names import DEFAULT_MODEL
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.scenes import own_labels
from pcstudio.workspace.wording import counted, rounded

_TOP = 5
_TORN = 0.6
"""An unsure answer that is more confident than this is unsure for being strange, not for being a close call."""


class Answer(QWidget):
    """Under a perturbation it shows that result instead, and whether the class held."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        workspace = studio.workspace
        self.name = ElidedLabel(role="heading")
        self.facts = ElidedLabel(role="muted")
        self.headline = ElidedLabel(role="display")
        self.confidence = label(role="muted")
        self.confidence.setFont(self.headline.font())
        self.note, self.remarks = label(wrap=True), label(role="muted", wrap=True)
        self.bars = Bars()
        self.bars.double_clicked.connect(lambda name: workspace.set_labels({workspace.current or "": name}))
        self.split_button = button(
            "Split into objects", "mdi6.shape-outline", studio.split_requested.emit, role="primary"
        )
        self.marked_button = button("List the objects it marks", "mdi6.tag-outline", studio.own_labels_requested.emit)
        self.whole_button = button("It is one object", callback=self._make_whole)
        tip = "Go to the first. A accepts its answer and goes on, L labels it, and Delete discards it"
        self.check_button = button("Check the unsure ones", "mdi6.help-circle-outline", self._check, tip=tip)
        tip = "A folder with the report, the inventory, its counts and, outdoors, a GeoPackage"
        self.export_button = button("Export the inventory…", "", studio.inventory_requested.emit, "primary", tip)
        self.retry_button = button("Try again", "mdi6.refresh", self._retry)
        self.find_button = button("Find folder…", "mdi6.folder-search-outline", studio.find_folder)
        self.suggest_button = button("", "", lambda: studio.offer_model(self._suggestion, select=True), "primary")
        self._suggestion: str | None = None
        buttons = column(
            self.suggest_button,
            self.split_button,
            self.marked_button,
            self.whole_button,
            self.retry_button,
            self.find_button,
            self.check_button,
            self.export_button,
        )
        headline = frame(row(self.headline, None, self.confidence), margins=(0, 4, 0, 0))
        self.setLayout(
            column(
                column(self.name, self.facts, spacing=2),
                headline,
                self.bars,
                self.note,
                self.remarks,
                buttons,
            )
        )
        workspace.current_changed.connect(self.refresh)
        studio.inspection.outcome_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        studio, workspace = self._studio, self._studio.workspace
        if (entry := workspace.entries.get(workspace.current or "")) is None:
            return
        outcome = studio.inspection.outcome if studio.inspection.subject == entry.id else None
        tried = outcome.result if outcome and outcome.result and outcome.result.top else None
        result = tried or workspace.result(entry.id)
        scene = workspace.is_scene(entry.id) and not (entry.missing or entry.error)
        offer = scene and not workspace.has_children(entry.id)
        self.name.setText(entry.name)
        self.name.setToolTip(plain_tip(f"{entry.source.path}\n{entry.source.item}".strip()))
        self.facts.setText(_describe(entry))
        own = "" if tried else entry.label
        self.headline.setText(own or self._headline(entry, result))
        self.confidence.setText(percent(result.confidence) if result and not (result.unsure or own) else "")
        # Runners-up stay grey, which leaves the distinct colours to the classes that objects really have.
        top = result.top if result and not _is_strange(result) else ()
        sure = result.label if result and not result.unsure else None
        bars = [Bar(name, share, percent(share), studio.class_color(name * (name == sure))) for name, share in top]
        waiting = not (result or scene or entry.error or entry.missing or workspace.is_answered(entry.id))
        self.bars.show_bars(bars, _TOP * waiting)
        self.bars.setToolTip(plain_tip("Double-click a class to make it the label"))
        text, role = _verdict(outcome) if outcome and tried else self._note(entry, result)
        self.remarks.setText(remarks := "" if tried else "\n".join(self._remarks(entry)))
        self.remarks.setVisible(bool(remarks))
        self.note.setText(text)
        self.note.setVisible(bool(text))
        set_role(self.note, role)
        self.split_button.setVisible(offer)
        self.whole_button.setVisible(offer)
        for widget in (self.check_button, self.export_button):
            widget.setVisible(scene and not offer)
        fields = own_labels(entry) if offer else None
        self.marked_button.setVisible(fields is not None)
        self.marked_button.setToolTip(plain_tip(f"Take them from the file's own {fields.names}") if fields else "")
        self._suggestion = result.suggestion if result and not (tried or own) else None
        self.suggest_button.setText(f"Try the {self._suggestion} model")
        self.suggest_button.setVisible(bool(self._suggestion))
        self.retry_button.setVisible(bool(entry.error) and not entry.missing)
        self.find_button.setVisible(entry.missing)

    def _headline(self, entry: Entry, result: Result | None) -> str:
        workspace = self._studio.workspace
        if result:
            return "Unsure" if result.unsure else result.label
        if entry.error or entry.missing or (workspace.is_answered(entry.id) and not workspace.is_scene(entry.id)):
            return "No class"
        return "A scene" if workspace.is_scene(entry.id) else "Classifying…"

    def _note(self, entry: Entry, result: Result | None) -> tuple[str, str]:
        workspace = self._studio.workspace
        if entry.missing:
            return "The file is no longer where it was. Its label and its last answer are kept.", "warning"
        if entry.error:
            return entry.trouble, "danger"
        if workspace.has_children(entry.id):
            parts = workspace.children(entry.id)
            model = workspace.model_of(parts[0])
            namer = Path(model).name + " and your labels" * (model in workspace.override_models)
            return f"Split into {counted(len(parts), 'object')}, listed under it and named by {namer}.", "muted"
        if workspace.is_scene(entry.id):
            return "This looks like several objects in their surroundings, so one class would be wrong.", "muted"
        if flags := workspace.flags(entry.id):
            return "\n".join(flags), "warning"
        if entry.id in workspace.quoted:
            return f"These are the evaluation's figures, for {workspace.quoted_from}.", "muted"
        if result and entry.label:
            differs = "is not sure" if result.unsure else f"says {result.label}"
            return f"Your label. The model {'agrees' if result.label == entry.label else differs}.", "muted"
        if result and result.suggestion:
            return f"It looks like scanned furniture, which {result.suggestion} knows better.", "warning"
        if result and _is_strange(result):
            return f"It is unlike all that the model learned from. The nearest class is {result.label}.", "warning"
        if result and result.unsure:
            return "No class is likely enough.", "warning"
        if result is None and workspace.is_answered(entry.id):
            return "This model was trained without labels. Label a few objects and teach it.", "muted"
        return "", "muted"

    def _remarks(self, entry: Entry) -> Iterator[str]:
        """What was done to the file before the model saw it."""
        workspace = self._studio.workspace
        up, predicted = workspace.told_up(entry.id)
        if predicted and not workspace.is_scene(entry.id):
            axis = f" ({up})" if isinstance(up, str) else ""
            yield f"Stood up by {DEFAULT_MODEL}'s prediction{axis}. Set Up to overrule it."
        if entry.facts and entry.facts.support and not workspace.is_scene(entry.id):
            yield "Left out the floor or turntable that it stands on."
        if entry.facts and entry.facts.dropped:
            yield f"Left out {counted(entry.facts.dropped, 'point')} with no finite position."
        if entry.facts and entry.facts.invalid:
            yield f"Left out {counted(entry.facts.invalid, 'point')} that the file marks as invalid."

    def _make_whole(self) -> None:
        workspace = self._studio.workspace
        if id := workspace.current:

            def mark(scene: bool) -> None:
                if id in workspace.entries:
                    workspace.set_scene(id, scene)

            workspace.history.do("Treat as one object", lambda: mark(False), lambda: mark(True))

    def _check(self) -> None:
        workspace = self._studio.workspace
        if unsure := next(filter(workspace.is_unsure, workspace.children(workspace.current or "")), None):
            workspace.set_collapsed(workspace.entries[unsure].parent, False)
            workspace.select([unsure])
            self._studio.focus_released.emit()
        else:
            self._studio.notify("None of this scene's objects is unsure.")

    def _retry(self) -> None:
        if self._studio.workspace.current:
            self._studio.workspace.invalidate([self._studio.workspace.current])


def _is_strange(result: Result) -> bool:
    """Its shares of the classes mean little, since it may be of none of them."""
    return result.unsure and result.confidence > _TORN


def _describe(entry: Entry) -> str:
    if (facts := entry.facts) is None:
        return " "
    size = " × ".join(f"{length:,.0f}" if length >= 100 else f"{length:.2g}" for length in facts.size)
    return f"{'Mesh' if facts.is_mesh else f'{rounded(facts.points)} points'} · {size}{' m' * bool(facts.unit)}"


def _verdict(outcome: PerturbedResult) -> tuple[str, str]:
    """Whether the perturbation moved the answer."""
    assert outcome.result and outcome.before
    shift = f"{outcome.shift:.2%}" if outcome.shift < 0.1 else f"{outcome.shift:.0%}"
    if outcome.result.label == outcome.before.label:
        return f"Same class; embedding moved {shift}", "good"
    return f"No longer {outcome.before.label}; embedding moved {shift}", "danger"
