"""The catalogue's furniture, by kind and at true size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synthetic.catalogue import named_meshes
from synthetic.solids import grounded, turned

NAMES = {
    "chair": r"^(?!.*(wheel|baby|child|ryokan)).*chair(?! ottoman)",
    "armchair": r"armchair$",
    "stool": r"stool|bar chair",
    "table": r"^(?!.*(technical|dressing|changing|football|pool|bedside|wheels|tennis|fan)).*table\b",
    "coffee_table": r"coffee table|^table$|round table",
    "desk": r"^(wooden )?desk( table)?$",
    "sofa": r"^(?!opened).*(sofa|couch)",
    "bed": r"^(?!baby).*\bbed$",
    "night_stand": r"bedside",
    "dresser": r"dresser|^chest$|drawers cabinet|lower cabinet|tv stand|filing cabinet",
    "wardrobe": r"wardrobe|^cupboard$|high cabinet",
    "bookshelf": r"shelves$|bookcase",
    "refrigerator": r"fridge|refrigerator",
    "toilet": r"toilet unit|hanged toilet",
    "bathtub": r"^bath$|bathtub jet",
    "sink": r"washbasin$|lavatory",
    "bin": r"dustbin|trash can|recycling bin|bucket|clothes basket",
    "monitor": r"\btv( 16:9)?$|imac 2004",
    "lamp": r"^(little |desk |pedestal vase )?lamp$",
    "plant": r"plant$|yucca|ficus|spathiphyllum|fern",
    "appliance": r"washing machine|dryer machine|washer dryer|stove$|dishwasher|^safe|water cooler|freezer|furnace",
    "oddment": r"suitcase|backpack|guitar|vacuum|ironing|ladder|clothes (rack|horse|heap)|hanging (clo|sui)|drums"
    r"|piano$|treadmill|bike|bicycle|male$|^speaker|barrel|puff|trunc?k$|cat tree|broom|umbrella|walker"
    r"|urinal|fireplace",
    "clutter": r"laptop|ibook|printer|phone$|microwave|coffee (ma|br)|toaster|kettle|boiler|blender|cooker$|teddy"
    r"|handbag|briefcase|helmet|sneakers|folded clothes|^books|pile|^vase|radio$|stereo|table fan|bowl|^pan$"
    r"|tray|bread box",
}
"""For each kind, a pattern of the catalogue's names."""


@dataclass(frozen=True)
class Mesh:
    corners: np.ndarray
    """(triangles, 3, 3), in metres, on z = 0, with the back towards -y."""
    size: np.ndarray

    def sampled(self, size: np.ndarray, step: float, rng: np.random.Generator) -> np.ndarray:
        """Points about `step` apart on the mesh, stretched to this size."""
        a, b, c = (self.corners * (size / self.size)).transpose(1, 0, 2)
        areas = np.cumsum(np.linalg.norm(np.cross(b - a, c - a), axis=1)) / 2
        count = int(np.clip(areas[-1] / step**2, 30, 30_000))
        chosen = np.searchsorted(areas, (np.arange(count) + rng.random(count)) / count * areas[-1])
        along, across = np.sqrt(rng.random((count, 1))), rng.random((count, 1))
        return a[chosen] * (1 - along) + along * (b[chosen] * across + c[chosen] * (1 - across))


Catalogue = dict[str, list[Mesh]]


def read_catalogue(folder: Path) -> Catalogue:
    """The meshes of each kind in NAMES."""

    def mesh(corners: np.ndarray, size: np.ndarray) -> Mesh:
        points = turned(grounded(corners.reshape(-1, 3) * (size + 1e-3)), np.pi)
        return Mesh(points.reshape(-1, 3, 3).astype(np.float32), size + 1e-3)

    return {kind: [mesh(*one) for one in found] for kind, found in named_meshes(folder, NAMES).items()}
