"""All that the workspace may ask of the inference process, each with the type of its reply."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from pcstudio.geometry.perturbation import Perturbation
from pcstudio.geometry.region import Region
from pcstudio.inference import replies
from pcstudio.inference.messages import Message, Request
from pcstudio.inference.replies import Direction, Facts, Result, Row, Vector
from pcstudio.inference.source import Source
from pcstudio.scenes.controls import Controls
from pcstudio.settings.names import SignedAxis

if TYPE_CHECKING:  # It would load pydantic before the process has been started.
    from pcstudio.settings.job import DataUp

VALUE_TYPES = (Controls, Facts, Perturbation, Region, Result, Source)
"""What messages may hold besides other messages, arrays and JSON's own types."""


class Preload(Request[None], module="classify"):
    """Imports torch."""


class WarmUp(Request[replies.Readiness], module="classify"):
    """Loads all that a drop needs and runs it once, so that the first drop does not wait."""

    model: str


class Classify(Request[list[replies.RowReading]], module="classify"):
    """Reads and classifies rows. The readings come in parts."""

    rows: list[Row]


class DrawPoints(Request[replies.Shown], module="view"):
    """At most `budget` points to draw. It needs no model, so a cloud shows even where it cannot be classified."""

    id: str
    source: Source
    budget: int


class ReadField(Request[np.ndarray], module="view"):
    """One field's values at these points of the source."""

    source: Source
    name: str
    indices: np.ndarray


class ExportCloud(Request[None], module="view", threaded=True):
    """Writes every point of the source, or else `points`, turned about `centre`, as PLY."""

    path: str
    source: Source
    rotation: np.ndarray
    centre: np.ndarray
    points: np.ndarray | None


class Inspect[R](Request[R], module="inspect"):
    """A question about the object on screen. Points come back as lengths in the file's own frame, unturned."""

    row: Row
    model: str
    perturbation: Perturbation


class ClassifyPerturbed(Inspect[replies.PerturbedResult]):
    """The PCA frame and views, and under an active perturbation the result and how far the embedding moved."""


class Rebuild(Inspect[replies.Rebuilt]):
    """What an auto-encoder draws from the object's code: the picked model if it is one, else the shipped one."""


class PredictUp(Inspect[np.ndarray]):
    """The object's up direction, by the picked model if it predicts one, else by the shipped one."""


class WeighPoints(Inspect[np.ndarray]):
    """How much each drawn point counted: the model's own points under damage, else those that `DrawPoints` gives."""

    budget: int


class FindSupport(Inspect[np.ndarray]):
    """A mask of the points that `DrawPoints` gives: those of the floor or turntable that the model did not see."""

    budget: int


class FindNeighbours(Inspect[replies.Neighbours]):
    """One point's neighbours in space and in the auto-encoder's feature space."""

    point: int


class TryRotations(Request[replies.Poses], module="inspect"):
    """A model's classes for `count` random poses, with no word of which way is up. The reply grows part by part."""

    source: Source
    models: list[str]
    count: int


class EmbedRotations(Request[np.ndarray], module="inspect"):
    """Embeddings of randomly rotated copies, with no word of which way is up."""

    source: Source
    model: str


class FindAxes(Request[replies.Axes], module="project"):
    """Principal axes of these embeddings and, with `backdrop`, of the examples that the model keeps of its classes."""

    model: str
    embeddings: np.ndarray
    backdrop: bool


class RunTsne(Request[np.ndarray], module="project", threaded=True):
    """Places on a plane for these points."""

    points: np.ndarray


class ListDataset(Request[list[Row]], module="datasets", threaded=True):
    """A data set's objects of these keys, or of this class, or all."""

    dataset: str
    up: "DataUp | None"
    keys: list[str] | None
    label: str | None


class DrawSamples(Request[dict[str, np.ndarray]], module="datasets", threaded=True):
    """Thumbnails of a data set's objects, by key."""

    dataset: str
    up: SignedAxis | None
    keys: list[str]


class SortIntoFolders(Request[replies.Copied], module="folders", threaded=True):
    """Copies each row into a folder named after its label, or with none into `unsure`. Part of a file becomes a PLY."""

    folder: str
    rows: list[Row]


