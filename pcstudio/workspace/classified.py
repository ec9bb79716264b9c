"""The collection, with the picked model's answers."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from pcstudio.errors import ModelError
from pcstudio.inference.replies import Direction, Output, Result, Row, RowReading
from pcstudio.models.card import model_stamp
from pcstudio.settings.names import DEFAULT_MODEL, SHIPPED_MODELS, SIGNED_AXES, UNITS, SignedAxis, Unit
from pcstudio.workspace.cache import Cache
from pcstudio.workspace.collection import Collection, Ids
from pcstudio.workspace.embedding_index import EmbeddingIndex
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.relocation import moved_along, rehomed
from pcstudio.workspace.signal import Signal

_KEPT_KEYS = 8
_VERSION = version("pcstudio")
_METHOD = 6
"""Raise it whenever reading, preparing or classifying changes within a release, so that no old answer is served."""


class ClassifiedCollection(Collection):
    """Keeps a result and an embedding for each object, under the picked model and up axis."""

    def __init__(self, folder: Path, preferences: Path | None) -> None:
        self.complaints: deque[str] = deque()
        """Trouble with the saved workspace that the user has not yet been told of."""
        self.wake: Callable[[], None] = lambda: None
        """Called, from any thread, when a complaint arrives."""
        super().__init__(folder, self._take_complaint, preferences)
        self.answered: Signal[[Ids]] = Signal()
        self.found_data_set: Signal[[Entry, list[Row]]] = Signal()
        """A file has turned out to hold many objects."""
        self.answers_reset: Signal[[]] = Signal()
        self.model_changed: Signal[[]] = Signal()
        """With none picked, the current object is one of another model's."""
        self.overridden: Signal[[]] = Signal()
        self.files_changed: Signal[[Ids]] = Signal()
        self.override_title = ""
        self.override_models: Mapping[str, str] = {}
        """For each model whose answers are overridden, the one that gives those shown."""
        self._overrides: Mapping[str, Result] | None = None
        self._flags: dict[str, Mapping[str, str]] = {}
        self._answers: dict[str, Result] = {}
        self._probabilities: dict[str, np.ndarray] = {}
        self._indexes: dict[str, EmbeddingIndex] = defaultdict(EmbeddingIndex)
        self._in_view = DEFAULT_MODEL
        self._cache = Cache(folder)
        self.removed.connect(self._forget)
        self.picked: str | None = None
        """The user's choice of model. With none, a scene's objects are named by the one that suits it."""
        self.up: SignedAxis | None = self.setting("up") if self.setting("up") in SIGNED_AXES else None
        self.unit: Unit | None = self.setting("unit") if self.setting("unit") in UNITS else None
        """Of the files that state none."""
        self.without: tuple[str, ...] = tuple(self.setting("without", ()))
        """The classes that cannot occur in this project."""
        self.answers_key = ""
        try:
            # Format version 1 knew no difference between the default and a choice of it.
            saved = self.setting("model", DEFAULT_MODEL)
            model = self.setting("picked", None if saved == DEFAULT_MODEL else saved)
            along = model and moved_along(model, self.setting("location", str(folder)), folder)
            self.set_model(along if along and along.exists() else model and rehomed(model))
        except ModelError as error:
            self._complain(f"{error}. Using {DEFAULT_MODEL} instead.")
            self.set_model(None)

    def close(self) -> None:
        super().close()
        self._cache.close()

    @property
    def model(self) -> str:
        """The picked one, or else the current object's. The map shows its objects, and Teach its fit."""
        return self.picked or self._in_view

    def model_of(self, id: str) -> str:
        """The one that names and embeds this object."""
        return self.picked or self.entries[id].model or DEFAULT_MODEL

    def set_model(self, model: str | Path | None) -> None:
        """Also notices new weights under the same name. Raises ModelError, and then changes nothing."""
        self._ask(str(model) if model else None, self.up, self.unit, self.without)

    def set_up(self, up: SignedAxis | None) -> None:
        """None leaves it to each file."""
        self._ask(self.picked, up, self.unit, self.without)

    def set_unit(self, unit: Unit | None) -> None:
        """For the files that state none."""
        self._ask(self.picked, self.up, unit, self.without)

    def set_without(self, classes: Iterable[str]) -> None:
        """Switches these classes off in every model that has them, and all others on."""
        self._ask(self.picked, self.up, self.unit, tuple(sorted(classes)))

    def up_of(self, id: str) -> Direction | None:
        """As the user gives it, or else the file."""
        entry = self.entries[id]
        return entry.up or self.up or (entry.facts.up if entry.facts else None)

    def row(self, id: str, label: str = "") -> Row:
        """The object as requests name it."""
        entry = self.entries[id]
        part = self.entries[next(iter(self._children[id]))] if id in self._children else entry
        source = replace(entry.source, unit=unit) if (unit := self.unit or part.unit) else entry.source
        return Row(id, source, entry.up or self.up, entry.name, label, self.model_of(id), self.without)

    def is_scene(self, id: str) -> bool:
        """It has been split, or looks like a scene and the user has not said otherwise."""
        entry = self.entries[id]
        return id in self._children or (entry.facts is not None and entry.facts.scene and not entry.whole)

    def set_scene(self, id: str, scene: bool) -> None:
        """False is the user's word that it is one object."""
        self.entries[id].whole = not scene
        self._store.save([self.entries[id]], "place")
        self.changed.emit([id])
        self.answered.emit([id])

    def is_answered(self, id: str) -> bool:
        """Whether it has an embedding under the present model, even if it has no class."""
        return id in self._answers

    def told_up(self, id: str) -> tuple[Direction | None, bool]:
        """What the model took for up in this object, and whether that was predicted."""
        result = self._answers.get(id)
        return (result.up, result.stood_up) if result else (None, False)

    def model_result(self, id: str) -> Result | None:
        """As `result`, but never a taught one."""
        result = self._answers.get(id)
        return result if result and result.top and not self.is_scene(id) else None

    def result(self, id: str) -> Result | None:
        """What the row shows. None for a scene, and for an object that has no class yet."""
        if self._overrides is not None and id in self._overrides and id in self._answers:
            return None if self.is_scene(id) else self._overrides[id]
        return self.model_result(id)

    def is_unsure(self, id: str) -> bool:
        """A label settles it, whatever the model says."""
        return id in self.entries and not self.entries[id].label and bool((result := self.result(id)) and result.unsure)

    def unsure_count(self) -> int:
        """Of all objects, listed or not."""
        results = self._answers if self._overrides is None else {**self._answers, **self._overrides}
        return sum(1 for id, result in results.items() if result.unsure and self.is_unsure(id))

    def embeddings(self, ids: Iterable[str] | None = None, model: str = "") -> tuple[Ids, np.ndarray]:
        """Those of these ids, or of all, that this model or `self.model` has answered and are no scenes; a row each."""
        wanted = (id for id in (self.entries if ids is None else ids) if id in self.entries and not self.is_scene(id))
        return self._indexes[model or self.model].embeddings(wanted)

    def probabilities(self, ids: Ids) -> np.ndarray:
        """Of each class, for objects that one model has answered; never taught ones."""
        return np.array([self._probabilities[id] for id in ids])

    def similar(self, id: str, count: int) -> list[tuple[str, float]]:
        """The nearest other objects, with their cosine similarity."""
        nearest = self._indexes[self.model_of(id)].similar(id, 4 * count)
        return [pair for pair in nearest if not self.is_scene(pair[0])][:count]

    def thumbnail(self, id: str) -> bytes | None:
        """A PNG."""
        return self._cache.thumbnail(id)

    def record(self, readings: Iterable[RowReading]) -> None:
        """Takes in what the inference process found."""
        touched, answers, data_sets = [], [], []
        for reading in readings:
            if (entry := self.entries.get(reading.id)) is None:
                continue
            touched.append(entry)
            entry.missing = reading.stamp is None
            if entry.missing:
                continue
            if isinstance(found := reading.outcome, list):
                data_sets.append((entry, found))
            elif isinstance(found, str):
                entry.stamp, entry.error = reading.stamp, found
            else:
                entry.stamp, entry.error, entry.facts = reading.stamp, "", found.facts
                self._cache.keep_thumbnail(entry, found.thumbnail)
                answers.append((entry, found.output))
        for entry, output in answers:
            self._put(entry.id, output)
        self._store.save_readings(touched)
        self._cache.keep(self.answers_key, answers)
        self.changed.emit([entry.id for entry in touched])
        if answers:
            self.answered.emit([entry.id for entry, _ in answers])
        for entry, rows in data_sets:
            self.found_data_set.emit(entry, rows)

    def recall(self) -> Iterator[None]:
        """Brings back saved answers, a page a step."""
        key = self.answers_key
        for page in self._cache.recall(key):
            if key != self.answers_key:
                return
            good = [saved for saved in page if saved[0] in self.entries and self.entries[saved[0]].stamp == saved[1]]
            for id, _, facts, output in good:
                self.entries[id].facts = facts
                self._put(id, output)
            self.changed.emit(ids := [saved[0] for saved in good])
            self.answered.emit(ids)
            yield

    def set_missing(self, ids: Ids, missing: bool) -> None:
        """Their labels and answers stay."""
        for id in ids:
            self.entries[id].missing = missing
        self.changed.emit(ids)

    def invalidate(self, ids: Ids) -> None:
        """Forgets all that was read from these objects' files, and keeps their labels."""
        for id in ids:
            entry = self.entries[id]
            entry.stamp, entry.error, entry.missing = None, "", False
        self._forget(ids)
        self.changed.emit(ids)
        self.files_changed.emit(ids)

    def override_results(
        self, results: Mapping[str, Result] | None, title: str = "taught", models: Mapping[str, str] | None = None
    ) -> None:
        """Shows these in place of the model's results, until None ends it or the model changes."""
        self._overrides = results
        self.override_title, self.override_models = ("", {}) if results is None else (title, models or {})
        self.changed.emit(list(self.entries))
        self.overridden.emit()

    def set_flags(self, owner: str, flags: Mapping[str, str]) -> None:
        """Warnings by id, in place of the ones that this owner set before."""
        touched = {*self._flags.get(owner, ()), *flags}
        self._flags[owner] = flags
        self.changed.emit([id for id in touched if id in self.entries])

    def flags(self, id: str) -> list[str]:
        """The warnings on this row."""
        return [flags[id] for flags in self._flags.values() if id in flags]

    def _ask(self, model: str | None, up: SignedAxis | None, unit: Unit | None, without: tuple[str, ...]) -> None:
        asked = (
            model,
            list(map(model_stamp, [model] if model else SHIPPED_MODELS)),
            up,
            unit,
            without,
            _VERSION,
            _METHOD,
        )
        key = hashlib.blake2b(ascii(asked).encode(), digest_size=8).hexdigest()
        if key == self.answers_key:
            return
        self.picked, self.up, self.unit, self.without, self.answers_key = model, up, unit, without, key
        keys = [key, *(other for other in self.setting("answer_keys", []) if other != key)]
        for stale in keys[_KEPT_KEYS:]:
            self._cache.forget_key(stale)
        settings = {"picked": model, "up": up, "unit": unit, "without": without, "answer_keys": keys[:_KEPT_KEYS]}
        for name, value in settings.items():
            self.set_setting(name, value)
        for found in (self._answers, self._probabilities, self._indexes):
            found.clear()
        self.override_results(None)
        self.answers_reset.emit()

    def _view(self, id: str | None) -> None:
        """An unsplit scene has no model of its own."""
        if id and id in self.entries and (id in self._children or not self.is_scene(id)):
            before = self.model
            self._in_view = self.entries[next(iter(self._children.get(id, [id])))].model or DEFAULT_MODEL
            if self.model != before:
                self.model_changed.emit()

    def _put(self, id: str, output: Output) -> None:
        if not len(index := self._indexes[self.model_of(id)]):
            index.reserve(len(self.entries), len(output.embedding))
        self._answers[id], self._probabilities[id] = output.result, output.probabilities
        index.put(id, output.embedding)

    def _forget(self, ids: Ids) -> None:
        for id in ids:
            self._answers.pop(id, None)
            self._probabilities.pop(id, None)
            for index in self._indexes.values():
                index.drop(id)
        self._cache.forget(ids)

    def _take_complaint(self, text: str) -> None:
        self.complaints.append(text)
        self.wake()
