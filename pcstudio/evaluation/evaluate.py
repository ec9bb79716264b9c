"""Evaluating models on a data set: which objects count, and how each model does on them."""

from dataclasses import dataclass, replace

import numpy as np

from pcstudio.datasets.duplicates import find_copies
from pcstudio.datasets.layouts import list_for
from pcstudio.datasets.listing import Listing, plain_class
from pcstudio.datasets.objects import POINTS, Objects, load_objects
from pcstudio.datasets.splits import TRAINING_SPLITS, hold_out, load_training_data
from pcstudio.errors import PcstudioError, UsageError
from pcstudio.evaluation.gallery import shown_mistakes
from pcstudio.evaluation.probe import with_svm
from pcstudio.evaluation.results import Curve, Damage, Evaluation, ModelResult, ProtocolScores
from pcstudio.evaluation.scoring import TestTransform, classify_objects, outcome_of
from pcstudio.models import kernels
from pcstudio.models.card import read_card
from pcstudio.models.folder import load_model
from pcstudio.models.model import Model
from pcstudio.models.ops.neighbours import farthest_points
from pcstudio.monitor import Monitor
from pcstudio.settings.job import EvaluationJob, Protocol
from pcstudio.settings.names import Turn

DAMAGE_LEVELS: dict[Damage, tuple[int, ...]] = {
    "points": (POINTS, 768, 512, 256, 128, 64),
    "noise": (0, 1, 2, 4, 8),
    "occlusion": (0, 10, 25, 40, 55),
}
CURVE_OBJECTS = 300
TEST_TURN: dict[Protocol, Turn] = {"z/z": "z", "z/SO3": "SO3", "SO3/SO3": "SO3", "none/none": "none"}
FITTING: dict[Turn, tuple[Protocol, ...]] = {"none": ("none/none",), "z": ("z/z", "z/SO3"), "SO3": ("SO3/SO3",)}


@dataclass
class _Candidate:
    source: str
    name: str
    model: Model
    says: list[str]
    """The model's classes in the data set's spelling, then the name for no answer."""


def evaluate(job: EvaluationJob, monitor: Monitor) -> Evaluation:
    """Scores each of the job's models on the same objects, under the same rotations."""
    # Files that do not say which way is up are taken to stand as the model's own did.
    listing = list_for(job, read_card(job.models[0]).up)
    if not listing.classes:
        raise PcstudioError(f"{listing.name} has no labels to score against: give each class a folder")
    if job.use_up and listing.up is None:
        raise UsageError("--use-up needs a data set whose up axis is known")
    kernels.expect(len(listing.items))
    notes = list(listing.notes)
    candidates = [_candidate(source, load_model(source, job.device), listing) for source in job.models]
    for number, candidate in enumerate(candidates):
        if candidate.name in (other.name for other in candidates[:number]):
            candidate.name += f" ({number + 1})"

    objects = _scored_objects(job, listing, candidates, monitor, notes)
    protocols = job.protocols or _fitting_protocols(candidates[0].model)
    classes = sorted({item.label for item in objects.items})
    results = [_result(job, candidate, objects, classes, protocols, monitor) for candidate in candidates]
    for candidate, result in zip(candidates, results, strict=True):
        invariant, unturned = candidate.model.card.invariant, result.trained_with == "none"
        # To an invariant model, objects as they are stored are upright ones.
        fitting = FITTING[result.trained_with] + (FITTING["z"] if invariant and unturned else ())
        for protocol in (p for p in protocols if p not in fitting):
            reading = (
                "which makes no difference to an invariant model"
                if invariant
                else f"so read it as {result.trained_with}/{TEST_TURN[protocol]}"
            )
            rotations = "no" if unturned else result.trained_with
            notes.append(f"{protocol}: {result.name} was trained with {rotations} rotations, {reading}.")
    if job.points and job.points < POINTS:
        notes.append(f"Each object was thinned to {job.points} random points.")
    if job.use_up:
        notes.append("The models were told which way is up.")
    for note in notes:
        monitor.note(note)
    return Evaluation(
        dataset=job.dataset,
        name=listing.name,
        up=listing.up,
        command=job.command,
        notes=tuple(notes),
        classes=tuple(classes),
        objects=tuple(item.key for item in objects.items),
        labels=tuple(objects.labels(classes).tolist()),
        models=tuple(results),
    )


def _candidate(source: str, model: Model, listing: Listing) -> _Candidate:
    own = set(listing.classes)
    spelling = {**listing.synonyms, **{plain_class(name): name for name in listing.classes}}
    says = [name if name in own else spelling.get(plain_class(name), name) for name in model.classes]
    return _Candidate(source, model.card.name, model, [*says, "(no answer)"])


def _fitting_protocols(model: Model) -> tuple[Protocol, ...]:
    return FITTING["z"] + FITTING["SO3"] if model.card.invariant else FITTING[model.card.training.rotation]