class WriteExamples(Request[replies.Copied], module="folders", threaded=True):
    """Writes the rows, standing along `axis`, as an NPZ data set: folders could not hold every class name as it is."""

    path: str
    rows: list[Row]
    axis: SignedAxis


class Teach[R](Request[R], module="teach"):
    """A step of a teaching session. The process keeps the newest session's objects, so a refit sends only labels."""

    session: str


class Remember(Teach[None]):
    """Adds objects that one model has answered to the session, or replaces them."""

    rows: list[Row]
    embeddings: np.ndarray
    probabilities: np.ndarray
    unsure: np.ndarray
    told: list[Direction | None]
    """The up direction that each embedding was made under."""


class Refit(Teach[dict[str, replies.Refitted] | None]):
    """Answers for `ids`, by the model that they build on. None where the objects must be sent again."""

    ids: list[str]
    labels: dict[str, str]
    discarded: list[Row]
    """Examples of what is not an object."""
    keep_classes: bool
    size: bool | None
    up: bool | None
    drafts: str
    """The folder that each fitted model is saved under."""


class FindGroups(Teach[list[list[str]]]):
    """Groups of alike objects, the most typical first."""

    ids: list[str]


class MeasureAhead(Teach[None]):
    """Measures every object while the user is still labelling, so that no refit has to read files."""

    ids: list[str]


class Forget(Request[None], module="teach"):
    """Ends the teaching session."""


class SaveModel(Request[None], module="teach"):
    """Copies a refit's draft to a new model folder."""

    draft: str
    folder: str


class SceneRequest[R](Request[R], module="scenes", threaded=True):
    """Work on a scene. An object of it is named by the path of its record (`pcstudio.scenes.part_record`)."""

    source: Source


MOST_CHECKED_ROOMS = 30


class CheckedScene(Message):
    """A split room in which the user has labelled or discarded objects. Another scan of it takes those over."""

    source: Source
    up: Vector
    labels: dict[str, str]
    """By record; empty where the user has given none."""
    discarded: list[str]


class PreviewSplit(SceneRequest[replies.SceneOverlay]):
    """What a split would make of the `drawn` points: their indices or, for a mesh, their places."""

    up: SignedAxis | None
    controls: Controls
    checked: list[CheckedScene]
    drawn: np.ndarray


class SplitIntoParts(SceneRequest[replies.Parts]):
    """Splits the scene into records in `folder`, which take the place of the `old` ones."""

    up: SignedAxis | None
    controls: Controls | None
    """None takes the objects that the file marks itself."""
    checked: list[CheckedScene]
    folder: str
    old: list[str]


class PartsRequest[R](SceneRequest[R]):
    """Work on these objects of a split scene."""

    records: list[str]
    up: Vector


class OverlayParts(PartsRequest[replies.SceneOverlay]):
    """The object of each `drawn` point."""

    drawn: np.ndarray


class Merge(PartsRequest[str]):
    """One record of all their points."""


class Cut(PartsRequest[replies.CutOut]):
    """Makes an object of what the region holds. `selected` are places in `records`."""

    selected: list[int]
    region: Region
    cutaway: bool


class Reshape(PartsRequest[dict[str, str]]):
    """Gives the record at `target` the outlined points, ground included, or takes them from it.

    The reply has a new record for each that changed, or "" where too little is left of it.
    """

    target: int
    region: Region
    adding: bool


SceneExport = Literal["objects", "labelled", "tables", "inventory", "counts", "footprints", "report"]


class NamedPart(Message):
    """An object of a scene as the table shows it. A label of the user's has no confidence."""

    number: int
    label: str
    confidence: float | None
    unsure: bool


class NamedScene(Message):
    """A split scene as the table shows it."""

    source: Source
    records: list[str]
    up: Vector
    parts: list[NamedPart]


class ExportScenes(Request[None], module="scenes", threaded=True):
    """Writes a folder of all tables, with or without the objects; one scene with its labels; or one of the tables."""

    what: SceneExport
    path: str
    scenes: list[NamedScene]
    colors: dict[str, str]
    """Of the classes, for the report."""
