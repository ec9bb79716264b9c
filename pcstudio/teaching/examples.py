"""The objects that a head is taught from. Each keeps what has been found of it, so that a refit finds nothing twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched
from typing import Any, NamedTuple

import numpy as np

from pcstudio.datasets.duplicates import signatures
from pcstudio.errors import ShapeError
from pcstudio.geometry.measures import measure
from pcstudio.geometry.prepare import FEWEST_POINTS, PreparedCloud
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.models.answers import Answers
from pcstudio.models.model import Model
from pcstudio.models.orientation import OrientedCloud
from pcstudio.monitor import Monitor

COPY_SHARES = (0.6, 0.3)
_AT_ONCE = 32


class Features(NamedTuple):
    """Of n objects and their copies, the original first."""

    embeddings: np.ndarray
    """(n, copies, d)."""
    measures: np.ndarray
    """(n, copies, measures.COUNT)."""


@dataclass(eq=False)
class Example:
    """One object, under one backbone."""

    load: Callable[[], PreparedCloud]
    up: Up | None
    """As the user, the file or the base model's card gives it."""
    _found: dict[tuple[object, ...], Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, cloud: PreparedCloud, up: Up | None, base: Model) -> "Example":
        """With the given direction, else the file's, else that of the base model's card."""
        return cls(lambda: cloud, cloud.up or base.card.up if up is None else up)

    def keep_embedding(self, embedding: np.ndarray, up: Up | None) -> None:
        """One that the backbone has already given, when told this direction."""
        self._found[_key("embedding", up)] = embedding

    def keep_answer(self, probabilities: np.ndarray, unsure: bool) -> None:
        """The base model's own."""
        self._found["answer",] = probabilities, unsure

    def under(self, up: Up | None) -> "Example":
        """The same object, and all that is known of it, with another direction for up."""
        other = Example(self.load, up)
        other._found = self._found
        return other

    def embedding(self, backbone: Model, up: Up | None) -> np.ndarray:
        """(d,)."""
        return self._get("embedding", up, lambda: backbone.embed([self.load()], up)[0])

    def measures(self, up: Up | None) -> np.ndarray:
        """A head that was taught without up ignores the upright measures, so one set serves both."""
        up = self.up if up is None else up
        return self._get("measures", up, lambda: measure(self.load(), up))

    def signature(self) -> np.ndarray:
        """What recognises it in a data set."""

        def make() -> np.ndarray:
            points = self.load().points
            return signatures(points[None].astype(np.float32), np.array([len(points)]))[0]

        return self._get("signature", None, make)

    def _get(self, what: str, up: Up | None, make: Callable[[], np.ndarray]) -> np.ndarray:
        if (key := _key(what, up)) not in self._found:
            self._found[key] = make()
        return self._found[key]


def backbone_of(model: Model) -> Model:
    """The network alone, which takes `up` as it is given."""
    plain = {"teaching": None, "corrections": (), "switched_off": (), "up": None, "finds_up": False}
    return Model(model.card.model_copy(update=plain), model.network)


def answers_of(base: Model, examples: Sequence[Example]) -> Answers:
    """The model's probabilities for them, and which it is unsure of, when it is told each one's up."""
    if lacking := [one for one in examples if ("answer",) not in one._found]:
        found = base.answer([OrientedCloud(one.load(), one.up) for one in lacking])
        for one, probabilities, unsure in zip(lacking, found.probabilities, found.unsure, strict=True):
            one.keep_answer(probabilities, unsure)
    probabilities, unsure = map(np.array, zip(*(one._found["answer",] for one in examples), strict=True))
    return Answers(base.classes, probabilities[:, :0], probabilities, unsure, probabilities[:, :0], None)


def describe(backbone: Model, examples: Sequence[Example], upright: bool, copied: bool, monitor: Monitor) -> Features:
    """With `upright`, the backbone is told each example's up; with `copied`, thinner copies follow each."""
    what = "copies" if copied else "embedding"
    ups = {example: example.up if upright else None for example in examples}
    lacking = monitor.track("Describing examples", [one for one, up in ups.items() if _key(what, up) not in one._found])
    for some in batched(lacking, _AT_ONCE):
        copies = [_with_copies(backbone, one.load()) if copied else [one.load()] for one in some]
        clouds = [OrientedCloud(cloud, ups[one]) for one, own in zip(some, copies, strict=True) for cloud in own]
        embeddings = backbone.embed(clouds).reshape(len(some), len(copies[0]), -1)
        for one, own, rows in zip(some, copies, embeddings, strict=True):
            found = (rows, np.stack([measure(cloud, ups[one]) for cloud in own])) if copied else rows[0]
            one._found[_key(what, ups[one])] = found

    def features(one: Example) -> tuple[np.ndarray, np.ndarray]:
        found = one._found[_key(what, ups[one])]
        return found if copied else (found[None], one.measures(ups[one])[None])

    return Features(*map(np.stack, zip(*map(features, examples), strict=True)))


def _key(what: str, up: Up | None) -> tuple[object, ...]:
    return (what,) if up is None else (what, *up_vector(up))


def _with_copies(backbone: Model, cloud: PreparedCloud) -> list[PreparedCloud]:
    """Scans of one class differ in density, which a few examples do not show."""
    points = np.random.default_rng(0).permutation(cloud.points) * cloud.scale
    counts = (max(int(share * len(points)), FEWEST_POINTS + 8) for share in COPY_SHARES)
    try:
        copies = (backbone.prepare(points[:count]) for count in counts)
        return [cloud, *(replace(copy, unit_stated=cloud.unit_stated, place=cloud.place) for copy in copies)]
    except ShapeError:  # Too little is left of an object that was barely a shape.
        return [cloud] * (1 + len(COPY_SHARES))
