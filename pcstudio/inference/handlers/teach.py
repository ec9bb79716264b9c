"""Refits a taught head on the table's objects. It keeps what it is told of them, so a refit sends only labels."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.embeddings.groups import find_groups
from pcstudio.errors import PcstudioError
from pcstudio.geometry.measures import COUNT, measure
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context, as_up
from pcstudio.inference.source import Source
from pcstudio.models.folder import save_model
from pcstudio.models.model import TOP, Model, NetworkOutput
from pcstudio.settings.names import AXES
from pcstudio.teaching import fit as teaching
from pcstudio.teaching.fit import Features, TeachResult


@dataclass(eq=False)
class _Object:
    source: Source
    up: Up | None
    found: dict[tuple, Any] = field(default_factory=dict)
    """By what it is and the up direction that it was found under."""

    def get(self, what: str, up: Up | None, make: Callable[[], Any]) -> Any:
        key = (what, None if up is None else tuple(up_vector(up)))
        if key not in self.found:
            self.found[key] = make()
        return self.found[key]


@dataclass
class _Memory:
    objects: dict[str, _Object] = field(default_factory=dict)
    lesson: TeachResult | None = None
    taught_from: tuple = ()
    grouped: list[_Object] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)


_memories: dict[str, _Memory] = {}


@requests.Remember.handler
def _remember(request: requests.Remember, context: Context) -> None:
    if request.session not in _memories:
        _memories.clear()
    memory, model = _memories.setdefault(request.session, _Memory()), context.model(request.model)
    for row, embedding in zip(request.rows, request.embeddings, strict=True):
        known = memory.objects[row.id] = _Object(row.source, model.card.up if row.up is None else as_up(row.up))
        known.get("embedding", model.assumed_up(known.up), embedding.copy)


@requests.Forget.handler
def _forget(request: requests.Forget, context: Context) -> None:
    _memories.clear()


@requests.Refit.handler
def _refit(request: requests.Refit, context: Context) -> replies.Refitted | None:
    ids, labels, cues = request.ids, request.labels, {"size": request.size, "up": request.up}
    if (memory := _recall(request.session, ids)) is None:
        return None
    base = context.model(request.model)
    reader = _Reader(context, base)
    labelled = list(labels)
    chosen = [labelled[at] for at in teaching.choose_examples(list(labels.values()))]
    taught_from = ([(memory.objects[id], labels[id]) for id in chosen], cues)
    if memory.lesson is None or taught_from != memory.taught_from:
        lesson = _teach(reader, base, [memory.objects[id] for id in chosen], [labels[id] for id in chosen], cues)
        save_model(lesson.model, request.draft)
        memory.lesson, memory.taught_from = lesson, taught_from
    lesson = memory.lesson
    answered, embeddings, measures = [], [], []
    for id in reader.track(ids):
        known = memory.objects[id]
        up = lesson.model.assumed_up(known.up)
        try:
            found = reader.embedding(known, up), reader.measures(known, up) if any(lesson.cues) else np.zeros(COUNT)
        except PcstudioError:
            continue  # The file has changed or gone, which its row is about to say.
        answered.append(id)
        embeddings.append(found[0])
        measures.append(found[1])
    answers = lesson.model.conclude(NetworkOutput(None, np.stack(embeddings), None), np.stack(measures))
    best = np.argsort(-answers.probabilities, axis=1, kind="stable")[:, :TOP]
    accuracies = [(*choice, accuracy) for choice, accuracy in lesson.accuracies.items()]
    doubts = {chosen[at]: likelier for at, likelier in lesson.doubts.items()}
    fit = replies.FitSummary(len(chosen), lesson.model.classes, *lesson.cues, accuracies, doubts)
    return replies.Refitted(fit, answered, best, np.take_along_axis(answers.probabilities, best, 1), answers.unsure)


@requests.FindGroups.handler
def _find_groups(request: requests.FindGroups, context: Context) -> list[list[str]]:
    if not (ids := request.ids) or (memory := _recall(request.session, ids)) is None:
        return []
    objects = [memory.objects[id] for id in ids]
    if objects != memory.grouped:
        embeddings = np.stack([next(iter(known.found.values())) for known in objects])
        memory.groups, memory.grouped = [[ids[at] for at in group] for group in find_groups(embeddings)], objects
    return memory.groups


@requests.MeasureAhead.handler
def _measure_ahead(request: requests.MeasureAhead, context: Context) -> None:
    if memory := _recall(request.session, request.ids):
        reader = _Reader(context, context.model(request.model))
        for known in reader.track([memory.objects[id] for id in request.ids]):
            with suppress(PcstudioError):
                reader.measures(known, known.up)


@requests.SaveModel.handler
def _save(request: requests.SaveModel, context: Context) -> None:
    teaching.save_taught(context.model(request.draft), Path(request.folder))


class _Reader:
    def __init__(self, context: Context, base: Model) -> None:
        self._context = context
        self._backbone = teaching.backbone_of(base)

    def track(self, items: Sequence) -> Iterator:
        for item in self._context.monitor.track("Teaching", items):
            self._context.check()
            yield item

    def embedding(self, known: _Object, up: Up | None) -> np.ndarray:
        return known.get("embedding", up, lambda: self._backbone.embed([self._shape(known)], up)[0])

    def measures(self, known: _Object, up: Up | None) -> np.ndarray:
        """A head that was taught without up ignores the upright measures, so one set serves both."""
        up = known.up if up is None else up
        return known.get("measures", up, lambda: measure(self._shape(known), up))

    def features(self, known: _Object, up: Up | None, copied: bool) -> Features:
        if copied:
            return known.get("copies", up, lambda: teaching.describe(self._backbone, [self._shape(known)], up, True))
        return Features(self.embedding(known, up)[None, None], self.measures(known, up)[None, None])

    def _shape(self, known: _Object) -> PreparedCloud:
        return self._context.shape(known.source, self._backbone)


def _recall(session: str, ids: list[str]) -> _Memory | None:
    memory = _memories.get(session)
    return memory if memory and all(id in memory.objects for id in ids) else None


def _teach(reader: _Reader, base: Model, examples: list[_Object], labels: list[str], cues: dict) -> TeachResult:
    copied = teaching.wants_copies(base, len(examples))

    def features(told: bool) -> Features:
        each = [reader.features(known, known.up if told else None, copied) for known in reader.track(examples)]
        return Features(*map(np.concatenate, zip(*each, strict=True)))

    ups = [up_vector(known.up) for known in examples if known.up is not None]
    if len(ups) < len(examples):
        return teaching.teach(base, labels, features(False), **cues)
    return teaching.teach(base, labels, features(False), features(True), AXES[np.abs(sum(ups)).argmax()], **cues)
