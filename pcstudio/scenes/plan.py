"""A split scene as seen from above, in a form that can be stored and joined with its neighbours."""

import io
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Sequence

import numpy as np
from PIL import Image
from pydantic import BaseModel

from pcstudio.geometry.rotation import stand_upright
from pcstudio.geometry.units import DEGREES, METRES
from pcstudio.scenes.boxes import upright_box
from pcstudio.scenes.class_ids import CLASS_IDS
from pcstudio.scenes.split_scene import SceneObject, SplitScene

BLANK, GROUND, REST, WALL, FIRST_CLASS = range(5)
"""What a pixel shows. From FIRST_CLASS on, it is one of the plan's classes."""
MOST_CLASSES = 250
MOST_OUTLINES = 80
UNNAMED = "other"
"""Such objects are drawn and counted, but neither outlined nor listed."""
PIXELS = 1400
_MOST_POINTS = 2_000_000


class Outline(BaseModel):
    """An object's box, as four corners."""

    number: int
    label: str
    unsure: bool
    corners: list[tuple[float, float]]


class Plan(BaseModel):
    """One storey, or all of a scene outdoors."""

    storey: int
    low: tuple[float, float]
    high: tuple[float, float]
    metres: float | None
    """In one length of its coordinates, if that is known."""
    mapped: bool
    """Its coordinates are the file's, with y upwards on the page."""
    png: str
    classes: list[str]
    outlines: list[Outline]
    """None where there are too many to read."""

    @property
    def pixels(self) -> np.ndarray:
        """With the highest y first."""
        return np.asarray(Image.open(io.BytesIO(b64decode(self.png))))


def encoded(image: Image.Image) -> str:
    """As PNG, in base 64."""
    image.save(png := io.BytesIO(), "png")
    return b64encode(png.getvalue()).decode()


def plans_of(whole: SplitScene) -> list[Plan]:
    """One for each storey that has objects."""
    scene, analysis = whole.scene, whole.analysis
    mapped = whole.outdoors and whole.up[2] == 1 and scene.original.unit != DEGREES
    points, turn = (scene.surface if mapped else scene.measured).points, stand_upright(whole.up)[:2]
    metres = scene.original.metres_per_file_unit if mapped else METRES.get(whole.unit)
    own = len(scene.original.points if scene.border else points)
    drawn = np.arange(0, own, own // _MOST_POINTS + 1)
    if not whole.outdoors:
        turn = _along_walls(points[: own : own // 20_000 + 1] @ turn.T) @ turn

    classes = [name for name, _ in Counter(one.label for one in whole.objects).most_common(MOST_CLASSES)]
    numbers = {name: number for number, name in enumerate(classes, FIRST_CLASS)}
    heights = analysis.layout.heights
    kinds = np.where(heights > 0, np.uint8(REST), np.uint8(GROUND))
    if analysis.is_room:
        structure = analysis.structure()
        for name, kind in (("floor", GROUND), ("wall", WALL), ("ceiling", BLANK)):
            kinds[structure == CLASS_IDS[name]] = kind
    whole.per_object([numbers.get(one.label, REST) for one in whole.objects], kinds)

    storeys: dict[int, list[SceneObject]] = {}
    for one in whole.objects:
        storeys.setdefault(whole.storey_of(one), []).append(one)
    plans = []
    for storey, objects in sorted(storeys.items()):
        rows = drawn[kinds[drawn] != BLANK]
        if len(storeys) > 1:
            rows = rows[np.maximum(analysis.layout.storey[rows], 1) == storey]  # type: ignore[union-attr]
        # Outdoors the highest point shows. In a room, walls go over the floor, and furniture over both.
        order = heights[rows] + (0 if whole.outdoors else (np.ptp(heights) + 1) * kinds[rows].clip(max=FIRST_CLASS))
        rows = rows[np.argsort(order)]
        pixels, low, high = _raster(points[rows] @ turn.T, kinds[rows])
        named = [one for one in objects if one.label != UNNAMED]
        few = named if len(named) <= MOST_OUTLINES else []
        outlines = [_outline(one, points[one.indices] @ turn.T) for one in few]
        png = encoded(Image.fromarray(pixels))
        place = {"storey": storey, "low": low.tolist(), "high": high.tolist(), "metres": metres, "mapped": mapped}
        plans.append(Plan.model_validate(place | {"png": png, "classes": classes, "outlines": outlines}))
    return plans


def adjoin(plans: Sequence[Plan]) -> bool:
    """Whether they lie side by side, as the tiles of a survey do."""
    low, high = np.array([plan.low for plan in plans]), np.array([plan.high for plan in plans])
    share = (high - low).prod(1).sum() / (high.max(0) - low.min(0)).prod()
    return all(plan.mapped for plan in plans) and 0.1 < share < 1.3


def _along_walls(places: np.ndarray) -> np.ndarray:
    """The turn under which points pile up in the fewest rows and columns, with the longer side across the page."""
    places = places - np.median(places, axis=0)
    places = places / (np.quantile(np.hypot(*places.T), 0.9) + 1e-12)
    places = places[np.hypot(*places.T) < 2]

    def turn(degrees: float) -> np.ndarray:
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return np.array([[cos, sin], [-sin, cos]])

    def piling(degrees: float) -> float:
        return sum(np.square(np.bincount(row)).sum() for row in (50 * (turn(degrees) @ places.T + 2)).astype(int))

    best = max(range(90), key=piling)
    across, upward = (turn(best) @ places.T).std(1)
    return turn(best + 90 * (upward > across))


def _raster(places: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Later points cover earlier ones. Also its two corners, within which all but far strays lie."""
    from scipy.ndimage import maximum_filter

    low, high = np.quantile(places[:: len(places) // 50_000 + 1], (0.002, 0.998), axis=0)
    margin = 0.1 * (high - low).max() + 1e-9
    near = ((places > low - margin) & (places < high + margin)).all(1)
    places, kinds = places[near], kinds[near]
    low, span = places.min(0), np.ptp(places, axis=0) + 1e-3 * margin
    step = max(span.max() / PIXELS, 0.9 * np.sqrt(span.prod() / len(places)))
    columns, rows = ((places - low) / step).astype(np.int32).T
    pixels = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    pixels[rows, columns] = kinds
    pixels = np.where(pixels, pixels, maximum_filter(pixels, 2))  # A pixel that no point fell in.
    return pixels[::-1], low, low + step * np.array(pixels.shape[::-1])


def _outline(one: SceneObject, places: np.ndarray) -> Outline:
    box = upright_box(np.column_stack([places, np.zeros(len(places))]), np.array([0.0, 0, 1]))
    cos, sin = np.cos(np.radians(box.heading)), np.sin(np.radians(box.heading))
    offsets = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * box.size[:2] / 2 @ np.array([[cos, sin], [-sin, cos]])
    return Outline(number=one.number, label=one.label, unsure=one.unsure, corners=(box.centre[:2] + offsets).tolist())
