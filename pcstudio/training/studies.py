"""The papers' ablations and sweeps, each variant beside its published accuracy in percent."""

from dataclasses import dataclass

from pcstudio.errors import UsageError
from pcstudio.settings.job import Protocol
from pcstudio.settings.names import VIEWS
from pcstudio.settings.recipe import Changes


@dataclass(frozen=True)
class Variant:
    """One row of a study's table."""

    run: str
    """The run's folder; variants that differ only in `points` share one."""
    title: str
    changes: Changes
    published: float | None = None
    published_mean_class: float | None = None
    points: int | None = None
    """Random points kept of each test object."""


@dataclass(frozen=True)
class Study:
    """Variants of one architecture, scored under one protocol."""

    title: str
    model: str
    protocol: Protocol
    published_on: str
    variants: tuple[Variant, ...]


_F: Changes = {"non_local": True, "metric_loss": True, "origin_features": True, "align": True, "views": VIEWS}
_E = {**_F, "views": ()}
_D = {**_E, "align": False}
_B = {**_D, "metric_loss": False}
_PLAIN = {"adaptive": False, "levels": 1}
_DENSE = {"sparse_batches": 0}
_RIAE, _DAGCN = "Liu et al. 2023", "Zhou et al. 2024, ModelNet40"


def _sparsity(run: str, title: str, changes: Changes, published: dict[int, float]) -> list[Variant]:
    return [Variant(run, f"{title}, {n} points", changes, published.get(n), points=n) for n in (1024, 768, 512, 256)]


STUDIES = {
    "riae-ablation": Study(
        "riae: ablations A to F",
        "riae",
        "z/SO3",
        f"{_RIAE}, ScanObjectNN OBJ_BG",
        (
            Variant("A", "A: local features, rebuilding the unaligned cloud", {**_B, "non_local": False}, 73.93),
            Variant("B", "B: A + non-local features", _B, 86.11),
            Variant("C", "C: B + metric loss, without origin features", {**_D, "origin_features": False}, 87.14),
            Variant("D", "D: B + metric loss", _D, 87.48),
            Variant("E", "E: D + PCA alignment", _E, 88.16),
            Variant("F", "F: E + views", _F, 89.02),
        ),
    ),
    "riae-views": Study(
        "riae: which views are drawn",
        "riae",
        "z/SO3",
        f"{_RIAE}, ModelNet40 (side and front alone: 90.11 and 90.28, in either order)",
        (
            Variant("none", "No view", {"views": ()}, 89.91),
            Variant("top", "Top alone", {"views": ("top",)}, 90.36),
            Variant("side", "Side alone", {"views": ("side",)}, 90.11),
            Variant("front", "Front alone", {"views": ("front",)}, 90.28),
            Variant("all", "All three", {"views": VIEWS}, 90.84),
        ),
    ),
    "dagcn-ablation": Study(
        "dagcn: ablations A to D",
        "dagcn",
        "z/z",
        _DAGCN,
        (
            Variant("A", "A: plain graph convolution", _PLAIN, 92.4, 88.6),
            Variant("B", "B: A + adaptive kernels", {"adaptive": True, "levels": 1}, 92.7, 89.4),
            Variant("C", "C: A + multi-layer pooling", {"adaptive": False, "levels": 3}, 92.8, 89.8),
            Variant("D", "D: both", {"adaptive": True, "levels": 3}, 93.3, 90.7),
        ),
    ),
    "dagcn-levels": Study(
        "dagcn: pooling levels",
        "dagcn",
        "z/z",
        _DAGCN,
        tuple(
            Variant(f"levels-{levels}", f"Levels: {levels}", {"levels": levels}, published)
            for levels, published in enumerate((92.6, 92.8, 93.3, 92.6), 1)
        ),
    ),
    "dagcn-k": Study(
        "dagcn: neighbours",
        "dagcn",
        "z/z",
        f"{_DAGCN} (best at 20)",
        tuple(Variant(f"k-{k}", f"k = {k}", {"neighbours": k}, 93.3 if k == 20 else None) for k in range(10, 36, 5)),
    ),
    "dagcn-sparsity": Study(
        "dagcn: sparse test clouds",
        "dagcn",
        "z/z",
        _DAGCN,
        (
            *_sparsity("dagcn", "dagcn", _DENSE, {1024: 93.3, 256: 91.5}),
            *_sparsity("dgcnn", "DGCNN", _DENSE | _PLAIN, {1024: 92.6, 256: 47.1}),
            *_sparsity("dagcn-sparse", "dagcn, sparse batches", {"sparse_batches": 0.5, "dense_points": 1024}, {}),
        ),
    ),
}


def find_study(name: str) -> Study:
    """Raises UsageError, which names those that there are."""
    if name not in STUDIES:
        raise UsageError(f"there is no study {name!r}; there are {', '.join(STUDIES)}")
    return STUDIES[name]
