"""Colour ramps, and values put through them."""

import numpy as np

from pcstudio.gui.viewport.annotations import RampLegend

_RANGE_POINTS = 10_000
_OTHER, _NEIGHBOUR, _PICKED = (158, 167, 182), (255, 140, 26), (229, 40, 90)


def _ramp(*stops: str) -> np.ndarray:
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    steps = np.linspace(0, len(stops) - 1, 256)
    return np.column_stack([np.interp(steps, range(len(stops)), channel) for channel in channels]).astype(np.uint8)


HEIGHTS = _ramp("#4f6df0", "#35a4ee", "#38cfc0", "#8fe07a", "#fbdc55")
_INTENSITIES = _ramp("#4b3f9e", "#b04aa8", "#f5765f", "#ffd36b")
_IMPORTANCES = _ramp("#98a6bd", "#e7c86e", "#ff8c1a", "#ee2c3c")

INTENSITY_LEGEND = RampLegend(_INTENSITIES, "weak", "strong")
IMPORTANCE_LEGEND = RampLegend(_IMPORTANCES, "ignored", "decisive")


def _through(ramp: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return ramp.take((np.nan_to_num(shares).clip(0, 1) * 255).astype(np.uint8), axis=0)


def _shares(values: np.ndarray, sample: np.ndarray) -> np.ndarray:
    low, high = np.quantile(np.nan_to_num(sample[:_RANGE_POINTS]), (0.01, 0.99)).tolist()
    # A flat cloud's heights differ by rounding alone.
    return (values - low) / max(high - low, 1e-4 * max(abs(low), abs(high)), 1e-6)


def heights(points: np.ndarray, up: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """From 0 to 1 over `whole`, so that a cut or rebuilt cloud keeps its object's colours."""
    return _shares(points @ up.astype(np.float32), whole[:_RANGE_POINTS] @ up)


def by_height(points: np.ndarray, up: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """(n, 3) uint8, over the range of `whole`."""
    return _through(HEIGHTS, heights(points, up, whole))


def by_intensity(intensity: np.ndarray) -> np.ndarray:
    """(n, 3) uint8, from the 1st to the 99th percentile."""
    return _through(_INTENSITIES, _shares(intensity, intensity))


def by_value(values: np.ndarray) -> tuple[np.ndarray, RampLegend]:
    """As `by_intensity`, with a legend that names the values at its ends."""
    offsets = values - (least := np.nan_to_num(values[:_RANGE_POINTS]).min().astype(float))
    low, high = np.quantile(np.nan_to_num(offsets[:_RANGE_POINTS]), (0.01, 0.99)) + least
    return by_intensity(offsets), RampLegend(_INTENSITIES, f"{low:,.6g}", f"{high:,.6g}")


def by_importance(weights: np.ndarray) -> np.ndarray:
    """(n, 3) uint8, for weights from 0 to 1."""
    return _through(_IMPORTANCES, weights)


def greyed(colors: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A copy in which the masked points are grey."""
    return np.where(mask[:, None], np.array(_OTHER, np.uint8), colors)


def faded(colors: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A copy in which the masked points are mostly grey."""
    return np.where(mask[:, None], colors // 4 + (0.75 * np.array(_OTHER)).astype(np.uint8), colors)


def by_neighbourhood(count: int, point: int, neighbours: np.ndarray) -> np.ndarray:
    """(count, 3) uint8: grey, but for the point and its neighbours."""
    colors = np.full((count, 3), _OTHER, np.uint8)
    colors[neighbours], colors[point] = _NEIGHBOUR, _PICKED
    return colors