def _scored_objects(
    job: EvaluationJob, listing: Listing, candidates: list[_Candidate], monitor: Monitor, notes: list[str]
) -> Objects:
    """The objects that every model can fairly be asked about. An auto-encoder is taught classes that it lacks."""
    present = {item.split for item in listing.items}
    split = job.split or ("test" if "test" in present else "all")
    splits = {"test": ("test",), "train": TRAINING_SPLITS, "all": (*TRAINING_SPLITS, "test")}[split]
    normals = any(candidate.model.card.preparation.normals for candidate in candidates)
    objects = load_objects(listing, splits, monitor, farthest_points, normals=normals)
    if objects.unreadable:
        notes.append(f"{len(objects.unreadable)} unreadable left out, the first because {objects.unreadable[0]}")
        monitor.note("", failed=len(objects.unreadable))
    if not len(objects):
        raise PcstudioError(" ".join([f"{listing.name} has no {split} objects to score.", *notes]))
    scored = np.ones(len(objects), bool)

    for candidate in candidates:
        learned = candidate.model.seen
        knows_all = set(listing.classes) <= set(candidate.says)
        if not candidate.model.card.traits.supervised and not knows_all and not job.split and present != {"test"}:
            if split == "test":
                taught = load_training_data(listing, monitor, farthest_points, normals=normals).objects
                indices = np.arange(len(taught))
            else:
                taught, indices = objects, hold_out(objects, 0.3)[0]
                scored[indices] = False
            classes = sorted({taught.items[index].label for index in indices})
            candidate.model, _ = with_svm(candidate.model, taught, indices, classes, monitor)
            candidate.says = [*classes, candidate.says[-1]]
            notes.append(f"{candidate.name}: an SVM was fitted on {len(indices)} other objects of this data set.")

        known = objects.labels(candidate.says[:-1]) >= 0
        if not known.any():
            raise PcstudioError(
                f"{candidate.name} knows none of the classes of {listing.name} ({_few(list(listing.classes))}): "
                "train or teach a model on it first"
            )
        if not known.all():
            unknown = _few(sorted({objects.items[index].label for index in np.flatnonzero(~known)}))
            notes.append(f"{(~known).sum()} objects left out, since {candidate.name} has no class {unknown}.")
        scored &= known

        seen = None if job.split or learned is None else find_copies(objects.signatures, learned) >= 0
        if seen is not None and seen.any():
            scored &= ~seen
            notes.append(f"{seen.sum()} objects left out, since {candidate.name} learned from them.")
            if split == "all" and not candidate.model.card.taught:
                notes.append(f"With no test split, the rest include those that chose {candidate.name}'s epoch.")
        elif split != "test" and seen is None:
            notes.append(f"These are not test objects: {candidate.name} may have learned from some of them.")
    if not scored.any():
        raise PcstudioError(" ".join([*notes, "None is left to score: add a test split, or give --split all."]))
    return objects.take(np.flatnonzero(scored))


def _few(names: list[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def _result(
    job: EvaluationJob,
    candidate: _Candidate,
    objects: Objects,
    classes: list[str],
    protocols: tuple[Protocol, ...],
    monitor: Monitor,
) -> ModelResult:
    """Appends to `classes` any other that the model answers."""
    labels, everything = objects.labels(classes), np.arange(len(objects))

    def score(transform: TestTransform, indices: np.ndarray, stage: str) -> ProtocolScores:
        said, confidences = classify_objects(
            candidate.model, objects, indices, transform, monitor, f"{candidate.name}, {stage}"
        )
        names = [candidate.says[index] for index in said]
        classes.extend(sorted(set(names) - set(classes)))
        number = {name: index for index, name in enumerate(classes)}
        return outcome_of(labels[indices], np.array([number[name] for name in names]), confidences)

    transforms = {TEST_TURN[p]: TestTransform(TEST_TURN[p], job.seed, job.use_up, job.points) for p in protocols}
    by_turn = {turn: score(transform, everything, f"{turn} rotations") for turn, transform in transforms.items()}

    curves = []
    if job.robustness:
        turn = TEST_TURN[protocols[0]]
        some = np.sort(np.random.default_rng(0).permutation(everything)[:CURVE_OBJECTS])
        untouched = float((np.array(by_turn[turn].predictions) == labels)[some].mean())
        for damage, levels in DAMAGE_LEVELS.items():
            if damage == "points" and job.points:
                levels = (job.points, *(level for level in levels if level < job.points))
            damaged = (
                score(replace(transforms[turn], **{damage: level}), some, f"{damage} {level}").accuracy  # type: ignore[arg-type]
                for level in levels[1:]
            )
            accuracies = (untouched, *damaged)
            curves.append(
                Curve(damage=damage, levels=levels, accuracies=accuracies, protocol=protocols[0], count=len(some))
            )
    return ModelResult(
        model=candidate.source,
        name=candidate.name,
        trained_with=candidate.model.card.training.rotation,
        outcomes={protocol: by_turn[TEST_TURN[protocol]] for protocol in protocols},
        curves=tuple(curves),
        mistakes=shown_mistakes(objects, classes, by_turn[TEST_TURN[protocols[0]]]),
    )
