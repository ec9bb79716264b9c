"""Refits a taught head on the table's objects. It keeps what it is told of them, so a refit sends only labels."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.embeddings.groups import find_groups
from pcstudio.errors import PcstudioError
from pcstudio.geometry.measures import COUNT, measure
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.inference.context import Context
from pcstudio.inference.handlers.classify import as_up
from pcstudio.inference.source import Source
from pcstudio.models.folder import save_model
from pcstudio.models.model import TOP, Model, NetworkOutput
from pcstudio.settings.names import AXES
from pcstudio.teaching import fit as teaching
from pcstudio.teaching.fit import Features, TeachResult

_REPORT_SECONDS = 0.1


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


def remember(context: Context, session: str, model: str, objects: list[list], embeddings: np.ndarray) -> None:
    """`objects` holds [id, source, up]. A new `session` forgets the one before."""
    if session not in _memories:
        forget(context)
    memory, loaded = _memories.setdefault(session, _Memory()), context.model(model)
    for (id, source, up), embedding in zip(objects, embeddings, strict=True):
        known = memory.objects[id] = _Object(source, loaded.card.up if up is None else as_up(up))
        known.get("embedding", loaded.assumed_up(known.up), embedding.copy)


def forget(context: Context, ids: Sequence[str] | None = None) -> None:
    if ids is None:
        _memories.clear()
    for memory in _memories.values():
        for id in ids or ():
            memory.objects.pop(id, None)


def refit(
    context: Context, session: str, model: str, ids: list[str], labels: dict[str, str], cues: dict, draft: str
) -> dict[str, Any] | None:
    """Answers for `ids`, from a model that is also saved in `draft`. None where the objects must be sent again."""
    if (memory := _recall(session, ids)) is None:
        return None
    base = context.model(model)
    reader = _Reader(context, base)
    labelled = list(labels)
    chosen = [labelled[at] for at in teaching.choose_examples(list(labels.values()))]
    taught_from = ([(memory.objects[id], labels[id]) for id in chosen], cues)
    if memory.lesson is None or taught_from != memory.taught_from:
        lesson = _teach(reader, base, [memory.objects[id] for id in chosen], [labels[id] for id in chosen], cues)
        save_model(lesson.model, draft)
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
    return {
        "ids": answered,
        "classes": lesson.model.classes,
        "best": best,
        "probabilities": np.take_along_axis(answers.probabilities, best, 1),
        "unsure": answers.unsure,
        "cues": list(lesson.cues),
        "accuracies": [[*choice, accuracy] for choice, accuracy in lesson.accuracies.items()],
        "doubts": {chosen[at]: likelier for at, likelier in lesson.doubts.items()},
        "examples": len(chosen),
    }


def groups(context: Context, session: str, ids: list[str]) -> list[list[str]]:
    if not ids or (memory := _recall(session, ids)) is None:
        return []
    objects = [memory.objects[id] for id in ids]
    if objects != memory.grouped:
        embeddings = np.stack([next(iter(known.found.values())) for known in objects])
        memory.groups, memory.grouped = [[ids[at] for at in group] for group in find_groups(embeddings)], objects
    return memory.groups


def measure_ahead(context: Context, session: str, model: str) -> None:
    """Measures every object while the user is still labelling, so that no refit has to read files."""
    reader = _Reader(context, context.model(model))
    for known in list(_memories.get(session, _Memory()).objects.values()):
        context.report()
        try:
            reader.measures(known, known.up)
        except PcstudioError:
            continue


def save(context: Context, draft: str, folder: str) -> None:
    teaching.save_taught(context.model(draft), Path(folder))


class _Reader:
    def __init__(self, context: Context, base: Model) -> None:
        self._context = context
        self._backbone = teaching.backbone_of(base)

    def track(self, items: Sequence) -> Iterator:
        due = time.monotonic() + _REPORT_SECONDS
        for done, item in enumerate(items):
            if time.monotonic() >= due:
                self._context.report([done, len(items)])
                due = time.monotonic() + _REPORT_SECONDS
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
