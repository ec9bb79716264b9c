"""What the inference process sends back."""

from typing import NamedTuple

import numpy as np

from pcstudio.geometry.perturbation import Perturbation
from pcstudio.inference.messages import Message
from pcstudio.inference.source import Source, Stamp
from pcstudio.settings.names import SignedAxis

Vector = tuple[float, float, float]
Direction = SignedAxis | Vector


class Facts(NamedTuple):
    """Learned by reading the source, whatever the model."""

    points: int
    is_mesh: bool
    size: Vector
    """Extents along x, y and z: in metres if `unit` is known, and else in the file's units."""
    radius: float
    """Root mean square distance from the centre."""
    scene: bool = False
    has_colors: bool = False
    has_intensity: bool = False
    dropped: int = 0
    digest: str = ""
    """Recognises the file after it has moved."""
    invalid: int = 0
    unit: str | None = None
    """The file's own, or else the one that it was read in."""
    crs: str = ""
    up: SignedAxis | None = None
    """As the file states it."""
    fields: tuple[str, ...] = ()
    support: Vector | None = None
    """The normal of the patch of floor or the turntable that it stands on, which is left out."""


class Result(NamedTuple):
    """A model's answer for one object. A model with no classes leaves it blank."""

    label: str
    confidence: float
    unsure: bool
    top: tuple[tuple[str, float], ...]
    up: Direction | None = None
    """What the model was told is up."""
    stood_up: bool = False
    """That direction was predicted, and is not the one that the model would have assumed."""
    suggestion: str | None = None
    """A shipped model that may well know what this one is unsure of."""


class Row(Message):
    """An object of the table."""

    id: str
    source: Source
    up: Direction | None
    name: str = ""
    label: str = ""
    model: str = ""
    """The one that names and embeds it."""
    without: tuple[str, ...] = ()
    """Classes that cannot occur."""


class Readiness(Message):
    """Where the model runs, and whether its compiled kernels are loaded yet."""

    device: str
    compiled: bool
    gpus: tuple[str, ...] = ()
    """The devices that could be chosen besides the CPU."""
    trouble: str = ""
    """Why no GPU is used, though there is one."""


class Output(Message):
    """A model's result for an object, with all that teaching builds on."""

    result: Result
    embedding: np.ndarray
    probabilities: np.ndarray


class Classified(Message):
    """All that the table keeps of an object that could be read."""

    facts: Facts
    output: Output
    thumbnail: bytes


class RowReading(Message):
    """What came of one row. `stamp` is None where its file has gone."""

    id: str
    stamp: Stamp | None
    outcome: Classified | list[Row] | str
    """Or the objects of a file that holds a data set, or the reason why there is no answer."""


class Shown(Message):
    """An object's points, ready to draw."""

    id: str
    points: np.ndarray
    """(n, 3) float32 in about the unit ball; every prefix is a fair sample."""
    centre: np.ndarray
    scale: float
    total: int
    indices: np.ndarray | None = None
    """Of those points in the source's cloud; None for samples of a mesh's surface."""
    colors: np.ndarray | None = None
    intensity: np.ndarray | None = None
    vertices: np.ndarray | None = None
    """With `faces`, a mesh that is small enough to draw whole."""
    faces: np.ndarray | None = None
    vertex_colors: np.ndarray | None = None

    def normalised(self, lengths: np.ndarray) -> np.ndarray:
        """From the file's frame to that of `points`."""
        return ((lengths - self.centre) / self.scale).astype(np.float32)


class PerturbedResult(Message):
    """What became of the current object under a perturbation."""

    perturbation: Perturbation
    points: np.ndarray
    """Those that the model read."""
    aligning: np.ndarray
    """From the file's frame to the PCA frame."""
    stable: bool
    projected: np.ndarray
    result: Result | None = None
    """None where the perturbation changes nothing."""
    before: Result | None = None
    shift: float = 0.0
    """How far the embedding moved, as a share of its length."""


class Rebuilt(Message):
    """The decoded cloud and the three generated views, with the name of the model that drew them."""

    model: str
    points: np.ndarray
    generated: np.ndarray


class Neighbours(Message):
    """Indices into `points`, nearest first."""

    points: np.ndarray
    point: int
    in_space: np.ndarray
    in_features: np.ndarray


class Poses(Message):
    """One model's class for the object as it lies, and for each rotation so far."""

    model: str
    unturned: str
    labels: list[str]


class Axes(Message):
    """The mean, spread and principal axes of embeddings, and the model's own examples with their classes."""

    mean: np.ndarray
    spread: np.ndarray
    axes: np.ndarray
    examples: np.ndarray
    names: list[str]


class Copied(Message):
    """How many objects were written, and why each that failed did."""

    added: int
    failures: list[str]


class FitSummary(Message):
    """What a taught head learned from, and how well."""

    examples: int
    classes: list[str]
    taught: int
    """How many of the classes have examples."""
    size: bool
    up: bool
    accuracies: list[tuple[bool, bool, float | None]]
    """Cross-validated, by whether size and up are used."""
    doubts: dict[str, str]
    """For each label that looks wrong, by id, the likelier class."""

    def accuracy(self, size: bool, up: bool) -> float | None:
        """None where there are too few examples, or that was not tried."""
        return next((value for *cues, value in self.accuracies if cues == [size, up]), None)


class Refitted(Message):
    """A fit and its answers: for each id, its best classes' numbers and their probabilities."""

    fit: FitSummary
    draft: str
    """The folder of a model that gives these answers."""
    ids: list[str]
    best: np.ndarray
    probabilities: np.ndarray
    unsure: np.ndarray


class SceneOverlay(Message):
    """What a split into `count` objects says of each point on screen."""

    count: int
    numbers: np.ndarray
    """0 for none, else the object's place in its list, from 1."""
    structure: np.ndarray
    """What it is if it is in no object, as a place in `kinds`."""
    kinds: list[str]
    overhead: np.ndarray
    """Upper walls and ceiling."""
    up: np.ndarray
    boxes: np.ndarray | None = None
    """(count, 8, 3): the corners of each object's upright box, of which every second one is at its top."""
    follows: str = ""
    """In a preview, the checked scans whose objects it takes over."""


class Parts(Message):
    """A split's records, each with the old record that held much the same points, or ""."""

    up: Vector
    records: dict[str, str]
    model: str
    """The shipped one that names this kind of scene's objects."""
    labels: list[str]
    """For each record: the file's own or a checked scan's, if any."""
    follows: str
    """The names of those scans."""


class CutOut(Message):
    """The new object's record, and by old record what is left of each that gave points ("" for nothing)."""

    record: str
    left: dict[str, str]
