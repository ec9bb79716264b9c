"""The colours of classes, in the window and in reports."""

from collections.abc import Collection
from colorsys import hls_to_rgb
from itertools import count

from pcstudio.settings.names import NOT_AN_OBJECT

# Mid-tones, which read on both the light and the dark ground. Each is the farthest in Oklab from grey and those before.
PALETTE = (
    "#3b82f6", "#f28e2b", "#2fb36d", "#e5484d", "#9d6be0", "#16b4c6", "#e868b0", "#c9b21a",
    "#705800", "#980080", "#186080", "#5038c8", "#88e850", "#e8b0f8", "#007800", "#985870",
    "#98e0b8", "#a02800", "#f8b0a8", "#a08848", "#308878", "#684890", "#88a8f8", "#00e8f8",
    "#b80050", "#6878b0", "#c88080", "#e078f8", "#c06010", "#709000", "#8830b8", "#c048c0",
)  # fmt: skip
GREYS = {"": "#9aa1ad", "other": "#8a8296", NOT_AN_OBJECT: "#7d8590"}
"""What has no better name should not catch the eye."""
_AS_ON_MAPS = {"tree": (2, 14), "shrub": (29, 12), "building": (3, 17), "car": (0, 11)}
"""Places in the palette that these classes take if they are free."""
_GOLDEN = 0.618034


def color_number(name: str, taken: Collection[int]) -> int:
    """The colour for one more class: the most distinct of those that are left."""
    free = (number for numbers in (_AS_ON_MAPS.get(name, ()), count()) for number in numbers if number not in taken)
    return next(free)


def color_of(number: int) -> str:
    """As #rrggbb."""
    if number < len(PALETTE):
        return PALETTE[number]
    rgb = hls_to_rgb(number * _GOLDEN % 1, 0.42 + 0.11 * (number % 3), 0.5 + 0.2 * (number % 2))
    return "#" + bytes(round(255 * part) for part in rgb).hex()
