"""Refits a taught head on the table's objects. It keeps what it is told of them, so a refit sends only labels."""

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
from pcstudio.models.folder import save_model
from pcstudio.models.network import NetworkOutput
from pcstudio.models.orientation import assumed_up
from pcstudio.teaching import fit as teaching
from pcstudio.teaching.examples import Example, backbone_of
from pcstudio.teaching.fit import TeachResult


@dataclass
class _Memory:
    examples: dict[str, Example] = field(default_factory=dict)
    embeddings: dict[str, np.ndarray] = field(default_factory=dict)
    result: TeachResult | None = None
    taught_from: tuple = ()
    grouped: list[Example] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)


_memories: dict[str, _Memory] = {}


@requests.Remember.handler
def _remember(request: requests.Remember, context: Context) -> None:
    if request.session not in _memories:
        _memories.clear()
    memory, model = _memories.setdefault(request.session, _Memory()), context.model(request.model)
    for row, embedding, told in zip(request.rows, request.embeddings, request.told, strict=True):
        example = Example(partial(context.shape, row.source, model), as_up(row.up or model.card.up))
        example.keep_embedding(embedding, as_up(told))
        memory.examples[row.id], memory.embeddings[row.id] = example, embedding


@requests.Forget.handler
def _forget(request: requests.Forget, context: Context) -> None:
    _memories.clear()


@requests.Refit.handler
def _refit(request: requests.Refit, context: Context) -> replies.Refitted | None:
    if (memory := _recall(request.session, request.ids)) is None:
        return None
    base, labelled = context.model(request.model), list(request.labels)
    chosen = [labelled[at] for at in teaching.choose_examples(list(request.labels.values()))]
    taught_from = (
        [memory.examples[id] for id in chosen],
        [request.labels[id] for id in chosen],
        request.size,
        request.up,
    )
    if memory.result is None or taught_from != memory.taught_from:
        result = teaching.teach_examples(base, *taught_from, context.monitor)
        save_model(result.model, request.draft)
        memory.result, memory.taught_from = result, taught_from
    result, backbone, found = memory.result, backbone_of(base), {}
    for id in context.monitor.track("Answering", request.ids):
        example = memory.examples[id]
        up = assumed_up(result.model.card, example.up)
        with suppress(PcstudioError):  # The file has changed or gone, which its row is about to say.
            found[id] = example.embedding(backbone, up), example.measures(up) if any(result.cues) else np.zeros(COUNT)
    embeddings, measures = map(np.stack, zip(*found.values(), strict=True))
    answers = result.model.answer_from(NetworkOutput(None, embeddings, None), measures)
    accuracies = [(*choice, accuracy) for choice, accuracy in result.accuracies.items()]
    doubts = {chosen[at]: likelier for at, likelier in result.doubts.items()}
    fit = replies.FitSummary(len(chosen), result.model.classes, *result.cues, accuracies, doubts)
    return replies.Refitted(fit, list(found), *answers.ranking(), answers.unsure)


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
    return memory if memory and all(id in memory.examples for id in ids) else None
