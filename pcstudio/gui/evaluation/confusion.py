"""Each model's confusion matrix, and the objects behind a cell."""

from functools import partial

from PySide6.QtWidgets import QScrollArea, QWidget

from pcstudio.evaluation.results import Evaluation
from pcstudio.gui.evaluation.matrix import Matrix
from pcstudio.gui.jobs.fields import Choice
from pcstudio.gui.jobs.views import plain_list
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import ElidedLabel, column, frame, label, percent, plain_tip, row
from pcstudio.inference.replies import Result
from pcstudio.settings.job import Protocol
from pcstudio.workspace.datasets import browse

_MISTAKES = 30


class Confusion(QWidget):
    """One or two matrices side by side. Picking a cell puts its objects in the table."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._evaluation: Evaluation
        self._protocol: Protocol
        self._ids: list[str] = []
        self.matrices = [Matrix(), Matrix()]
        self._scrolls = [QScrollArea(widgetResizable=True) for _ in self.matrices]
        self._titles = [ElidedLabel(role="heading") for _ in self.matrices]
        self._frames = [frame(column(*pair, spacing=0)) for pair in zip(self._titles, self._scrolls, strict=True)]
        self.mistakes = Choice("Commonest mistakes", {})
        self.caption = label(role="muted", wrap=True)
        self.objects = plain_list("Objects in the cell")
        side = frame(column(self.mistakes, self.caption, self.objects, spacing=4))
        side.setFixedWidth(200)
        self.setLayout(layout := row(*self._frames, side, spacing=10))
        layout.setContentsMargins(0, 5, 0, 2)
        for number, (matrix, holder) in enumerate(zip(self.matrices, self._frames, strict=True)):
            holder.layout().setStretch(1, 1)  # type: ignore[union-attr]
            layout.setStretch(number, 1)
            self._scrolls[number].setWidget(matrix)
            matrix.setAutoFillBackground(False)
            self._scrolls[number].viewport().setAutoFillBackground(False)
            matrix.picked.connect(partial(self.pick, number))
        self.mistakes.activated.connect(self._pick_mistake)
        self.objects.currentRowChanged.connect(self._show_object)

    def show_evaluation(self, evaluation: Evaluation, protocol: Protocol) -> None:
        self._evaluation, self._protocol, self._ids = evaluation, protocol, []
        for number, holder in enumerate(self._frames):
            holder.setVisible(number < len(evaluation.models))
        for model, title, matrix in zip(evaluation.models, self._titles, self.matrices, strict=False):
            title.setText(model.name)
            title.setVisible(len(evaluation.models) > 1)
            matrix.show_outcome(evaluation, model.outcomes[protocol])
        self._offer_mistakes(0)
        self.caption.setText("Rows are true classes, and columns answers. Click a cell to list its objects.")
        self.objects.clear()

    def pick(self, number: int, true: int, said: int) -> None:
        evaluation = self._evaluation
        model = evaluation.models[number]
        outcome, title = model.outcomes[self._protocol], self.matrices[number].describe(true, said)
        pairs = enumerate(zip(evaluation.labels, outcome.predictions, strict=True))
        chosen = sorted((at for at, pair in pairs if pair == (true, said)), key=lambda at: -outcome.confidences[at])
        for other, matrix in enumerate(self.matrices):
            matrix.mark((true, said) if other == number else None)
        middle = self.matrices[number].cell_area(true, said).center().toPoint()
        self._scrolls[number].ensureVisible(middle.x(), middle.y(), 110, 110)
        self._offer_mistakes(number)
        self.caption.setText(f"{title}: {len(chosen)}")
        self._ids = []
        self.objects.clear()
        for place, at in enumerate(chosen):
            key = evaluation.objects[at]
            self.objects.addItem(f"{percent(outcome.confidences[at])}   {key.rpartition('/')[2]}")
            self.objects.item(place).setToolTip(plain_tip(key))

        def listed(ids: list[str]) -> None:
            # With an object gone from the data set, the rows here no longer match.
            self._ids = ids if len(ids) == len(chosen) else []
            name, confidences = evaluation.classes[said], (outcome.confidences[at] for at in chosen)
            answers = (Result(name, sure, False, ((name, sure),)) for sure in confidences)
            self._studio.workspace.quote(
                dict(zip(self._ids, answers, strict=False)), f"{model.name} under {self._protocol}"
            )
            self.objects.setCurrentRow(max(self.objects.currentRow(), 0))
            self._show_object(self.objects.currentRow())

        keys = [evaluation.objects[at] for at in chosen]
        browse(self._studio.session, evaluation.dataset, evaluation.up or "unknown", title, keys=keys, then=listed)

    def _offer_mistakes(self, number: int) -> None:
        matrix = self.matrices[number]
        wrong = [(cell, count) for cell, count in matrix.cells.most_common() if cell[0] != cell[1]][:_MISTAKES]
        choices = {f"{count} × {matrix.describe(*cell)}": [number, *cell] for cell, count in wrong}
        self.mistakes.offer({"Commonest mistakes…" if wrong else "No mistakes": None, **choices})
        self.mistakes.setCurrentIndex(0)
        self.mistakes.setEnabled(bool(wrong))

    def _pick_mistake(self) -> None:
        if cell := self.mistakes.currentData():
            self.pick(*cell)

    def _show_object(self, place: int) -> None:
        if 0 <= place < len(self._ids):
            self._studio.workspace.select([self._ids[place]])
