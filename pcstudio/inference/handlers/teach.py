"""Refits each model on the labels of its objects. It keeps what it is told of them, so a refit sends only labels."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from pcstudio.embeddings.groups import find_groups
from pcstudio.errors import PcstudioError
from pcstudio.geometry.measures import COUNT
from pcstudio.inference import replies, requests
from pcstudio.inference.context import Context, as_up
from pcstudio.inference.replies import Direction, Row
from pcstudio.models.answers import Answers
from pcstudio.models.folder import save_model
from pcstudio.models.model import Model
from pcstudio.models.network import NetworkOutput
from pcstudio.models.orientation import assumed_up
from pcstudio.settings.names import NOT_AN_OBJECT
from pcstudio.teaching import fit as teaching
from pcstudio.teaching.correct import correct_examples
from pcstudio.teaching.examples import Example, answers_of, backbone_of
from pcstudio.teaching.fit import TeachResult


@dataclass
class _Memory:
    rows: dict[str, Row] = field(default_factory=dict)
    examples: dict[str, Example] = field(default_factory=dict)
    as_told: dict[str, Example] = field(default_factory=dict)
    """The same, each with the up direction that its model took."""
    embeddings: dict[str, np.ndarray] = field(default_factory=dict)
    fits: dict[str, tuple[tuple, TeachResult, str]] = field(default_factory=dict)
    """By base model: what it was last taught from, the result, and where that is saved."""
    grouped: list[Example] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)

    def add(self, row: Row, told: Direction | None, model: Model, context: Context) -> Example:
        example = Example(partial(context.shape, row.source, model), as_up(row.up or model.card.up))
        self.rows[row.id], self.examples[row.id], self.as_told[row.id] = row, example, example.under(as_up(told))
        return example


_memories: dict[str, _Memory] = {}


@requests.Remember.handler
def _remember(request: requests.Remember, context: Context) -> None:
    if request.session not in _memories:
        _memories.clear()
    memory, model = _memories.setdefault(request.session, _Memory()), context.model(request.rows[0].model)
    columns = request.rows, request.embeddings, request.probabilities, request.unsure, request.told
    for row, embedding, probabilities, unsure, told in zip(*columns, strict=True):
        example = memory.add(row, told, model, context)
        example.keep_embedding(embedding, as_up(told))
        example.keep_answer(probabilities, unsure)
        memory.embeddings[row.id] = embedding


@requests.Forget.handler
def _forget(request: requests.Forget, context: Context) -> None:
    _memories.clear()


@requests.Refit.handler
def _refit(request: requests.Refit, context: Context) -> dict[str, replies.Refitted] | None:
    if (memory := _recall(request.session, request.ids)) is None:
        return None
    labels = dict(request.labels)
    for row in request.discarded:
        with suppress(PcstudioError):  # Its scene has changed or gone.
            if row.id not in memory.examples:
                context.shape(row.source, model := context.model(row.model))
                memory.add(row, assumed_up(model.card, row.up), model, context)  # type: ignore[arg-type]
            labels[row.id] = NOT_AN_OBJECT
    found = {}
    for name in dict.fromkeys(memory.rows[id].model for id in labels):
        own = {id: label for id, label in labels.items() if memory.rows[id].model == name}
        base = context.model(name, memory.rows[next(iter(own))].without)
        keeping = request.keep_classes and bool(base.classes)
        ids = [id for id in request.ids if memory.rows[id].model == name]
        if not ids or not (keeping or len(set(own.values())) > 1):
            continue
        labelled = list(own)
        chosen = [labelled[at] for at in teaching.choose_examples(list(own.values()))]
        examples = [(memory.as_told if keeping else memory.examples)[id] for id in chosen]
        taught_from = (examples, [own[id] for id in chosen], request.size, *[request.up] * (not keeping))
        if name not in memory.fits or taught_from != memory.fits[name][0]:
            fit: Callable[..., TeachResult] = correct_examples if keeping else teaching.teach_examples
            result = fit(base, *taught_from, context.monitor)
            draft = str(Path(request.drafts, f"{zlib.crc32(ascii(name).encode()):x}", "taught"))
            save_model(result.model, draft)
            memory.fits[name] = taught_from, result, draft
        _, result, draft = memory.fits[name]
        ids, answers = (_corrected if keeping else _taught)(memory, base, result, ids, context)
        accuracies = [(*choice, accuracy) for choice, accuracy in result.accuracies.items()]
        doubts = {chosen[at]: likelier for at, likelier in result.doubts.items() if chosen[at] in request.labels}
        taught = len(set(own.values()))
        summary = replies.FitSummary(len(chosen), result.model.classes, taught, *result.cues, accuracies, doubts)
        found[name] = replies.Refitted(summary, draft, ids, *answers.ranking(), answers.unsure)
    return found


def _taught(
    memory: _Memory, base: Model, result: TeachResult, ids: list[str], context: Context
) -> tuple[list[str], Answers]:
    backbone, found = backbone_of(base), {}
    for id in context.monitor.track("Answering", ids):
        example = memory.examples[id]
        up = assumed_up(result.model.card, example.up)
        with suppress(PcstudioError):  # The file has changed or gone, which its row is about to say.
            found[id] = example.embedding(backbone, up), example.measures(up) if any(result.cues) else np.zeros(COUNT)
    embeddings, measures = map(np.stack, zip(*found.values(), strict=True))
    return list(found), result.model.answer_from(NetworkOutput(None, embeddings, None), measures)


def _corrected(
    memory: _Memory, base: Model, result: TeachResult, ids: list[str], context: Context
) -> tuple[list[str], Answers]:
    measures = np.zeros((len(ids), COUNT), np.float32)
    for at, id in enumerate(context.monitor.track("Answering", ids) if result.cues.size else ()):
        with suppress(PcstudioError):
            measures[at] = memory.examples[id].measures(None)
    before = answers_of(base, [memory.as_told[id] for id in ids])
    before = before._replace(embeddings=np.array([memory.embeddings[id] for id in ids]))
    return ids, result.model.corrected(before, measures, result.model.corrections[-1:])


@requests.FindGroups.handler
def _find_groups(request: requests.FindGroups, context: Context) -> list[list[str]]:
    if not (ids := request.ids) or (memory := _recall(request.session, ids)) is None:
        return []
    objects = [memory.examples[id] for id in ids]
    if objects != memory.grouped:
        embeddings = np.stack([memory.embeddings[id] for id in ids])
        memory.groups, memory.grouped = [[ids[at] for at in group] for group in find_groups(embeddings)], objects
    return memory.groups


@requests.MeasureAhead.handler
def _measure_ahead(request: requests.MeasureAhead, context: Context) -> None:
    if memory := _recall(request.session, request.ids):
        for example in [memory.examples[id] for id in request.ids]:
            context.check()
            with suppress(PcstudioError):
                example.measures(example.up)


@requests.SaveModel.handler
def _save(request: requests.SaveModel, context: Context) -> None:
    teaching.save_taught(context.model(request.draft), Path(request.folder))


def _recall(session: str, ids: list[str]) -> _Memory | None:
    memory = _memories.get(session)
    return memory if memory and all(map(memory.examples.__contains__, ids)) else None
