"""An inventory as one HTML page to hand over: a plan view and the counts. It needs no other file, and no script."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from html import escape
from statistics import median
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from pcstudio.scenes.plan import FIRST_CLASS, MOST_CLASSES, MOST_OUTLINES, PIXELS, REST, UNNAMED, Plan, adjoin, encoded
from pcstudio.settings.colors import GREYS, color_number, color_of

MOST_PLANS, MOST_CLASS_ROWS, MOST_SCENE_ROWS = 6, 30, 24
_BACKDROP = ("#ffffff", "#eeece7", "#d3d1cc", "#596273")
"""Of the pixels before FIRST_CLASS."""
_STYLE = """
@page { size: A4; margin: 12mm }
body { font: 13px/1.4 system-ui, sans-serif; color: #1d2330; max-width: 186mm; margin: 24px auto; padding: 0 12px;
  -webkit-print-color-adjust: exact; print-color-adjust: exact }
@media print { body { margin: 0; padding: 0; font-size: 11px } }
h1 { font-size: 1.7em; line-height: 1.2; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 1.05em; margin: 1.2em 0 .3em }
p, figcaption, th, .muted { color: #667085; font-weight: normal }
p { margin: .3em 0 }
.plans { display: grid; gap: 8px 16px; margin-top: 1em }
figure { display: grid; align-content: end; margin: 0; min-width: 0; break-inside: avoid }
figcaption, .name { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
svg { width: 100%; display: block }
image { image-rendering: pixelated }
polygon { fill: none; stroke-width: 1.3px; vector-effect: non-scaling-stroke }
text { text-anchor: middle; dominant-baseline: central; paint-order: stroke; stroke: #fff; stroke-width: .28em;
  stroke-linejoin: round; fill: #1d2330 }
table { border-collapse: collapse; width: 100%; table-layout: fixed; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: 1px 0 1px 8px; border-bottom: 1px solid #e4e7ec; white-space: nowrap }
th:first-child, td:first-child, .left { text-align: left; padding-left: 0 }
tfoot td { font-weight: 600; border: 0 }
i { display: inline-block; width: .8em; height: .8em; border-radius: 2px; margin-right: .5em }
.list { columns: 3; column-gap: 20px; font-size: .9em }
.list div { display: flex; gap: 6px; break-inside: avoid }
.list .name { flex: 1 }
.list .muted { white-space: nowrap }
"""


class Listed(NamedTuple):
    """An object of the inventory."""

    number: int
    label: str
    unsure: bool
    size: tuple[float, ...]
    unit: str


class ReportedScene(NamedTuple):
    """A scene of the inventory."""

    name: str
    crs: str
    objects: list[Listed]
    plans: list[Plan]


def report(scenes: Sequence[ReportedScene], given_colors: Mapping[str, str]) -> str:
    """A class that has no given colour gets the next free one."""
    objects = [one for scene in scenes for one in scene.objects]
    counts = Counter(sorted(one.label for one in objects)).most_common()
    colors = _colors(name for name, _ in counts) | dict(given_colors)
    title = f"Inventory of {scenes[0].name if len(scenes) == 1 else f'{len(scenes):,} scenes'}"
    unsure = sum(one.unsure for one in objects)
    summary = [
        f"{len(objects):,} object{'s' * (len(objects) != 1)} in {len(counts):,} class{'es' * (len(counts) != 1)}",
        *[f"{unsure:,} unsure"] * bool(unsure),
        *sorted({scene.crs for scene in scenes} - {""})[:2],
        date.today().isoformat(),
    ]
    named = [one for one in objects if one.label != UNNAMED]
    listed = len(scenes) == 1 and 0 < len(named) <= MOST_OUTLINES
    lines = min(len(counts), MOST_CLASS_ROWS) + (len(named) if listed else min(len(scenes), MOST_SCENE_ROWS)) / 3
    plan_millimetres = int(np.clip(205 - 4.9 * lines, 60, 160))  # What the tables leave of an A4 page.
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title><style>{_STYLE}</style>",
            f"<h1>{escape(title)}</h1><p>{escape(' · '.join(summary))}</p>",
            _plans(scenes, colors, plan_millimetres),
            _counts(objects, counts, colors),
            _objects(named) if listed else _scenes(scenes) if scenes[1:] else "",
            "<p><br>Made with pcstudio. Sizes are the length, width and height of each object's upright box."
            " An unsure object counts under its"
            " likeliest class" + ", and has a dashed outline and a question mark" * listed + ".</p></html>\n",
        ]
    )


def _colors(names: Iterable[str]) -> dict[str, str]:
    colors, taken = dict(GREYS), set[int]()
    for name in names:
        if name not in colors:
            taken.add(number := color_number(name, taken))
            colors[name] = color_of(number)
    return colors


def _plans(scenes: Sequence[ReportedScene], colors: Mapping[str, str], millimetres: int) -> str:
    plans = [plan for scene in scenes for plan in scene.plans]
    if plans[1:] and len({scene.crs for scene in scenes}) == 1 and adjoin(plans):
        figures = [("", plans)]
    else:
        figures = [
            (", ".join([scene.name] * bool(scenes[1:]) + [f"storey {plan.storey}"] * bool(scene.plans[1:])), [plan])
            for scene in scenes
            for plan in scene.plans
        ]
    shown = figures[:MOST_PLANS]
    across = 1 if len(shown) < 2 else 2 if len(shown) in (2, 4) else 3
    height = millimetres // max(-(-len(shown) // across), 1)
    drawn = (
        f"<figure>{_figure(own, colors, across, height)}<figcaption>{escape(caption)}</figcaption></figure>"
        for caption, own in shown
    )
    more = f"<p>The first {MOST_PLANS} of {len(figures):,} plans.</p>" * (len(figures) > MOST_PLANS)
    return f'<div class="plans" style="grid-template-columns: repeat({across}, 1fr)">{"".join(drawn)}</div>{more}'


def _figure(plans: Sequence[Plan], colors: Mapping[str, str], across: int, millimetres: int) -> str:
    low, high = np.min([plan.low for plan in plans], 0), np.max([plan.high for plan in plans], 0)
    scale = 1000 / (high - low).max()
    width, height = (high - low) * scale
    font = 2.6 * max(width / (186 / across), height / millimetres)
    outlines = plans[0].outlines if len(plans) == 1 else []
    picture = encoded(_joined(plans, low, high, colors))
    faded = ' opacity=".6"' * bool(outlines)
    parts = [f'<image width="{width:.1f}" height="{height:.1f}"{faded} href="data:image/png;base64,{picture}"/>']
    numbers = []
    for one in outlines:
        corners = (np.array(one.corners) - (low[0], high[1])) * (scale, -scale)
        dashes, (x, y) = ' stroke-dasharray="4 3"' * one.unsure, corners.mean(0)
        points = " ".join(f"{value:.1f}" for value in corners.flat)
        parts.append(f'<polygon points="{points}" stroke="{escape(colors[one.label])}"{dashes}/>')
        numbers.append(f'<text x="{x:.1f}" y="{y:.1f}">{one.number}</text>')
    parts += numbers if across == 1 else []
    if metres := plans[0].metres:
        quarter = width / 4 / scale * metres
        length = max(step * 10 ** np.floor(np.log10(quarter / step)) for step in (1, 2, 5))
        bar, y = length / metres * scale, height + 1.2 * font
        parts.append(f'<path d="M0 {y:.1f}h{bar:.1f}" stroke="#1d2330" stroke-width="{font / 5:.1f}"/>')
        parts.append(f'<text x="{bar + font / 2:.1f}" y="{y:.1f}" style="text-anchor: start">{length:,g} m</text>')
    box = f"{-font:.1f} {-font:.1f} {width + 2 * font:.1f} {height + 3 * font:.1f}"
    style = f"max-height: {millimetres}mm; font-size: {font:.1f}px"
    return f'<svg viewBox="{box}" style="{style}" role="img" aria-label="Plan view">{"".join(parts)}</svg>'


def _joined(plans: Sequence[Plan], low: np.ndarray, high: np.ndarray, colors: Mapping[str, str]) -> Image.Image:
    """One picture of at most PIXELS a side, however many plans it holds."""
    classes = list(dict.fromkeys(name for plan in plans for name in plan.classes))[:MOST_CLASSES]
    numbers = {name: number for number, name in enumerate(classes, FIRST_CLASS)}
    step = max((high - low).max() / PIXELS, (plans[0].high[0] - plans[0].low[0]) / plans[0].pixels.shape[1])
    whole = Image.new("P", tuple(np.round((high - low) / step).astype(int).clip(1).tolist()))
    for plan in plans:
        own = np.array([*range(FIRST_CLASS), *(numbers.get(name, REST) for name in plan.classes)], np.uint8)
        corners = (np.array([[plan.low[0], plan.high[1]], [plan.high[0], plan.low[1]]]) - (low[0], high[1])) / step
        start, end = np.round(corners * (1, -1)).astype(int)
        part = Image.fromarray(own[plan.pixels]).resize((end - start).clip(1).tolist(), Image.Resampling.NEAREST)
        whole.paste(part, tuple(start.tolist()), part.point(lambda kind: 255 * bool(kind)))
    whole.putpalette([part for color in (*_BACKDROP, *map(colors.get, classes)) for part in ImageColor.getrgb(color)])
    return whole


def _counts(objects: Sequence[Listed], counts: Sequence[tuple[str, int]], colors: Mapping[str, str]) -> str:
    by_class: dict[str, list[Listed]] = {}
    for one in objects:
        by_class.setdefault(one.label, []).append(one)

    def row(name: str, own: Sequence[Listed], swatch: str = "", bar: str = "", size: str = "") -> str:
        unsure = sum(one.unsure for one in own)
        cells = (
            f'<td>{len(own):,}</td><td>{bar}</td><td>{f"{unsure:,}" * bool(unsure)}</td><td class="muted">{size}</td>'
        )
        return f'<tr><td class="name">{swatch}{escape(name or "no class")}</td>{cells}</tr>'

    rows = []
    for name, count in counts[:MOST_CLASS_ROWS]:
        own, paint = by_class[name], f"background: {escape(colors[name])}"
        bar = f'<div style="{paint}; height: .7em; min-width: 2px; width: {count / counts[0][1]:.1%}"></div>'
        middle = [median(sides) for sides in zip(*(one.size for one in own), strict=True)]
        size = _size(middle, own[0].unit) if len({one.unit for one in own}) == 1 else ""
        rows.append(row(name, own, f'<i style="{paint}"></i>', bar, size))
    if rest := counts[MOST_CLASS_ROWS:]:
        rows.append(row(f"{len(rest):,} more classes", [one for name, _ in rest for one in by_class[name]]))
    widths = zip(("Class", "Objects", "", "Unsure", "Median size"), (26, 10, 24, 10, 30), strict=True)
    head = "".join(f'<th style="width: {share}%">{title}</th>' for title, share in widths)
    return f"<h2>Counts</h2><table><tr>{head}</tr>{''.join(rows)}<tfoot>{row('All', objects)}</tfoot></table>"


def _objects(objects: Sequence[Listed]) -> str:
    lines = (
        (f"{one.number} {one.label or 'no class'}{'?' * one.unsure}", _size(one.size, one.unit)) for one in objects
    )
    return _list("Objects", lines)


def _scenes(scenes: Sequence[ReportedScene]) -> str:
    lines = [(scene.name, f"{len(scene.objects):,}") for scene in scenes[:MOST_SCENE_ROWS]]
    if rest := scenes[MOST_SCENE_ROWS:]:
        lines.append((f"{len(rest):,} more scenes", f"{sum(len(scene.objects) for scene in rest):,}"))
    return _list("Objects by scene", lines)


def _list(title: str, lines: Iterable[tuple[str, str]]) -> str:
    line = '<div><span class="name">{}</span><span class="muted">{}</span></div>'
    return f'<h2>{title}</h2><div class="list">{"".join(line.format(escape(name), note) for name, note in lines)}</div>'


def _size(sides: Sequence[float], unit: str) -> str:
    decimals = int(np.clip(1 - np.floor(np.log10(max(*sides, 1e-9)) - 0.5 * (max(sides) >= 1)), 0, 6))
    return " × ".join(f"{side:,.{decimals}f}" for side in sides) + f" {escape(unit)}" * (unit != "unknown")
